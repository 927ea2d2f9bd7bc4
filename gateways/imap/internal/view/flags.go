package view

import (
	"slices"
	"strings"

	"example.org/ums/ua"
)

// HasFlag looks for a flag in any letter case.
func HasFlag(flags []ua.Flag, wanted ua.Flag) bool {
	return slices.ContainsFunc(flags, func(flag ua.Flag) bool { return strings.EqualFold(string(flag), string(wanted)) })
}

func sameFlags(a, b []ua.Flag) bool {
	return slices.Equal(a, b) || len(a) == len(b) && !slices.ContainsFunc(a, func(flag ua.Flag) bool { return !HasFlag(b, flag) })
}

// changed returns what a change would make of some flags.
func changed(flags []ua.Flag, change ua.FlagChange) (result []ua.Flag) {
	if change.Replace {
		flags = nil
	}
	for _, flag := range slices.Concat(flags, change.Add) {
		if !HasFlag(result, flag) && !HasFlag(change.Remove, flag) {
			result = append(result, flag)
		}
	}
	return result
}
