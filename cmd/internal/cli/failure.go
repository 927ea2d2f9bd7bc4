package cli

import (
	"errors"
	"fmt"
	"strings"
)

// advised is a failure with a line on where it leaves the user.
type advised struct {
	cause  error
	advice string
}

func (a advised) Error() string { return a.cause.Error() + "\n" + a.advice }
func (a advised) Unwrap() error { return a.cause }

// Advise adds a line to a failure, which is shown even after an interruption.
func Advise(err error, advice string) error { return advised{err, advice} }

// interruption returns what to say of a command that a signal has ended. What
// it made of that deep inside is of no use to anyone, but its advice is.
func (s *Shell) interruption(err error) error {
	if IsTerminal(s.Err) {
		fmt.Fprint(s.Err, "\r\x1b[K") // Write over the terminal's ^C.
	}
	interrupted := errors.New("interrupted")
	if a, ok := errors.AsType[advised](err); ok {
		return Advise(interrupted, a.advice)
	}
	return interrupted
}

func (s *Shell) report(err error) {
	for line := range strings.Lines(err.Error()) {
		s.Notef("%s: %s", s.Name, strings.TrimSuffix(line, "\n"))
	}
}
