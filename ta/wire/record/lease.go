package record

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Lease is an agent's order to keep a record for a time, at that agent's cost.
type Lease struct {
	Keeper    keys.Public    `cbor:"1,keyasint"`
	From      tism.Time      `cbor:"2,keyasint"`
	Expires   tism.Time      `cbor:"3,keyasint"`
	Signature keys.Signature `cbor:"4,keyasint"`
}

// Leased is a record as replicas have it.
type Leased struct {
	Record Record `cbor:"1,keyasint"`
	Lease  Lease  `cbor:"2,keyasint"`
}

// Lease returns the record on a lease of ttl, or up to its own bound if that is sooner.
func (r Record) Lease(keeper keys.Signer, now tism.Time, ttl time.Duration) Leased {
	l := Leased{r, Lease{Keeper: keeper.Public(), From: now, Expires: now.Add(ttl)}}
	if r.Until != 0 {
		l.Lease.Expires = min(l.Lease.Expires, r.Until)
	}
	l.Lease.Signature = keeper.Sign("record lease", l.order())
	return l
}

func (l Leased) order() []byte {
	hash := l.Record.Hash()
	return bytes.Join([][]byte{hash[:], l.Lease.From.Bytes(), l.Lease.Expires.Bytes()}, nil)
}

// Verify checks the record and its lease. It reads no clock.
func (l Leased) Verify() error {
	r, lease := l.Record, l.Lease
	switch {
	case !lease.From.Valid() || !lease.Expires.Valid() || lease.Expires <= lease.From:
		return fmt.Errorf("%w lease: it does not end after it begins", codec.ErrMalformed)
	case lease.Expires.Sub(lease.From) > MaxTTL:
		return fmt.Errorf("a time to live of %v is %w of %v", lease.Expires.Sub(lease.From), ErrTooLarge, MaxTTL)
	case r.Until != 0 && lease.Expires > r.Until:
		return fmt.Errorf("%w lease: it outlasts its record", codec.ErrMalformed)
	case r.Slot.Form != Immutable && lease.Keeper != r.Keeper:
		return fmt.Errorf("%w lease: it is not from the record's keeper", codec.ErrMalformed)
	}
	return cmp.Or(r.Verify(), lease.Keeper.Verify("record lease", l.order(), lease.Signature))
}

// Stands reports whether a reader is to be shown the value.
func (l Leased) Stands(now tism.Time) bool { return !l.Record.Removed && now < l.Lease.Expires }

// KeptUntil returns when a replica may forget it. One that can have replaced
// another is kept until that one has expired everywhere, and so cannot return.
func (l Leased) KeptUntil() tism.Time {
	if l.Record.Serial == 0 {
		return l.Lease.Expires
	}
	return max(l.Lease.Expires, l.Lease.From.Add(Memory))
}

// Compare orders two that have one slot. The greater replaces the other.
func (l Leased) Compare(other Leased) int {
	if order := cmp.Or(cmp.Compare(l.Record.Serial, other.Record.Serial), cmp.Compare(l.Lease.Expires, other.Lease.Expires)); order != 0 {
		return order
	}
	return bytes.Compare(codec.Encode(l), codec.Encode(other))
}
