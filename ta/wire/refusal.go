package wire

import (
	"errors"

	"example.org/ums/target"
)

// Refusal gives the errors of target's rules their kinds.
func Refusal(err error) error {
	switch {
	case errors.Is(err, target.ErrClosed):
		return Closed.Wrap(err)
	case errors.Is(err, target.ErrExpired), errors.Is(err, target.ErrTooOld):
		return Expired.Wrap(err)
	case errors.Is(err, target.ErrTooLarge):
		return TooLarge.Wrap(err)
	case errors.Is(err, target.ErrEarly):
		return Early.Wrap(err)
	}
	return Invalid.Wrap(err)
}
