package spell

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/keys"
)

// escaping writes each byte of a character that is not plain as a mark and two
// hexadecimal digits. The mark is never plain.
type escaping struct {
	mark  byte
	plain func(r rune, first bool) bool
	// most is the length past which a word is shortened.
	most int
}

func (e escaping) escape(text string) string {
	var out []byte
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if e.plain(r, i == 0) {
			out = append(out, text[i:i+size]...)
		} else {
			for _, b := range []byte(text[i : i+size]) {
				out = hex.AppendEncode(append(out, e.mark), []byte{b})
			}
		}
		i += size
	}
	return string(out)
}

// unescape lets a mark with no digits after it stand for itself, as people type it.
func (e escaping) unescape(word string) string {
	var out []byte
	for i := 0; i < len(word); i++ {
		if word[i] == e.mark && i+2 < len(word) {
			if decoded, err := hex.AppendDecode(out, []byte(word[i+1:i+3])); err == nil {
				out, i = decoded, i+2
				continue
			}
		}
		out = append(out, word[i])
	}
	return string(out)
}

// cut is where a word was shortened. No escaped text has it.
func (e escaping) cut() string { return string(e.mark) + "_" }

// shorten replaces the end of a long word by 130 bits of its hash.
func (e escaping) shorten(word string) string {
	const hashed = 26
	if len(word) <= e.most {
		return word
	}
	return ircmsg.TruncateUTF8Safe(word, e.most-len(e.cut())-hashed) + e.cut() + keys.Sum("irc-name", []byte(word)).String()[:hashed]
}

func (e escaping) shortened(word string) bool { return strings.Contains(word, e.cut()) }
