// Package state is the map that a user's devices share.
//
// A device changes its own copy through a [Table], and posts the changed fields
// to the state log as records; [Map.Merge] takes in the records of the others.
// For each field a fixed order picks the winner, so all copies that have seen
// the same records are equal, in whatever order and however often they came.
// Fields of tables that this version does not know are kept and passed on.
package state

import (
	"bytes"
	"cmp"

	"example.org/ums/tism"
)

// DeviceTag tells a user's devices apart.
type DeviceTag [8]byte

// Key is the place of a field in its table.
type Key struct {
	Row    []byte `cbor:"1,keyasint"`
	Column string `cbor:"2,keyasint,omitempty"`
}

// Field is one value of the map, and when it was written.
type Field struct {
	Table string `cbor:"1,keyasint"`
	Key   `cbor:"2,keyasint"`
	Value []byte `cbor:"3,keyasint"`
	// Clock is hybrid: the time, or just after the latest clock seen.
	Clock  tism.Time `cbor:"4,keyasint"`
	Device DeviceTag `cbor:"5,keyasint"`
	// Initial marks a value that a device chose by itself, such as a pinned key
	// or a first folder. The earliest stands until any other write.
	Initial bool `cbor:"6,keyasint,omitempty"`
}

// Beats reports whether f wins over another value of the same field.
func (f Field) Beats(other Field) bool {
	order := cmp.Or(cmp.Compare(f.Clock, other.Clock), bytes.Compare(f.Device[:], other.Device[:]), bytes.Compare(f.Value, other.Value))
	switch {
	case f.Initial != other.Initial:
		return other.Initial
	case f.Initial:
		return order < 0
	}
	return order > 0
}

func (f Field) weight() int {
	const fixed = 48
	return fixed + len(f.Table) + len(f.Row) + len(f.Column) + len(f.Value)
}
