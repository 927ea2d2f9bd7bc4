package wire

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Kind is a kind of error. Test for one with [errors.Is].
type Kind string

// The kinds that a retry cannot mend.
const (
	Invalid     Kind = "invalid"     // malformed, or wrongly signed
	Denied      Kind = "denied"      // the caller lacks the right
	NotFound    Kind = "not-found"   // no such user, target, device or body
	NoAgent     Kind = "no-agent"    // the domain is known to have no target agent
	Exists      Kind = "exists"      // the name is taken
	Closed      Kind = "closed"      // the target takes no more posts
	Expired     Kind = "expired"     // the target, message or link is too old, or the queue gave up
	TooLarge    Kind = "too-large"   // past a stated limit
	Unsupported Kind = "unsupported" // not something that this agent does
	Cancelled   Kind = "cancelled"   // withdrawn by its sender
)

// The kinds that may pass. So may any kind not known here.
const (
	Full        Kind = "full"        // a quota, or the cache
	DiskFull    Kind = "disk-full"   // the agent's disk
	Early       Kind = "early"       // dated ahead of the agent's clock
	NeedBody    Kind = "need-body"   // upload the body, then ask again
	Moved       Kind = "moved"       // the caller's account has gone to another agent
	UnknownOp   Kind = "unknown-op"  // the agent must be upgraded before it can do that
	Unavailable Kind = "unavailable" // the agent, or one that it had to ask, is out of action
)

// WrongVersion is the [Error.Status] of an agent that is [Unavailable] because it
// shares no version of the protocol (RFC 3463 section 3.6).
const WrongVersion = "4.5.5"

func (k Kind) Error() string { return string(k) }

// Errorf returns an error of this kind, with words for a person.
func (k Kind) Errorf(format string, args ...any) *Error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// Wrap returns an error of this kind with the words of err, or nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Kind: k, Message: err.Error()}
}

// Error is an error as it crosses the wire.
type Error struct {
	Kind    Kind   `cbor:"1,keyasint"`
	Message string `cbor:"2,keyasint"`
	// Status is the code of RFC 3463, such as 5.1.1, if one is known.
	Status string `cbor:"3,keyasint,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// WithStatus returns the error with a code of RFC 3463.
func (e *Error) WithStatus(status string) *Error {
	return &Error{Kind: e.Kind, Message: e.Message, Status: status}
}

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// Tamed returns another party's error, cut to one short line of plain text.
func (e *Error) Tamed() *Error {
	return &Error{Kind: Kind(tame(string(e.Kind), 32)), Message: tame(e.Message, 600), Status: tame(e.Status, 9)}
}

func tame(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		// A stray byte would otherwise grow to the three of U+FFFD.
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar {
			return ' '
		}
		return r
	}, text[:min(len(text), limit)])
}

// AsError returns err as an [*Error], which is [Unavailable] if it has no kind.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: known.Kind, Message: err.Error(), Status: known.Status}
	}
	return &Error{Kind: Unavailable, Message: err.Error()}
}

// Final reports whether err is of a kind that a retry cannot mend.
func Final(err error) bool {
	kind, _ := errors.AsType[Kind](err)
	switch kind {
	case Invalid, Denied, NotFound, NoAgent, Exists, Closed, Expired, TooLarge, Unsupported, Cancelled:
		return true
	}
	return false
}
