package letter

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

// The pieces of a From field on which all readers agree.
const (
	plainLocal   = `(?:[^\pC\pZ"()<>\[\]:;@\\,]+|"[^\pC"()<>:;@\\,]+")`
	plainLabel   = `[\pL\pM\pN_-]+`
	plainAddress = plainLocal + `@(?:` + plainLabel + `(?:\.` + plainLabel + `)*|\[[\w:.]+\])`
	plainName    = `(?:"(?:[^"\\]|\\.)*"|[^"()<>:;\\])*`
)

var (
	// senderPattern matches a name and an address, or an address alone.
	senderPattern = regexp.MustCompile(`^[ \t]*(?:(` + plainName + `)<[ \t]*(` + plainAddress + `)[ \t]*>|(` + plainAddress + `))[ \t]*$`)
	// quotedPattern matches a quoted string (RFC 5322 section 3.2.4).
	quotedPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// bracketedAddress is what a careless reader looks for, wherever it stands.
	bracketedAddress = regexp.MustCompile(`<\s*([^<>]*@[^<>]*?)\s*>`)
	// fromPattern matches a line that some reader may take for a From field.
	fromPattern = regexp.MustCompile(`(?i)(^|[\r\n])\W*from\W*:`)
)

// Sender returns the one mailbox of the one From field. It reports false if
// there is none with a domain, or if any reader could find another, so that
// what is signed or checked is what people are shown.
func (b *Block) Sender() (Mailbox, bool) {
	from := b.named("from")
	if len(from) != 1 || len(from[0].lines) > smallBuffer || from[0].lines[len("from")] != ':' || b.mayHideFrom() {
		return Mailbox{}, false
	}
	value := from[0].value()
	address, ok := soleAddress(value)
	list := b.Mailboxes("from")
	if !ok || len(list) != 1 || list[0].Address != address || misleads(syntax.DecodeWords(value), address) {
		return Mailbox{}, false
	}
	return list[0], true
}

// mayHideFrom reports whether a reader that ends lines or the header elsewhere
// could see other From fields.
func (b *Block) mayHideFrom() bool {
	header := b.Bytes()
	for line := range bytes.Lines(header) {
		if bytes.ContainsAny(transcode.TrimLineEnd(line), "\r\x00") {
			return true
		}
	}
	return len(header)+len(b.stray) > maxBlock && !b.Complete() || fromPattern.Match(b.stray)
}

// soleAddress reads a mailbox by RFC 5322 section 3.4, without routes or
// comments inside the address. It lets a name go without the quotes that its
// commas and dots need, unless the name looks like another address.
func soleAddress(value string) (address string, ok bool) {
	var bare strings.Builder
	// Whatever is left open swallows the last space.
	for rest := value + " "; rest != ""; {
		piece, after := rest[:1], rest[1:]
		switch piece {
		case `"`:
			_, after = syntax.CutQuoted(rest)
			piece = rest[:len(rest)-len(after)]
		case "(":
			if _, after = syntax.CutComment(rest); after == "" {
				return "", false
			}
			piece = " "
		}
		bare.WriteString(piece)
		rest = after
	}
	m := senderPattern.FindStringSubmatch(bare.String())
	if m == nil {
		return "", false
	}
	address = m[2] + m[3]
	name := strings.TrimSpace(quotedPattern.ReplaceAllString(m[1], ""))
	return address, utf8.ValidString(address) && !strings.Contains(address, "=?") &&
		(!strings.Contains(name, "@") || strings.EqualFold(name, address))
}

// misleads reports whether a field, once decoded, has another address in angle
// brackets, or a character at which a reader may cut it short or turn it round.
func misleads(decoded, address string) bool {
	for _, m := range bracketedAddress.FindAllStringSubmatch(decoded, -1) {
		if !strings.EqualFold(m[1], address) {
			return true
		}
	}
	const rightToLeftOverride = '\u202e'
	return strings.ContainsFunc(decoded, func(r rune) bool {
		return r < ' ' && r != '\t' || r == rightToLeftOverride || unicode.In(r, unicode.Zl, unicode.Zp)
	})
}
