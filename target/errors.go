package target

import (
	"errors"
	"fmt"
)

// ErrMismatch marks objects that may each be sound, but do not belong together.
var ErrMismatch = errors.New("mismatch")

func mismatch(what string) error { return fmt.Errorf("%w: %s", ErrMismatch, what) }
