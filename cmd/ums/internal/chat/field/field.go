// Package field edits text in a terminal. It moves and deletes by whole
// characters, accents and joined emoji included, and keeps what it is given as it
// is, tabs too, whatever it has to show in its place.
package field

import (
	"errors"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
)

// MaxBytes bounds the text of a field.
const MaxBytes = 256 << 10

// ErrFull refuses text that would take a field past [MaxBytes].
var ErrFull = errors.New("that is over 256 KiB of text; attach it as a file")

// Field is a text with a cursor. The zero one is empty, and takes one line.
type Field struct {
	// Multiline lets it take line breaks, which otherwise become spaces.
	Multiline bool

	before, after string // the cursor
	// ruler and width are those that it was last drawn with.
	ruler cells.Ruler
	width int
}

// Text returns all of the text.
func (f *Field) Text() string { return f.before + f.after }

// Blank reports whether there is nothing but white space.
func (f *Field) Blank() bool { return strings.TrimSpace(f.Text()) == "" }

// Set replaces the text, and puts the cursor at its end.
func (f *Field) Set(text string) { f.before, f.after = text, "" }

// Rewind puts the cursor at the start.
func (f *Field) Rewind() { f.moveTo(0) }

// Insert adds text at the cursor, all of it or none.
func (f *Field) Insert(text string) error {
	if len(f.before)+len(f.after)+len(text) > MaxBytes {
		return ErrFull
	}
	end := " "
	if f.Multiline {
		end = "\n"
	}
	f.before += strings.NewReplacer("\r\n", end, "\r", end, "\n", end).Replace(strings.ToValidUTF8(text, "\ufffd"))
	return nil
}

// Press applies a key. Those that edit are readline's.
func (f *Field) Press(key tea.KeyPressMsg) error {
	at := len(f.before)
	lineStart := strings.LastIndexByte(f.before, '\n') + 1
	restOfLine, _, _ := strings.Cut(f.after, "\n")
	switch key.String() {
	case "left", "ctrl+b":
		f.moveTo(at - f.previous())
	case "right":
		f.moveTo(at + f.next())
	case "alt+left", "ctrl+left", "alt+b":
		f.moveTo(f.wordStart())
	case "alt+right", "ctrl+right", "alt+f":
		f.moveTo(at + len(f.after) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(f.after, unicode.IsSpace), inWord)))
	case "home", "ctrl+a":
		f.moveTo(lineStart)
	case "end", "ctrl+e":
		f.moveTo(at + len(restOfLine))
	case "backspace", "shift+backspace", "ctrl+h":
		f.before = f.before[:at-f.previous()]
	case "delete", "ctrl+d":
		f.after = f.after[f.next():]
	case "ctrl+w", "alt+backspace":
		f.before = f.before[:f.wordStart()]
	case "ctrl+u":
		f.before = f.before[:min(lineStart, at-f.previous())]
	case "ctrl+k":
		f.after = f.after[max(len(restOfLine), f.next()):]
	default:
		return f.Insert(key.Text)
	}
	return nil
}

func (f *Field) moveTo(at int) {
	text := f.Text()
	f.before, f.after = text[:at], text[at:]
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (f *Field) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(f.before, unicode.IsSpace), inWord))
}

// previous returns the bytes of the character before the cursor.
func (f *Field) previous() (size int) {
	for cluster := range f.ruler.Clusters(f.before[max(strings.LastIndexAny(f.before, " \n"), 0):]) {
		size = len(cluster)
	}
	return size
}

// next returns the bytes of the character after the cursor.
func (f *Field) next() int {
	for cluster := range f.ruler.Clusters(f.after) {
		return len(cluster)
	}
	return 0
}
