package address

import (
	"io"
	"mime"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/keys"
)

// No mail can be routed to these domains (RFC 6761 section 6.4).
const (
	// Reserved has the identifiers of plain texts, and the names of the user's targets.
	Reserved = keys.ReservedDomain
	// ReplyDomain has the addresses that stand for a target among all its members.
	ReplyDomain = "reply." + Reserved
	// HookDomain has the addresses that the posts of webhooks are from.
	HookDomain = "webhook.invalid"
	// WatchDomain has the addresses that alerts are from.
	WatchDomain = "watch.invalid"
	// NoteDomain has the addresses that stand for the anonymous senders of questions and answers.
	NoteDomain = "ask.invalid"
)

// IsReserved reports whether an address or identifier is at or under [Reserved].
func IsReserved(address string) bool {
	domain := strings.ToLower(strings.TrimSuffix(address[strings.LastIndexByte(address, '@')+1:], "."))
	return keys.Domain(domain).Reserved()
}

var unfitForAddress = regexp.MustCompile(`[^\pL\pM\pN_]+`)

// LocalPart returns a target's name as it is easily typed before an @: folded, and
// with a hyphen between words.
func LocalPart(name string) string {
	return strings.Trim(unfitForAddress.ReplaceAllString(cases.Fold().String(name), "-"), "-")
}

var (
	comment = regexp.MustCompile(`(?s)\(([^()\\]|\\.)*\)`)
	anyText = mime.WordDecoder{CharsetReader: func(_ string, text io.Reader) (io.Reader, error) { return text, nil }}
)

// MentionsReserved reports whether some reader could find an address at [Reserved] in the
// value of a field, behind comments, folds, encodings or compatible characters.
func MentionsReserved(value string) bool {
	const maxNesting = 8
	if decoded, err := anyText.DecodeHeader(value); err == nil {
		value = decoded
	}
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	value = strings.ToLower(norm.NFKC.String(value))
	for range maxNesting {
		if strings.Contains(strings.Map(skeleton, value), "."+Reserved) {
			return true
		}
		if !strings.Contains(value, "(") || !comment.MatchString(value) {
			return false
		}
		value = comment.ReplaceAllString(value, "")
	}
	return true
}

// skeleton keeps letters, and has a dot for whatever may stand before a label (RFC 3490
// section 3.1).
func skeleton(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z':
		return r
	case r == '@' || r == '.' || r == '。':
		return '.'
	}
	return -1
}
