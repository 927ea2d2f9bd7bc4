package letter

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	"example.org/ums/ua/internal/latch"
	"example.org/ums/ua/letter/internal/syntax"
)

const byteOrderMark = "\ufeff"

// Outline reads a message to its end and says where its parts lie, in the bytes
// as they are. It fails only if r does.
//
// What is nested too deeply, or follows too many parts, is one part of type
// application/octet-stream. A multipart in which no part is found has its whole
// body as one part of plain text, which is how [Read] shows it.
func Outline(r io.Reader) (*Part, error) {
	src := latch.New(r)
	o := outliner{room: maxDescribed}
	message := o.entity(bufio.NewReaderSize(src, smallBuffer), place{defaultType: typePlain, isMessage: true})
	if err := src.Explain(nil); err != nil {
		return nil, err
	}
	return message, nil
}

// HeaderSize returns the Body of a message's [Outline], from its header alone.
func HeaderSize(r io.Reader) (int64, error) {
	src := latch.New(r)
	_, size, _ := cutHeader(src)
	return size, src.Explain(nil)
}

// cutHeader reads a header, and measures it.
func cutHeader(r io.Reader) (f fields, size int64, body io.Reader) {
	taken := &meter{reader: r}
	in := bufio.NewReaderSize(taken, smallBuffer)
	if start, _ := in.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = in.Discard(len(start))
	}
	f = readFields(in)
	return f, taken.bytes - int64(in.Buffered()), in
}

// meter counts what is read through it.
type meter struct {
	reader       io.Reader
	bytes, lines int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.reader.Read(p)
	m.bytes += int64(n)
	m.lines += int64(bytes.Count(p[:n], []byte("\n")))
	return n, err
}

// outliner has what one outline has used of its limits. Its methods pass over a
// failure of the source, which remembers it.
type outliner struct {
	parts int
	room  int // what is left of maxDescribed
}

// place is what an entity's surroundings say of it.
type place struct {
	start       int64
	depth       int
	defaultType string
	isMessage   bool
}

// entity outlines all of r.
func (o *outliner) entity(r io.Reader, at place) *Part {
	o.parts++
	f, size, rest := cutHeader(r)
	p := &Part{Start: at.start, Body: at.start + size, Encoding: token(f.encoding())}
	mediaType, typeParams := syntax.ParseParams(f.text("content-type"))
	if p.Type = mediaType; !isMediaType(mediaType) {
		p.Type = at.defaultType
	}
	o.ration(f)
	if p.describe(f); at.isMessage {
		p.Envelope = f.envelope()
	}

	body := &meter{reader: rest}
	switch {
	case !p.IsMultipart() && !p.Encloses():
	case at.depth >= maxDepth || o.parts > maxParts:
		p.Type, p.Params = typeBytes, nil
	case p.Encloses():
		p.Parts = []*Part{o.entity(body, place{p.Body, at.depth + 1, typePlain, true})}
	case boundaryIn(typeParams) != "":
		o.split(p, body, boundaryIn(typeParams), at.depth+1)
	}
	_, _ = io.Copy(io.Discard, body)
	p.End, p.Lines = p.Body+body.bytes, body.lines

	if p.IsMultipart() && p.Parts == nil {
		o.parts++
		p.Parts = []*Part{{Start: p.Body, Body: p.Body, End: p.End, Lines: p.Lines, Type: typePlain, Encoding: p.Encoding}}
		if charset := p.Params["charset"]; charset != "" {
			p.Parts[0].Params = map[string]string{"charset": charset}
		}
	}
	return p
}

// split outlines the parts in the body of p.
func (o *outliner) split(p *Part, body *meter, boundary string, depth int) {
	for parts := newSplitter(body, boundary); parts.next(); {
		start := p.Body + body.bytes - int64(parts.in.Buffered())
		if o.parts > maxParts {
			rest := &meter{reader: parts.in}
			_, _ = io.Copy(io.Discard, rest)
			p.Parts = append(p.Parts, &Part{Start: start, Body: start, End: start + rest.bytes, Lines: rest.lines, Type: typeBytes})
			return
		}
		p.Parts = append(p.Parts, o.entity(parts, place{start, depth, defaultTypeIn(p.Type), false}))
	}
}

// ration forgets the fields for which the outline has no room left.
func (o *outliner) ration(f fields) {
	for _, name := range knownFields {
		if size := len(f[name]); size <= o.room {
			o.room -= size
		} else {
			delete(f, name)
		}
	}
}

// describe notes what the fields say of a body, beyond how to read it.
func (p *Part) describe(f fields) {
	_, typeParams := syntax.ParseParams(f.text("content-type"))
	p.Params = decodeParams(typeParams)
	disposition, dispositionParams := syntax.ParseParams(f.text("content-disposition"))
	if p.Disposition = token(disposition); p.Disposition != "" {
		p.DispositionParams = decodeParams(dispositionParams)
	}
	p.ID = f.line("content-id")
	p.Description = syntax.OneLine(syntax.DecodeWords(f.text("content-description")))
	p.Location = f.line("content-location")
	for language := range strings.SplitSeq(syntax.WithoutComments(f.text("content-language")), ",") {
		if language = token(strings.TrimSpace(language)); language != "" && len(p.Languages) < maxListed {
			p.Languages = append(p.Languages, language)
		}
	}
}

// token returns the name of an encoding, a disposition, a parameter or a language, or ""
// for a text that is none.
func token(text string) string {
	const longest = 64
	if !isToken(text, longest) {
		return ""
	}
	return text
}

// decodeParams returns the text of each parameter, under its name without the
// marks of RFC 2231, or nil if there is none.
func decodeParams(p syntax.Params) map[string]string {
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(p)) {
		name, _, _ := strings.Cut(key, "*")
		if _, done := texts[name]; !done && token(name) != "" && len(texts) < maxListed {
			texts[name] = syntax.OneLine(p.Text(name))
		}
	}
	if len(texts) == 0 {
		return nil
	}
	if boundary := boundaryIn(p); boundary != "" {
		texts["boundary"] = syntax.OneLine(boundary) // even if it looks like an encoded word
	}
	return texts
}
