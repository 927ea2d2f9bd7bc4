// Package linktext spells the links that people copy and paste: a prefix that
// names the kind, then base32 of the value's CBOR and its CRC-32.
package linktext

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"

	"example.org/ums/internal/codec"
)

// Kind is a kind of link, spelled as its prefix.
type Kind string

// The kinds of link.
const (
	Join    Kind = "ums-join-"
	Peer    Kind = "ums-peer-"
	Invite  Kind = "ums-invite-"
	Cluster Kind = "ums-cluster-"
)

// MaxLength is the longest text that is read as a link.
const MaxLength = 8192

var descriptions = map[Kind]struct{ name, source, use string }{
	Join:    {"a join link", "`umsd user add` or `ums device add`", "`ums join`"},
	Peer:    {"a peer link", "`umsd link`", "`umsd peer add` or `ums recover`"},
	Invite:  {"an invite", "`ums invite`", "`ums accept` or `ums send`"},
	Cluster: {"a cluster link", "`umsd cluster init` or `umsd cluster link`", "`umsd cluster join`"},
}

var anyLink = regexp.MustCompile(`(ums-(?:join|peer|invite|cluster)-)[a-z2-7]+`)

// wrappedLink also takes in the lines that a mail program may have broken one into.
var wrappedLink = regexp.MustCompile(anyLink.String() + `(?:\n[> ]*[a-z2-7]{30,})*`)

// Format returns the link that holds value.
func Format[T any](kind Kind, value T) string {
	data := codec.Encode(value)
	return string(kind) + codec.Text(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// Parse reads a link of the given kind, forgiving what mail programs and
// editors do to one: line breaks, letter case, quotes and brackets. Its errors
// never repeat the link, which may be a secret.
func Parse[T any](kind Kind, text string, value *T) error {
	want := descriptions[kind]
	if len(text) > MaxLength {
		return fmt.Errorf("this is too long to be %s; give the link alone", want.name)
	}
	found, ok := KindOf(text)
	if !ok {
		return fmt.Errorf("this is not %s: one starts with %q and comes from %s", want.name, kind, want.source)
	}
	if found != kind {
		got := descriptions[found]
		return fmt.Errorf("this is %s, which is for %s; here you need %s, from %s", got.name, got.use, want.name, want.source)
	}
	data, whole := unwrap(strings.TrimPrefix(tidy(text), string(kind)))
	if !whole {
		return fmt.Errorf("this is %s that was cut short or mistyped; copy the whole of it again", want.name)
	}
	if err := codec.Decode(data, value); err != nil {
		return fmt.Errorf("this is %s that this version of ums cannot read; try a newer one: %w", want.name, err)
	}
	return nil
}

// unwrap returns the CBOR in what follows a link's prefix, and whether its checksum holds.
func unwrap(text string) (_ []byte, whole bool) {
	data, err := codec.ParseText(text)
	end := len(data) - crc32.Size
	if err != nil || end <= 0 {
		return nil, false
	}
	return data[:end], binary.BigEndian.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end])
}

// Extract returns, for Parse, the link in something pasted that may both wrap it and have
// prose around it. Only its checksum then shows where it ends. If no link is whole, it
// returns the start of the last. It looks at the first [MaxLength] letters.
func Extract(kind Kind, pasted string) (link string, found bool) {
	text := tidy(pasted)
	for _, rest := range strings.Split(text[:min(len(text), MaxLength)], string(kind))[1:] {
		for end := range len(rest) {
			if _, whole := unwrap(rest[:end+1]); whole {
				return string(kind) + rest[:end+1], true
			}
		}
		link, found = string(kind)+rest, true
	}
	return link, found
}

// KindOf tells which kind of link text is meant to be, if any.
func KindOf(text string) (Kind, bool) {
	text = tidy(text)
	for kind := range descriptions {
		if strings.HasPrefix(text, string(kind)) {
			return kind, true
		}
	}
	return "", false
}

// Find returns the first link of the given kind within prose.
func Find(kind Kind, prose string) (string, bool) {
	for _, match := range anyLink.FindAllStringSubmatch(prose, -1) {
		if Kind(match[1]) == kind {
			return match[0], true
		}
	}
	return "", false
}

// Conceal returns prose with each link of the given kind cut short after its prefix.
func Conceal(kind Kind, prose string) string {
	if !strings.Contains(prose, string(kind)) {
		return prose
	}
	return wrappedLink.ReplaceAllStringFunc(prose, func(link string) string {
		if strings.HasPrefix(link, string(kind)) {
			return string(kind) + "…"
		}
		return link
	})
}

func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '>' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
