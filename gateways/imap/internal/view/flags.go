package view

import (
	"slices"

	"example.org/ums/ua"
)

func sameFlags(a, b []ua.Flag) bool {
	return slices.Equal(a, b) || len(a) == len(b) && !slices.ContainsFunc(a, func(flag ua.Flag) bool { return !flag.In(b) })
}

// changed returns what a change would make of some flags.
func changed(flags []ua.Flag, change ua.FlagChange) (result []ua.Flag) {
	if change.Replace {
		flags = nil
	}
	for _, flag := range slices.Concat(flags, change.Add) {
		if !flag.In(result) && !flag.In(change.Remove) {
			result = append(result, flag)
		}
	}
	return result
}
