package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.org/ums/cmd/internal/cli"
)

// glyphs keep roff from reading text as requests, and from curling what must be typed.
var glyphs = map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '`': `\(ga`, '"': `\(dq`, '~': `\(ti`, '^': `\(ha`}

func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		} else {
			escaped.WriteString(cmp.Or(glyphs[r], string(r)))
		}
	}
	return escaped.String()
}

// roff is a page in the macros of man(7).
type roff struct{ bytes.Buffer }

func (p *roff) request(format string, args ...any) { fmt.Fprintf(p, "."+format+"\n", args...) }

func (p *roff) line(text string) { fmt.Fprintf(p, "\\&%s\n", escape(text)) }

// prose fills paragraphs. A line that is indented, as in a table, stays as it is.
func (p *roff) prose(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		p.request("PP")
		for line := range strings.SplitSeq(paragraph, "\n") {
			if strings.HasPrefix(line, " ") {
				p.request("nf")
				p.line(line)
				p.request("fi")
			} else {
				p.line(line)
			}
		}
	}
}

func (p *roff) flags(flags []cli.Flag) {
	for _, f := range flags {
		p.request("TP")
		if f.Letter != "" {
			fmt.Fprintf(p, `\fB\-%s\fR, `, f.Letter)
		}
		fmt.Fprintf(p, "\\fB\\-\\-%s\\fR \\fI%s\\fR\n", escape(f.Name), escape(f.Value))
		p.line(f.Usage)
	}
}

func (p *roff) example(text string) {
	p.request("PP")
	p.request("EX")
	for line := range strings.SplitSeq(text, "\n") {
		p.line(line)
	}
	p.request("EE")
}

// manPage returns one page for a program and all its commands.
func (r release) manPage(program cli.Outline, commands []cli.Outline) []byte {
	var p roff
	name := program.Usage
	p.request(`TH %s %d %s "ums %s"`, strings.ToUpper(name), manSections[name], r.date.Format(time.DateOnly), escape(r.version))
	p.request("nr HY 0")
	p.request("nh")
	p.request("ad l")
	p.request("SH NAME")
	fmt.Fprintf(&p, "%s \\- %s\n", name, escape(program.Short))
	p.request("SH SYNOPSIS")
	fmt.Fprintf(&p, "\\fB%s\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...] [\\fIFLAG\\fR...]\n", name)
	p.request("SH DESCRIPTION")
	p.prose(program.Long)
	p.example(program.Example)
	p.request("SH OPTIONS")
	p.flags(program.Flags)
	p.request("SH COMMANDS")
	for _, command := range commands {
		p.request(`SS "%s"`, escape(command.Usage))
		p.prose(command.Long)
		p.flags(command.Flags)
		p.example(command.Example)
	}
	p.request(`SH "SEE ALSO"`)
	for _, other := range slices.Sorted(maps.Keys(manSections)) {
		if other != name {
			p.request("BR %s (%d),", other, manSections[other])
		}
	}
	p.line("and the guides in /usr/share/doc/ums/docs.")
	return p.Bytes()
}
