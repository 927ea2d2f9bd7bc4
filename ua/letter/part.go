package letter

import (
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
)

// Part is a message or one of its parts: where it lies, and what its header
// says. Its text is decoded UTF-8 without control characters; types, encodings
// and the names of parameters are in lower case.
type Part struct {
	// The header is the bytes from Start to Body, with its empty line if it has
	// one, and the body those from Body to End. All count from the start of the
	// outermost message.
	Start int64 `cbor:"1,keyasint,omitempty"`
	Body  int64 `cbor:"2,keyasint,omitempty"`
	End   int64 `cbor:"3,keyasint,omitempty"`
	Lines int64 `cbor:"4,keyasint,omitempty"` // how many line ends the body has

	Type              string            `cbor:"5,keyasint"` // such as text/plain
	Params            map[string]string `cbor:"6,keyasint,omitempty"`
	Encoding          string            `cbor:"7,keyasint,omitempty"`
	Disposition       string            `cbor:"8,keyasint,omitempty"`
	DispositionParams map[string]string `cbor:"9,keyasint,omitempty"`
	ID                string            `cbor:"10,keyasint,omitempty"` // with its angle brackets
	Description       string            `cbor:"11,keyasint,omitempty"`
	Languages         []string          `cbor:"12,keyasint,omitempty"`
	Location          string            `cbor:"13,keyasint,omitempty"`

	// Envelope is set on a message, whether outermost or enclosed.
	Envelope *Envelope `cbor:"14,keyasint,omitempty"`
	// Parts has at least one part if p is a multipart, exactly one if p encloses
	// a message, and otherwise none.
	Parts []*Part `cbor:"-"`
}

// IsMultipart reports whether the body is divided into p.Parts.
func (p *Part) IsMultipart() bool { return strings.HasPrefix(p.Type, "multipart/") }

// Encloses reports whether the body is a message, which is p.Parts[0].
func (p *Part) Encloses() bool { return p.Type == typeMessage || p.Type == typeGlobal }

// Rehead makes the outline of a message that of one with another header and the
// same body. The heading is the outline of that header alone.
func (p *Part) Rehead(heading *Part) {
	p.shift(heading.Body - p.Body)
	p.Start, p.Envelope = 0, heading.Envelope
}

func (p *Part) shift(by int64) {
	p.Start, p.Body, p.End = p.Start+by, p.Body+by, p.End+by
	for _, inner := range p.Parts {
		inner.shift(by)
	}
}

// storedPart is a part in a flat list, after the one that holds it. Nested
// CBOR would be deeper than decoders allow.
type storedPart struct {
	_      struct{} `cbor:",toarray"`
	Depth  int
	Fields *partFields
}

// partFields is a Part without its own way of being encoded.
type partFields Part

// MarshalCBOR encodes p and all that it holds.
func (p Part) MarshalCBOR() ([]byte, error) { return codec.Encode(p.appendTo(nil, 0)), nil }

func (p *Part) appendTo(list []storedPart, depth int) []storedPart {
	list = append(list, storedPart{Depth: depth, Fields: (*partFields)(p)})
	for _, inner := range p.Parts {
		list = inner.appendTo(list, depth+1)
	}
	return list
}

// UnmarshalCBOR decodes what [Part.MarshalCBOR] wrote.
func (p *Part) UnmarshalCBOR(data []byte) error {
	var list []storedPart
	if err := codec.DecodeLoose(data, &list); err != nil {
		return err
	}
	malformed := fmt.Errorf("%w: not the outline of a message", codec.ErrMalformed)
	var above Part
	path := []*Part{&above}
	for _, stored := range list {
		if stored.Fields == nil || stored.Depth < 0 || stored.Depth >= len(path) || stored.Depth > maxDepth {
			return malformed
		}
		part, holder := (*Part)(stored.Fields), path[stored.Depth]
		holder.Parts = append(holder.Parts, part)
		path = append(path[:stored.Depth+1], part)
	}
	if len(above.Parts) != 1 || !above.Parts[0].isSound() {
		return malformed
	}
	*p = *above.Parts[0]
	return nil
}

// isSound checks what the users of an outline rely on.
func (p *Part) isSound() bool {
	for _, inner := range p.Parts {
		if inner.Start < p.Body || inner.End > p.End || !inner.isSound() {
			return false
		}
	}
	switch {
	case p.Start < 0 || p.Body < p.Start || p.End < p.Body:
		return false
	case p.Encloses():
		return len(p.Parts) == 1
	}
	return p.IsMultipart() == (len(p.Parts) > 0)
}
