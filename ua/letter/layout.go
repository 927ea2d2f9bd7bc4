package letter

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/save"
)

// Layout is a message as a screen shows it, from its outline alone.
type Layout struct {
	// Plain and Rich are each all of the text, in order. Among alternatives, Plain has
	// the first that is plain and Rich the last that has HTML. A piece that encloses a
	// message stands for its sender and subject, and its text follows.
	Plain, Rich []Piece
	// Files has those that [Read] gives, and those inside an enclosed message.
	Files []Piece
}

// Piece is a part, with a number that no other in its message has.
type Piece struct {
	*Part
	Number int
}

// Lay returns the layout of an outline.
func (p *Part) Lay() Layout { return p.lay(new(int)) }

func (p *Part) lay(count *int) (l Layout) {
	*count++
	self, e := Piece{p, *count}, p.entity()
	inner := make([]Layout, len(p.Parts))
	for i, part := range p.Parts {
		inner[i] = part.lay(count)
	}
	// An outline cannot show where the parts lie in a message that has been encoded.
	encoded := p.Encloses() && !IsIdentity(p.Encoding)
	isFile := !p.IsMultipart() && (encoded || e.form() == formOpaque || e.isFile())
	if isFile {
		l.Files = []Piece{self}
	}
	if encoded {
		return l
	} else if !p.IsMultipart() && (!isFile || e.isShownFile()) {
		l.Plain, l.Rich = []Piece{self}, []Piece{self}
	}
	for _, each := range inner {
		l.Plain, l.Rich, l.Files = append(l.Plain, each.Plain...), append(l.Rich, each.Rich...), append(l.Files, each.Files...)
	}
	if p.Type == "multipart/alternative" {
		l.Plain, l.Rich = choose(inner)
	}
	return l
}

// choose picks among the versions of a multipart/alternative (RFC 2046 section 5.1.4).
func choose(versions []Layout) (plain, rich []Piece) {
	isPlain := func(p Piece) bool { return p.entity().form() == formPlain }
	for _, v := range versions {
		if len(v.Plain) > 0 && !slices.ContainsFunc(plain, isPlain) {
			plain = v.Plain
		}
		if slices.ContainsFunc(v.Rich, Piece.IsHTML) {
			rich = v.Rich
		}
	}
	if rich == nil {
		rich = plain
	}
	return plain, rich
}

func (p *Part) entity() entity {
	return entity{mediaType: p.Type, charset: p.Params["charset"], disposition: p.Disposition, name: cmp.Or(p.DispositionParams["filename"], p.Params["name"])}
}

// IsHTML reports whether a browser can show the piece.
func (p Piece) IsHTML() bool { return p.Type == "text/html" }

// Name returns that of a file, made safe by [save.Name], or else one that is made up.
func (p Piece) Name() string {
	return save.Name(cmp.Or(syntax.OneLine(p.entity().name), fmt.Sprintf("part-%d%s", p.Number, extensionOf(p.Type))))
}
