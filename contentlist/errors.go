package contentlist

import (
	"errors"

	"example.org/ums/internal/codec"
)

var (
	// ErrDamaged marks a stored node that is missing or is not what was written.
	ErrDamaged = errors.New("damaged content list")

	// ErrMalformed marks a message that breaks the format, or a reply that does
	// not answer its request.
	ErrMalformed = codec.ErrMalformed

	// ErrStalled marks a responder that keeps disagreeing without ever showing
	// a difference.
	ErrStalled = errors.New("reconciliation makes no progress")
)
