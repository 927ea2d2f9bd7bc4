// Package cells puts text on a terminal's grid: styles, widths, cutting and wrapping.
//
// Text enters a [Line] only through [Style.Text], which makes it harmless. So the
// only escape codes in what [Line.String] returns are those of its styles.
package cells

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"example.org/ums/cmd/internal/cli"
)

// Style is a set of attributes, with one colour at most. The colours are the
// terminal's own, which suit its background, and never carry a meaning alone.
type Style uint8

// The attributes and colours.
const (
	Bold Style = 1 << iota
	Faint
	Reverse
	Red
	Green
	Magenta
	Cyan

	Plain Style = 0
)

// codes has the parameter of Select Graphic Rendition for each bit of a style.
var codes = [...]string{"1", "2", "7", "31", "32", "35", "36"}

type span struct {
	text  string
	style Style
}

// Line is styled text without a line break.
type Line []span

// Text returns anyone's text as a line.
func (s Style) Text(text string) Line {
	if text == "" {
		return nil
	}
	return Line{{cli.Line(text), s}}
}

// Textf is Text with a format.
func (s Style) Textf(format string, args ...any) Line { return s.Text(fmt.Sprintf(format, args...)) }

// Paragraphs returns a line for each of a text's.
func (s Style) Paragraphs(text string) (lines []Line) {
	for paragraph := range strings.Lines(text) {
		lines = append(lines, s.Text(strings.ReplaceAll(strings.TrimRight(paragraph, "\r\n"), "\t", "    ")))
	}
	return lines
}

// Space returns so many blank cells.
func Space(width int) Line { return Plain.Text(strings.Repeat(" ", max(width, 0))) }

// Join puts lines end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Separated is Join with something between the parts that are not empty.
func Separated(separator Line, parts ...Line) (line Line) {
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, separator...)
		}
		line = append(line, part...)
	}
	return line
}

// Highlighted returns the line as one bar, in reverse video.
func (l Line) Highlighted() Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].style = l[i].style&Bold | Reverse
	}
	return l
}

// Text returns the line without its styles.
func (l Line) Text() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// String returns the line as the terminal takes it.
func (l Line) String() string {
	var out strings.Builder
	for _, s := range l {
		var style ansi.Style
		for bit, code := range codes {
			if s.style&(1<<bit) != 0 {
				style = append(style, code)
			}
		}
		out.WriteString(style.Styled(s.text))
	}
	return out.String()
}

// split parts a line after so many bytes of its text.
func (l Line) split(at int) (head, tail Line) {
	for i, s := range l {
		if at < len(s.text) {
			return Join(l[:i], Line{{s.text[:at], s.style}}), Join(Line{{s.text[at:], s.style}}, l[i+1:])
		}
		at -= len(s.text)
	}
	return l, nil
}
