package quest

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// ID names one source's record in one query.
type ID [16]byte

func (id ID) String() string { return codec.Text(id[:]) }

// MarshalText makes an ID a string in JSON.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Answer is a record that matches the query. Nothing vouches for it.
type Answer struct {
	ID ID
	Record
}

func idOf(source Handle, record Record) ID {
	sum := keys.Sum("quest answer", source[:], codec.Encode(record))
	return ID(sum[:len(ID{})])
}
