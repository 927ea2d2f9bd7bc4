// Package record defines what the directory holds: values under keys, in OpenDHT's
// three forms.
//
// An owner makes a [Record], and their agent, its keeper, adds a lease to give a
// [Leased], which is what travels and is stored. Anyone can check one with
// [Leased.Verify], so no replica has to be trusted. Of those with one [Slot] the
// greatest by [Leased.Compare] stands, so replicas agree in whatever order they hear.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// The bounds on a record.
const (
	// MaxValue is the largest value, in bytes.
	MaxValue = 16 << 10
	// MaxTTL is the longest lease.
	MaxTTL = 7 * 24 * time.Hour
	// Memory is how long a record that replaces others is kept, shown or not. Their
	// leases have ended by then, even if their keeper's clock was a day ahead.
	Memory = MaxTTL + 24*time.Hour
)

// ErrTooLarge marks a value or a lease that is past its bound.
var ErrTooLarge = errors.New("past the directory's limit")

// Key is where a value is found, and decides which agents keep it.
type Key keys.Hash

// Space keeps apart the keys of one use of the directory from those of another.
type Space string

// Key returns the key of a name.
func (s Space) Key(name string) Key {
	return Key(keys.Sum("directory key", codec.Encode([]string{string(s), name})))
}

// KeyOf returns the key of an immutable value.
func KeyOf(value []byte) Key { return Key(keys.Sum("directory value", value)) }

func (k Key) String() string { return keys.Hash(k).String() }

// ParseKey reads the form that String writes.
func ParseKey(text string) (key Key, err error) {
	err = codec.ParseTextInto(key[:], text)
	return key, err
}

// Form says what a reader can believe of a record.
type Form uint8

// The forms.
const (
	// Plain is nobody's word. Its signer is only what a secret derives, so that
	// whoever knows the secret can remove it.
	Plain Form = iota + 1
	// Immutable has its value's hash as its key, and cannot be removed.
	Immutable
	// Signed is its signer's word, and can be asked for by that key.
	Signed
)

func (f Form) String() string {
	if f < Plain || f > Signed {
		return fmt.Sprintf("form %d", uint8(f))
	}
	return [...]string{Plain: "plain", Immutable: "immutable", Signed: "signed"}[f]
}

// Nonce tells apart the values that one signer has under one key.
type Nonce [16]byte

// NewNonce returns a fresh one.
func NewNonce() Nonce {
	random := keys.NewSecret()
	return Nonce(random[:])
}

// Slot is the place of one value.
type Slot struct {
	Key    Key         `cbor:"1,keyasint"`
	Form   Form        `cbor:"2,keyasint"`
	Signer keys.Public `cbor:"3,keyasint,omitzero"`
	Nonce  Nonce       `cbor:"4,keyasint,omitzero"`
}

// Content is what a record's signer signs.
type Content struct {
	Version keys.Version `cbor:"0,keyasint"`
	Slot    Slot         `cbor:"1,keyasint"`
	Value   []byte       `cbor:"2,keyasint,omitempty"`
	// Serial is zero in a slot that is used once. Otherwise it is when this was
	// made, and later than that of any record which it is to replace.
	Serial tism.Time `cbor:"3,keyasint,omitempty"`
	// Removed leaves the slot empty. It needs a serial.
	Removed bool `cbor:"4,keyasint,omitempty"`
	// Keeper is the one agent that may lease it.
	Keeper keys.Public `cbor:"5,keyasint,omitzero"`
	// Until bounds its leases. With none, the keeper renews it for as long as it stands.
	Until tism.Time `cbor:"6,keyasint,omitempty"`
	// Author, if set, says whose key a signed record's signer is. It is for the
	// reader to verify and judge.
	Author *keys.Certificate `cbor:"7,keyasint,omitempty"`
}

// Record is a value as its owner gives it. An immutable one has only a key, a form
// and a value, so any agent may lease it.
type Record struct {
	Content   `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint,omitzero"`
}

// Sign returns the plain or signed record with this content.
func (c Content) Sign(signer keys.Signer) Record {
	c.Version, c.Slot.Signer = keys.Current, signer.Public()
	return Record{c, signer.Sign("record", codec.Encode(c))}
}

// NewImmutable returns the record of a value under its own hash.
func NewImmutable(value []byte) Record {
	return Record{Content: Content{Version: keys.Current, Slot: Slot{Key: KeyOf(value), Form: Immutable}, Value: value}}
}

// Hash names the record, whatever its lease.
func (r Record) Hash() keys.Hash { return keys.Sum("record", codec.Encode(r.Content)) }

// Verify checks a record's form, and its signature or its hash.
func (r Record) Verify() error {
	switch {
	case len(r.Value) > MaxValue:
		return fmt.Errorf("a value of %d bytes is %w of %d", len(r.Value), ErrTooLarge, MaxValue)
	case r.Slot.Form == Immutable:
		if r.Hash() != NewImmutable(r.Value).Hash() || r.Signature != (keys.Signature{}) {
			return fmt.Errorf("%w record: an immutable one has only a value, under its hash", codec.ErrMalformed)
		}
		return nil
	case r.Slot.Form != Plain && r.Slot.Form != Signed:
		return fmt.Errorf("%w record: no form has the number %d", codec.ErrMalformed, r.Slot.Form)
	case !r.Serial.Valid() || !r.Until.Valid():
		return fmt.Errorf("%w record: an impossible time", codec.ErrMalformed)
	case r.Removed && (r.Serial == 0 || len(r.Value) != 0):
		return fmt.Errorf("%w record: a removal has a serial and no value", codec.ErrMalformed)
	case r.Author != nil && (r.Slot.Form != Signed || r.Author.Identity.Signing != r.Slot.Signer || r.Author.Address.Check() != nil):
		return fmt.Errorf("%w record: its author is not its signer", codec.ErrMalformed)
	}
	return cmp.Or(r.Version.Check(), r.Slot.Signer.Verify("record", codec.Encode(r.Content), r.Signature))
}
