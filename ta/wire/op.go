// Package wire is the protocol of a target agent: its operations, their
// messages, and the kinds of error that cross the wire. With package link below
// it, it is all that a user agent knows of the server.
//
// Each operation is an [Op]; make a request with its Call method. Every
// operation may be repeated without harm, since a reply can always be lost.
package wire

import (
	"context"
	"fmt"
	"time"

	"example.org/ums/internal/codec"
)

// Caller carries one encoded request and its reply. A *link.Conn is one.
type Caller interface {
	Request(ctx context.Context, op string, body []byte) ([]byte, error)
}

// Line is a device's connection to its agent. A *link.Conn is one.
type Line interface {
	Caller
	// Wakes returns the channel that signals when the agent has news.
	Wakes() (<-chan struct{}, error)
	// Done is closed once the line is dead.
	Done() <-chan struct{}
	Close()
}

// Op is an operation with request Q and reply R.
type Op[Q, R any] struct {
	Name string
	// Patience is how long a caller waits for the reply.
	Patience time.Duration
}

// How long the operations take at worst.
const (
	quick = 30 * time.Second
	slow  = 5 * time.Minute
)

// Nothing is the request or reply that has no content.
type Nothing struct{}

// Reply is the envelope of every reply: an error, or else a value.
type Reply[R any] struct {
	Error *Error `cbor:"1,keyasint,omitempty"`
	Value *R     `cbor:"2,keyasint,omitempty"`
}

// Call makes a request. An error that the other side gave is an [*Error]; after
// any other, the request may or may not have been carried out.
func (op Op[Q, R]) Call(ctx context.Context, caller Caller, request Q) (R, error) {
	var zero R
	ctx, cancel := context.WithTimeout(ctx, op.Patience)
	defer cancel()
	data, err := caller.Request(ctx, op.Name, codec.Encode(&request))
	if err != nil {
		return zero, err
	}
	var reply Reply[R]
	switch err := codec.DecodeLoose(data, &reply); {
	case err != nil:
		return zero, fmt.Errorf("reply to %s: %w", op.Name, err)
	case reply.Error != nil:
		return zero, reply.Error.Tamed()
	case reply.Value == nil:
		return zero, fmt.Errorf("reply to %s: %w: empty", op.Name, codec.ErrMalformed)
	}
	return *reply.Value, nil
}

// The bounds on one request or reply that carries items. Any single item fits.
const (
	MaxItems  = 256
	MaxWeight = 700 << 10
)

// Budget counts what has gone into one request or reply.
type Budget struct {
	items  int
	weight int64
}

// Take reports whether one more thing of this weight fits, and counts it if so.
func (b *Budget) Take(weight int64) bool {
	if b.items > 0 && (b.items == MaxItems || b.weight+weight > MaxWeight) {
		return false
	}
	b.items++
	b.weight += weight
	return true
}

// Fit returns the longest start of things that fits one request or reply.
func Fit[T any](things []T, weight func(T) int64) []T {
	var budget Budget
	for i, thing := range things {
		if !budget.Take(weight(thing)) {
			return things[:i]
		}
	}
	return things
}
