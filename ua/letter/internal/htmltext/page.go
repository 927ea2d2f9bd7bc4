package htmltext

import "bytes"

// MaxQuoteMarks bounds the prefix of a quoted line, and so the growth of a text.
const MaxQuoteMarks = 8

// page lays out text as a browser would, with white space collapsed. Spaces and
// line ends are owed until a word follows, so none pile up around the text.
type page struct {
	out        bytes.Buffer
	verbatim   bool // white space is kept
	quoteDepth int
	started    bool // a word has been written
	owedLines  int
	owedSpace  bool
}

func (p *page) write(text []byte) {
	for len(text) > 0 {
		switch n := bytes.IndexAny(text, " \t\n\f"); {
		case n < 0:
			p.word(text)
			return
		case n > 0:
			p.word(text[:n])
			text = text[n:]
		}
		switch {
		case !p.verbatim:
			p.space()
		case text[0] == '\n':
			p.newLine()
		default:
			p.word(text[:1])
		}
		text = text[1:]
	}
}

func (p *page) word(word []byte) {
	if p.started {
		p.out.WriteString("\n\n"[:p.owedLines])
	}
	if !p.started || p.owedLines > 0 {
		for range min(p.quoteDepth, MaxQuoteMarks) {
			p.out.WriteString("> ")
		}
	} else if p.owedSpace {
		p.out.WriteByte(' ')
	}
	p.out.Write(word)
	p.started, p.owedLines, p.owedSpace = true, 0, false
}

func (p *page) space() { p.owedSpace = true }

// newLine ends the line, or leaves an empty one if it has ended already.
func (p *page) newLine() { p.owedLines = min(p.owedLines+1, 2) }

// separate makes sure of one or two line ends before the next word.
func (p *page) separate(lineEnds int) { p.owedLines = max(p.owedLines, lineEnds) }

// quote enters or leaves a quotation.
func (p *page) quote(enters bool) {
	p.separate(2)
	if enters {
		p.quoteDepth++
	} else if p.quoteDepth > 0 {
		p.quoteDepth--
	}
}

// finish ends the last line.
func (p *page) finish() {
	if p.started {
		p.out.WriteByte('\n')
	}
}
