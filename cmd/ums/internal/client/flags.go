package client

import (
	"example.org/ums/tism"
)

// CheckedFlag is a flag whose text is checked as it is given.
type CheckedFlag func(text string) error

// Set checks and takes the flag's text.
func (f CheckedFlag) Set(text string) error { return f(text) }

// String is empty, so that help shows no default.
func (CheckedFlag) String() string { return "" }

// Type is what help calls the value.
func (CheckedFlag) Type() string { return "string" }

// Parsed returns a flag that parses its text into value.
func Parsed[T any](value *T, parse func(string) (T, error)) CheckedFlag {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

// StrategyFlag returns a flag that takes the name of a strategy.
func StrategyFlag(routine *tism.Routine) CheckedFlag { return Parsed(routine, tism.ParseRoutine) }
