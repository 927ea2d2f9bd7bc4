package atom

import (
	"regexp"
	"strings"
	"unicode"
)

// mend returns text that XML can hold (XML 1.0 section 2.2), and that cannot reorder
// what stands beside it. Bytes that are not UTF-8 become U+FFFD.
func mend(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', r == '\u200e', r == '\u200f', r == '\u061c': // The marks only act as letters do.
			return r
		case r == '\r', unicode.In(r, unicode.Zl, unicode.Zp):
			return '\n'
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		case unicode.IsControl(r), unicode.Is(unicode.Noncharacter_Code_Point, r):
			return unicode.ReplacementChar
		}
		return r
	}, colour.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), ""))
}

// colour matches the codes by which a program's output was coloured for a terminal.
var colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// line is mend for text that has one line.
func line(text string) string { return strings.Join(strings.Fields(mend(text)), " ") }

// clip returns up to so many characters of a line, and marks a cut.
func clip(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	kept := string(runes[:most])
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)/2 {
		kept = kept[:space]
	}
	return kept + "…"
}

// span is a piece of a paragraph: a link to itself, or text that may start a line.
type span struct {
	Text          string
	Link, NewLine bool
}

// paragraph is some lines between blank ones. Laid says that they are laid out with
// spaces, as code and tables are.
type paragraph struct {
	Spans []span
	Laid  bool
}

var (
	blankLines = regexp.MustCompile(`\n(?:[ \t]*\n)+`)
	layout     = regexp.MustCompile(`(?m)^ {2}|\t|\S {3,}\S`)
	webAddress = regexp.MustCompile(`\bhttps?://[^\s\pZ<>"]+`)
)

// maxSpans bounds the markup that a text is given. The rest is one span.
const maxSpans = 5000

func paragraphs(text string) (all []paragraph) {
	text, left := strings.TrimLeft(strings.TrimRightFunc(mend(text), unicode.IsSpace), "\n"), maxSpans
	for text != "" {
		block, rest := text, ""
		if gap := blankLines.FindStringIndex(text); gap != nil {
			block, rest = text[:gap[0]], text[gap[1]:]
		}
		if left -= 1 + strings.Count(block, "\n") + 2*strings.Count(block, "://"); left < 0 {
			return append(all, paragraph{[]span{{Text: text}}, true})
		}
		p := paragraph{Laid: layout.MatchString(block)}
		for i, row := range strings.Split(block, "\n") {
			spans := linked(row)
			spans[0].NewLine = i > 0
			p.Spans = append(p.Spans, spans...)
		}
		all, text = append(all, p), rest
	}
	return all
}

// linked parts a line at its web addresses. A link shows exactly where it leads.
func linked(row string) (spans []span) {
	done := 0
	for _, found := range webAddress.FindAllStringIndex(row, -1) {
		address := strings.TrimRight(row[found[0]:found[1]], `.,;:!?'`)
		if strings.Count(address, ")") > strings.Count(address, "(") {
			address = strings.TrimRight(address, `).,;:!?'`)
		}
		spans = append(spans, span{Text: row[done:found[0]]}, span{Text: address, Link: true})
		done = found[0] + len(address)
	}
	return append(spans, span{Text: row[done:]})
}
