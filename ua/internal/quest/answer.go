package quest

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// ID names one source's record in one query.
type ID [16]byte

func (id ID) String() string { return codec.Text(id[:]) }

// MarshalText makes an ID a string in JSON.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Answer is a record that matches the query, or what a person says. Nothing vouches for it.
type Answer struct {
	ID ID
	Record
	// Message is the copy of a person's answer in the inbox, and zero if there is none yet.
	Message tism.ID
}

func idOf(source Handle, record Record) ID {
	sum := keys.Sum("quest answer", source[:], codec.Encode(record))
	return ID(sum[:len(ID{})])
}
