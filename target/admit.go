package target

import (
	"errors"
	"fmt"
	"time"

	"example.org/ums/tism"
)

// MaxAhead is how far in the future an entry's time may lie.
const MaxAhead = 10 * time.Minute

// The reasons for which a home turns an entry away. Only ErrEarly is worth a retry.
var (
	ErrClosed    = errors.New("the target is closed")
	ErrDestroyed = fmt.Errorf("%w, and its owner has destroyed it", ErrClosed)
	ErrExpired   = errors.New("the target has expired")
	ErrTooOld    = errors.New("the message expired before it arrived")
	ErrEarly     = errors.New("the message is dated more than ten minutes ahead; one of the clocks is wrong")
	ErrTooLarge  = errors.New("the message is larger than the target allows")
)

// Alive returns an error if the target no longer has a list.
func (c *Charter) Alive(now tism.Time) error {
	switch {
	case c.Policy.Phase == Destroyed:
		return ErrDestroyed
	case c.Descriptor.Expires.Passed(now):
		return ErrExpired
	}
	return nil
}

// Admit is the rule for an item's first admission, at a home. It does not apply
// to reconciliation: what one replica has admitted, all must take.
func Admit(c *Charter, item Item, now tism.Time) error {
	if err := c.Alive(now); err != nil {
		return err
	}
	header, limit := item.Entry.Header, c.Policy.MaxSize
	switch {
	case c.Descriptor.Unstored:
		return ErrUnstored
	case header.Pointer != nil && c.Policy.Phase != Open:
		return ErrClosed
	case header.Time < c.Descriptor.Cut(now), item.TISM != nil && item.TISM.Expires.Passed(now):
		return ErrTooOld
	case header.Pointer != nil && limit > 0 && header.Pointer.Size > limit:
		return fmt.Errorf("%w: %d bytes against %d", ErrTooLarge, header.Pointer.Size, limit)
	case header.Time > now.Add(MaxAhead):
		return ErrEarly
	}
	return nil
}
