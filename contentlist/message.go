package contentlist

import (
	"encoding/binary"
	"fmt"
)

// MaxMessage is the most bytes in a request or a reply.
const MaxMessage = 64 << 10

const (
	// maxSpans bounds the work that one message can ask for.
	maxSpans = 4096

	headerSize = 1 + timeSize + saltSize
)

// role is the first byte of a message. A later format takes other values.
type role byte

const (
	roleRequest role = 1
	roleReply   role = 2
)

type header struct {
	role role
	cut  uint64
	salt salt
}

// reply returns the header that answers h.
func (h header) reply() header { return header{roleReply, h.cut, h.salt} }

// message has one or more spans that follow each other without gaps, from the
// first ID at the cut. It says nothing of what lies beyond the last.
type message struct {
	header
	spans []span
}

// end returns the last ID that the message speaks of.
func (m message) end() ID { return m.spans[len(m.spans)-1].last }

func (m message) encode() []byte {
	data := binary.BigEndian.AppendUint64([]byte{byte(m.role)}, m.cut)
	data = append(data, m.salt[:]...)
	for _, s := range m.spans {
		data = s.appendTo(data)
	}
	return data
}

// decodeMessage accepts only what encode writes, and keeps no part of data.
func decodeMessage(data []byte, want role) (message, error) {
	in := &reader{rest: data}
	in.require(len(data) <= MaxMessage, "too long")

	m := message{header: header{role: role(in.byte())}}
	in.require(m.role == want, "unknown or unexpected kind")
	var cut [timeSize]byte
	in.fill(cut[:])
	m.cut = binary.BigEndian.Uint64(cut[:])
	in.fill(m.salt[:])
	in.require(len(in.rest) > 0, "no spans")

	for first := firstAt(m.cut); len(in.rest) > 0; first = m.end().next() {
		s := decodeSpan(in, first)
		m.spans = append(m.spans, s)
		in.require(s.claim != claimIDs || m.role == roleReply, "IDs in a request")
		in.require(s.last != lastID || len(in.rest) == 0, "a span after the last ID")
		in.require(len(m.spans) <= maxSpans, "too many spans")
	}
	if in.fault != "" {
		return message{}, fmt.Errorf("%w content list message: %s", ErrMalformed, in.fault)
	}
	return m, nil
}
