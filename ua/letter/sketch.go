package letter

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"example.org/ums/internal/codec"
)

// Sketch returns the outline of a message without its envelope, in a form that its
// sender can pass on. There is none for one that encloses another.
func (p Part) Sketch() []byte {
	if p.Envelope = new(Envelope); !p.isSketch(true) {
		return nil
	}
	return codec.Encode(p)
}

// ParseSketch reverses [Part.Sketch], and takes nothing from a stranger that
// [Outline] would not have given. The caller supplies the envelope.
func ParseSketch(data []byte) (_ *Part, ok bool) {
	p := new(Part)
	return p, codec.DecodeLoose(data, p) == nil && p.isSketch(true)
}

// SketchedAs reports whether two outlines have a sketch, and the same.
func (p *Part) SketchedAs(other *Part) bool {
	sketch := p.Sketch()
	return sketch != nil && bytes.Equal(sketch, other.Sketch())
}

// DescribedAs reports whether two parts' own headers say the same of their bodies.
func (p *Part) DescribedAs(other *Part) bool {
	description := func(p Part) *Part {
		p.Start, p.Body, p.End, p.Lines, p.Parts = 0, 0, 0, 0, nil
		return &p
	}
	return description(*p).SketchedAs(description(*other))
}

func (p *Part) isSketch(outermost bool) bool {
	texts := append([]string{p.Type, p.Encoding, p.Disposition, p.ID, p.Description, p.Location}, p.Languages...)
	for _, params := range []map[string]string{p.Params, p.DispositionParams} {
		for name, value := range params {
			texts = append(texts, name, value)
		}
	}
	kind, subtype, _ := strings.Cut(p.Type, "/")
	return kind != "" && subtype != "" && p.Type == strings.ToLower(p.Type) && !p.Encloses() && (outermost || p.Envelope == nil) &&
		0 <= p.Lines && p.Lines <= p.End-p.Body &&
		!strings.ContainsFunc(strings.Join(texts, ""), unicode.IsControl) &&
		!slices.ContainsFunc(p.Parts, func(inner *Part) bool { return !inner.isSketch(false) })
}
