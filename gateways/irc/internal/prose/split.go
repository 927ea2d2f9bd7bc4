package prose

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Piece is as much of a text as one IRC line holds.
type Piece struct {
	Text string
	// Continues says that no line break comes before it.
	Continues bool
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n")

// Fits reports whether text is one piece as it stands.
func Fits(text string, width int) bool { return text != "" && len(text) <= width && printable(text) }

// Split cleans text and yields it in pieces of at most width bytes, which must be
// room for a character. An empty line is an empty piece. A long one is cut after a
// space if there is one, so that its pieces put together are the line again.
func Split(text string, width int) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for line := range strings.SplitSeq(lineBreaks.Replace(text), "\n") {
			line = Clean(line)
			for continues := false; !continues || line != ""; continues = true {
				end := boundary(line, width)
				if !yield(Piece{line[:end], continues}) {
					return
				}
				line = line[end:]
			}
		}
	}
}

// boundary returns the length of a line's first piece.
func boundary(line string, width int) int {
	if len(line) <= width {
		return len(line)
	}
	if space := strings.LastIndexByte(line[:width], ' '); space > 0 {
		return space + 1
	}
	for !utf8.RuneStart(line[width]) {
		width--
	}
	for end := width; end > width/2; {
		before, size := utf8.DecodeLastRuneInString(line[:end])
		if after, _ := utf8.DecodeRuneInString(line[end:]); !joined(before, after) {
			return end
		}
		end -= size
	}
	return width
}

// joined reports whether two characters are drawn as one, as a letter and its
// accent are, or the parts of an emoji.
func joined(before, after rune) bool {
	const joiner, lightestSkin, darkestSkin = '\u200d', '\U0001f3fb', '\U0001f3ff'
	return before == joiner || after == joiner || unicode.IsMark(after) || lightestSkin <= after && after <= darkestSkin
}

// Trim takes the line breaks off both ends of a text.
func Trim(text string) string { return strings.TrimFunc(text, breaksLine) }
