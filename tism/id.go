package tism

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

const timeSize = 8

// ID names a TISM by its time of creation, big-endian, and its hash.
// IDs therefore sort by time.
type ID [timeSize + len(keys.Hash{})]byte

// NewID joins a time and a hash.
func NewID(t Time, hash keys.Hash) ID {
	return ID(append(t.Bytes(), hash[:]...))
}

// Bytes returns the time as eight bytes that sort as times do.
func (t Time) Bytes() []byte { return binary.BigEndian.AppendUint64(nil, uint64(t)) }

// ParseID reads the form that String writes.
func ParseID(text string) (ID, error) {
	var turned ID
	if err := codec.ParseTextInto(turned[:], text); err != nil {
		return ID{}, fmt.Errorf("message id %.80q: %w", text, err)
	}
	split := len(turned) - timeSize
	return ID(slices.Concat(turned[split:], turned[:split])), nil
}

// String spells the hash before the time, so that a short prefix is unique.
func (id ID) String() string { return codec.Text(slices.Concat(id[timeSize:], id[:timeSize])) }

// Time returns the time in the ID.
func (id ID) Time() Time { return Time(binary.BigEndian.Uint64(id[:])) }

// Compare orders IDs by time, then hash.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }
