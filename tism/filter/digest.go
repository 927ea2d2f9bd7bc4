package filter

import (
	"encoding/binary"
	"slices"
	"strings"

	"example.org/ums/keys"
)

// A digest is the first bits of a hash of an attribute's name and its folded text.
// It stands for the text in an offer, and is so short that many texts share it.
type digest uint16

const (
	// digestLetters spell a digest, five bits to a letter. Fewer letters than
	// digestWidth stand for all the digests that begin with them.
	digestLetters = "abcdefghijklmnopqrstuvwxyz234567"
	letterBits    = 5
	digestWidth   = 3
	digestCount   = 1 << (letterBits * digestWidth)
)

// allDigests is the part of the line on which sets of digests lie.
var allDigests = set{{Int(0), Int(digestCount)}}

func digestOf(name, folded string) digest {
	sum := keys.Sum("filter digest", []byte(name+"\x00"+folded))
	return digest(binary.BigEndian.Uint16(sum[:]) >> (16 - letterBits*digestWidth))
}

func (d digest) point() Value { return Int(int64(d)) }

// spell returns d's first letters.
func (d digest) spell(width int) string {
	letters := make([]byte, width)
	for i := range letters {
		letters[i] = digestLetters[int(d>>(letterBits*(digestWidth-1-i)))%len(digestLetters)]
	}
	return string(letters)
}

// readDigests returns the digests that begin with any of words.
func readDigests(words []string) (set, bool) {
	var spans []span
	for _, word := range words {
		from, size := int64(0), int64(digestCount)
		for _, letter := range word {
			i := strings.IndexRune(digestLetters, letter)
			if size >>= letterBits; i < 0 || size == 0 {
				return nil, false
			}
			from += int64(i) * size
		}
		spans = append(spans, span{Int(from), Int(from + size)})
	}
	return union(spans...), len(words) > 0
}

// sifted returns the condition that a point is in values and, if it is text,
// has one of digests. It keeps the digests only if they tell some text from other.
func sifted(name string, values, digests set) *condition {
	c := &condition{name: name, values: values}
	switch {
	case len(digests) == 0:
		c.values = values.without(allText)
	case values.hasText() && !slices.Equal(digests, allDigests):
		c.digests = digests
	}
	return c
}

// allowed returns the digests that text may have under c.
func (c *condition) allowed() set {
	if c.digests == nil {
		return allDigests
	}
	return c.digests
}

// admits reports whether c allows the digest of folded text.
func (c *condition) admits(text string) bool {
	return c.digests == nil || c.digests.has(digestOf(c.name, text).point())
}

// sparse reports whether c's digests rule out at least half of all text.
func (c *condition) sparse() bool {
	var count int64
	for _, part := range c.allowed() {
		count += part.to.bits - part.from.bits
	}
	return count <= digestCount/2
}
