package prose

import (
	"strings"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircfmt"
	"golang.org/x/text/encoding/charmap"

	"example.org/ums/keys"
)

// ctcp is the marker around a request from one client to another.
const ctcp = "\x01"

// ActionRoom is how many bytes [AsAction] adds.
const ActionRoom = len(ctcp + "ACTION " + ctcp)

// Decode reads each byte that is not UTF-8 as Windows-1252, and reports whether
// there was any.
func Decode(line []byte) (text string, guessed bool) {
	if utf8.Valid(line) {
		return string(line), false
	}
	var out strings.Builder
	for len(line) > 0 {
		r, size := utf8.DecodeRune(line)
		if r == utf8.RuneError && size == 1 {
			if r = charmap.Windows1252.DecodeByte(line[0]); r == utf8.RuneError {
				r = rune(line[0])
			}
		}
		out.WriteRune(r)
		line = line[size:]
	}
	return out.String(), true
}

// Typed returns what an author's PRIVMSG says, as every other client can show it:
// with no colour codes, and an action as "* alice waves". It fails for any other CTCP.
func Typed(text string, author keys.Name) (_ string, ok bool) {
	if printable(text) {
		return text, true
	}
	if request, is := strings.CutPrefix(text, ctcp); is {
		verb, deed, _ := strings.Cut(strings.TrimSuffix(request, ctcp), " ")
		if !strings.EqualFold(verb, "ACTION") {
			return "", false
		}
		text = actionBy(author) + deed
	}
	return ircfmt.Strip(text), true
}

func actionBy(author keys.Name) string { return "* " + string(author) + " " }

// Deed returns "waves" for the line "* alice waves", if alice wrote it.
func Deed(text string, author keys.Name) (deed string, ok bool) {
	if !strings.HasPrefix(text, "* ") || strings.ContainsFunc(text, breaksLine) {
		return "", false
	}
	return strings.CutPrefix(text, actionBy(author))
}

// AsAction wraps a clean deed for a PRIVMSG.
func AsAction(deed string) string { return ctcp + "ACTION " + deed + ctcp }

// Label returns a topic or an away text as it is kept: one line, with no codes.
func Label(text string) string { return strings.Join(strings.Fields(Clean(ircfmt.Strip(text))), " ") }
