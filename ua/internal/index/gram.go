package index

import (
	"slices"
	"unicode/utf8"
)

// gram is a zone in the top bit, and then three characters of 21 bits each, so
// that grams which start alike sort together. Zeros fill a short one: at the end
// of a text, or where it starts with a character of a large script, of which two
// say enough.
type gram uint64

// zone is the half of a message that a gram is from.
type zone gram

const (
	bodyZone   zone = 0
	headerZone zone = 1 << 63

	runeBits = 21
	runeMask = 1<<runeBits - 1

	// firstWide is where the Chinese, Japanese and Korean scripts begin.
	firstWide = 0x2e80

	// anything stands for the grams of a message that has more than maxGrams.
	anything gram = 0
	maxGrams      = 1 << 18

	// maxProbes bounds the grams that are looked up for one text.
	maxProbes = 24
)

// window is the last three characters of a text.
type window uint64

func (w window) push(r rune) window { return (w<<runeBits | window(r)) &^ window(headerZone) }

func (w window) first() rune { return rune(w >> (2 * runeBits)) }

func (w window) gram(z zone) gram {
	if w.first() >= firstWide {
		w &^= runeMask
	}
	return gram(z) | gram(w)
}

// gramSet collects the grams of one message.
type gramSet struct {
	grams  map[gram]struct{}
	zone   zone
	window window
}

// write takes the next piece of a folded text.
func (s *gramSet) write(text []byte) {
	for len(text) > 0 && !s.full() {
		r, size := utf8.DecodeRune(text)
		s.push(r)
		text = text[size:]
	}
}

// end ends a text, so that a gram starts at each of its last characters too.
func (s *gramSet) end() {
	s.push(0)
	s.push(0)
	s.window = 0
}

func (s *gramSet) push(r rune) {
	if s.window = s.window.push(r); s.window.first() != 0 {
		s.grams[s.window.gram(s.zone)] = struct{}{}
	}
}

func (s *gramSet) full() bool { return len(s.grams) > maxGrams }

// probe is a range of grams, of which a message that has some text must have one.
type probe struct{ low, high gram }

// probesFor returns the probes for a folded text that is not empty. exact is true
// if the one probe is also enough to show that the text is there.
func probesFor(text string, z zone) (probes []probe, exact bool) {
	runes := []rune(text)
	length := func(i int) int {
		if runes[i] >= firstWide {
			return 2
		}
		return 3
	}
	at := func(i int) probe {
		var low, high window
		for j := range 3 {
			if i+j < len(runes) {
				low, high = low.push(runes[i+j]), high.push(runes[i+j])
			} else {
				low, high = low.push(0), high.push(runeMask)
			}
		}
		return probe{low.gram(z), high.gram(z)}
	}
	if len(runes) <= length(0) {
		return []probe{at(0)}, true
	}
	for i := 0; i < len(runes); i += 1 + len(runes)/maxProbes {
		if p := at(i); i+length(i) <= len(runes) && !slices.Contains(probes, p) {
			probes = append(probes, p)
		}
	}
	return probes, false
}
