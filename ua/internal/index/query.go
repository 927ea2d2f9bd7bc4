package index

import (
	"slices"
	"strings"

	"example.org/ums/internal/fold"
)

// Scope is where in a message to look.
type Scope int

// The scopes. The first three are IMAP's BODY, TEXT and HEADER (RFC 9051 section
// 6.4.4).
const (
	InBody Scope = iota
	InMessage
	InField
	// InGist is the subject, the addresses and the body.
	InGist
)

// Query asks for the messages that have some text.
type Query struct {
	// Text is found anywhere within one field or part, whatever its case, Unicode
	// form and white space. If empty, it is in every message and every field.
	Text string
	In   Scope
	// Field is the name of the header field, for InField.
	Field string
}

// term is a query made ready.
type term struct {
	Query
	// header and body are nil where the text is not looked for.
	header, body []probe
	// exact is set if whatever has the grams has the text.
	exact bool
}

func newTerm(q Query) term {
	t := term{Query: Query{Text: fold.Query(q.Text), In: q.In, Field: strings.ToLower(q.Field)}}
	if t.In == InField {
		t.header, _ = probesFor(t.Field+":", headerZone)
	}
	if t.Text == "" {
		return t
	}
	if t.In != InBody {
		probes, _ := probesFor(t.Text, headerZone)
		t.header = append(probes, t.header...)
	}
	if t.In != InField {
		t.body, t.exact = probesFor(t.Text, bodyZone)
	}
	return t
}

// trivial is true of a term that every message meets.
func (t term) trivial() bool { return t.header == nil && t.body == nil }

// inLine reports whether a folded "name: value" meets the term.
func (t term) inLine(line string) bool {
	name, value, _ := strings.Cut(line, ": ")
	switch t.In {
	case InMessage:
		return strings.Contains(line, t.Text)
	case InField:
		return name == t.Field && strings.Contains(value, t.Text)
	case InGist:
		return slices.Contains(gistFields, name) && strings.Contains(value, t.Text)
	}
	return false
}

// lead is what is known of one term in one message. Zero means that it is absent.
type lead byte

const (
	maybeInHeader lead = 1 << iota
	maybeInBody
	found
)

// blind returns the lead for a message whose grams are not known.
func (t term) blind() (l lead) {
	if t.header != nil {
		l |= maybeInHeader
	}
	if t.body != nil {
		l |= maybeInBody
	}
	return l
}

// leadsIn returns what a segment knows of the term, for each of its slots.
func (t term) leadsIn(r *reader) []lead {
	leads := make([]lead, r.Slots)
	mark := func(probes []probe, l lead, sure bool) {
		if sure {
			l = found
		}
		if probes != nil {
			r.having(probes...).each(func(s slot) { leads[s] |= l })
		}
	}
	mark(t.header, maybeInHeader, t.exact && t.In == InMessage)
	mark(t.body, maybeInBody, t.exact)
	mark([]probe{{anything, anything}}, t.blind(), false)
	return leads
}

// settle returns a lead with what the message's record adds to it.
func (t term) settle(l lead, r record) lead {
	if l&maybeInHeader == 0 || r.TooLong {
		return l
	}
	for line := range strings.Lines(r.searched()) {
		if t.inLine(strings.TrimSuffix(line, "\n")) {
			return found
		}
	}
	if t.In == InGist || t.In == InField && slices.Contains(keptFields, t.Field) {
		return l &^ maybeInHeader
	}
	return l
}
