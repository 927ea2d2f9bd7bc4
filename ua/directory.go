package ua

import (
	"context"

	"example.org/ums/ta/wire/record"
	"example.org/ums/ua/internal/records"
)

type (
	// Value is the Data under a Key in the directory, in some Form, for a TTL. A signed
	// one has an Author, who may be Verified.
	Value = records.Value
	// ValueForm says what can be believed of a value, and who can remove it.
	ValueForm = record.Form
	// PutOptions give a value its Form, its TTL and a Secret, and may have the server Keep it.
	PutOptions = records.PutOptions
	// ValueQuery asks only for one Form, or for what is SignedBy one person.
	ValueQuery = records.GetOptions
	// RemoveOptions name one Value, or the Secret that some were put with.
	RemoveOptions = records.RemoveOptions
)

// The forms of a value.
const (
	PlainValue     = record.Plain     // nobody's word; removable by its secret
	ImmutableValue = record.Immutable // under its own hash; it can only expire
	SignedValue    = record.Signed    // its author's word
)

// The bounds on a value.
const (
	MaxValueSize = record.MaxValue
	MaxValueTTL  = record.MaxTTL
)

// PutValue adds a value to those under a key in the directory, which everyone in the
// server's tree can read. It returns once a write quorum of servers has it on disk.
// An immutable value takes an empty key, and the result has its hash for one.
func (a *Agent) PutValue(ctx context.Context, key string, data []byte, options PutOptions) (Value, error) {
	return records.PutValue(ctx, a.device, key, data, options)
}

// Values returns those under a key, the signed ones first. It verifies each itself.
func (a *Agent) Values(ctx context.Context, key string, options ValueQuery) ([]Value, error) {
	return records.GetValues(ctx, a.device, key, options)
}

// RemoveValues removes the user's values under a key for good, and returns how many.
func (a *Agent) RemoveValues(ctx context.Context, key string, options RemoveOptions) (int, error) {
	return records.RemoveValues(ctx, a.device, key, options)
}

// KeptValues returns the values that the user's server renews.
func (a *Agent) KeptValues(ctx context.Context) ([]Value, error) {
	return records.KeptValues(ctx, a.device)
}

// ReleaseValues has the server stop renewing the user's values under a key, which then
// expire, and returns how many. It serves for those that the user cannot remove.
func (a *Agent) ReleaseValues(ctx context.Context, key string) (int, error) {
	return records.ReleaseValues(ctx, a.device, key)
}
