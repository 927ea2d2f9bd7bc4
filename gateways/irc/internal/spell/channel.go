package spell

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxChannel bounds a channel's name, in bytes.
const MaxChannel = 128

// RFC 2812 section 1.3 keeps the space, the comma and the colon out of a channel's name.
var channels = escaping{mark: '%', most: MaxChannel, plain: func(r rune, _ bool) bool {
	return unicode.IsPrint(r) && r != unicode.ReplacementChar && !strings.ContainsRune(" ,:%", r)
}}

// Channel returns the channel of a target: #ops, or #night%20shift.
func Channel(name string) string { return channels.shorten("#" + channels.escape(name)) }

// IsChannel tells a channel from a nick.
func IsChannel(word string) bool { return strings.HasPrefix(word, "#") }

// ParseChannel returns the name that a channel stands for. It fails for a nick,
// and for a channel that was shortened, which can only be compared by [Key].
func ParseChannel(channel string) (name string, ok bool) {
	name, ok = strings.CutPrefix(channel, "#")
	return channels.unescape(name), ok && name != "" && !channels.shortened(name)
}

// Key is the same for all the ways to write one channel.
func Key(channel string) string {
	if name, ok := ParseChannel(channel); ok {
		channel = Channel(norm.NFC.String(name))
	}
	return cases.Fold().String(channel)
}
