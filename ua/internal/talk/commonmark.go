package talk

import (
	"bytes"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// commonMark is what a [Mark] from [Common] holds.
type commonMark struct {
	Run   uint64 `cbor:"1,keyasint"`
	Cache []byte `cbor:"2,keyasint"`
	// Places has none for a link that the listener has yet to begin on.
	Places []place `cbor:"3,keyasint,omitempty"`
}

// place is how far a listener has come in one link of a room.
type place struct {
	Link target.ID   `cbor:"1,keyasint"`
	At   wire.Cursor `cbor:"2,keyasint"`
	// Heard is the time of the latest post before there. It stands in for At if the
	// server is put back from a copy, or the room moves to another.
	Heard tism.Time `cbor:"3,keyasint"`
}

func parseCommonMark(m Mark) (parsed commonMark, _ error) {
	if err := codec.DecodeLoose([]byte(m), &parsed); err != nil {
		return parsed, wire.Invalid.Errorf("the mark is not one that this account has given")
	}
	return parsed, nil
}

func (m *commonMark) mark() Mark { return Mark(codec.Encode(m)) }

func (m *commonMark) equals(other commonMark) bool {
	return m.Run == other.Run && bytes.Equal(m.Cache, other.Cache) && slices.Equal(m.Places, other.Places)
}

// givenMark is a mark, with what it holds.
type givenMark struct {
	text Mark
	commonMark
}

// give returns a mark, and remembers it: as a rule it is the next to come back.
func (c *Common) give(m commonMark) Mark {
	given := &givenMark{m.mark(), m}
	c.given.Store(given)
	return given.text
}

// parse returns what a mark holds, whose slices must not be changed.
func (c *Common) parse(text Mark) (commonMark, error) {
	if given := c.given.Load(); given != nil && given.text == text {
		return given.commonMark, nil
	}
	return parseCommonMark(text)
}

// placeIn returns the place in a link, which lasts until the next call.
func (m *commonMark) placeIn(link target.ID) *place {
	at := slices.IndexFunc(m.Places, func(p place) bool { return p.Link == link })
	if at < 0 {
		at, m.Places = len(m.Places), append(m.Places, place{Link: link})
	}
	return &m.Places[at]
}

// prune forgets the rooms that the user has left.
func (m *commonMark) prune(o *outlook) {
	m.Places = slices.DeleteFunc(m.Places, func(p place) bool {
		_, cached := o.cached[p.Link]
		return !cached && !slices.ContainsFunc(o.rooms, func(r room) bool { return r.has(p.Link) })
	})
}

func (r room) has(link target.ID) bool {
	for _, t := range r.links {
		if t.ID == link {
			return true
		}
	}
	return false
}
