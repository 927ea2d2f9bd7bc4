package listing

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/internal/fold"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// Space has a key for each stem.
const Space record.Space = "listings"

// word is a run of folded characters of one class.
type word string

type class uint8

const (
	separator class = iota
	spaced
	// unspaced characters do not show where words begin, so one may begin at any.
	unspaced
)

func classOf(r rune) class {
	switch {
	case unicode.Is(unicode.So, r):
		return unspaced
	case !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return separator
	case fold.IsUnspaced(r):
		return unspaced
	}
	return spaced
}

func split(text string) (words []word) {
	for field := range strings.FieldsSeq(text) {
		for rest := fold.Text(field); rest != ""; {
			first, _ := utf8.DecodeRuneInString(rest)
			kind, end := classOf(first), len(rest)
			if i := strings.IndexFunc(rest, func(r rune) bool { return classOf(r) != kind }); i >= 0 {
				end = i
			}
			if kind != separator {
				words = append(words, word(rest[:end]))
			}
			rest = rest[end:]
		}
	}
	return words
}

// beginnings returns what a sought word may be the start of.
func beginnings(text string) (all []word) {
	for _, w := range split(text) {
		for i, r := range w {
			if all = append(all, w[i:]); classOf(r) == spaced {
				break
			}
		}
	}
	return all
}

// stems returns the starts of a word under which it is listed, the longest last. Each is
// also a stem of every longer word that begins so, unless it is one letter of an alphabet.
func (w word) stems() []string {
	runes := []rune(w)
	switch first := runes[0]; {
	case len(runes) == 1, unicode.In(first, unicode.Han, unicode.Hangul, unicode.So):
		return []string{string(first)}
	case len(runes) < 4, classOf(first) == unspaced:
		return []string{string(runes[:2])}
	}
	return []string{string(runes[:2]), string(runes[:4])}
}

// Keys returns those under which a target is listed, some perhaps twice.
func Keys(t wire.PublicTarget) (all []record.Key) {
	for _, w := range beginnings(t.Name + " " + t.Topic) {
		for _, stem := range w.stems() {
			all = append(all, Space.Key(stem))
		}
	}
	return all
}

// query is what a user seeks.
type query struct {
	words []word
	// domain, if set, is the only one wanted.
	domain keys.Domain
}

func parseQuery(text string) (q query, _ error) {
	if len(text) > wire.MaxSought {
		return q, wire.TooLarge.Errorf("the words to find may have %d bytes", wire.MaxSought)
	}
	for field := range strings.FieldsSeq(text) {
		if name, at, ok := strings.Cut(field, "@"); ok {
			if domain, err := keys.ParseDomain(at); err == nil {
				field, q.domain = name, domain
			}
		}
		q.words = append(q.words, split(field)...)
	}
	if len(q.words) == 0 {
		return q, wire.Invalid.Errorf("give a word of the target's name or topic")
	}
	return q, nil
}

// key returns the one key that has every match: that of the longest word, which is likely
// the rarest. A word that names a kind need not be in a match's text, and so comes last.
func (q query) key() record.Key {
	worth := func(w word) int {
		if _, isKind := target.Kind(w).Preset(); isKind {
			return 0
		}
		return len(w)
	}
	stems := slices.MaxFunc(q.words, func(a, b word) int { return cmp.Compare(worth(a), worth(b)) }).stems()
	return Space.Key(stems[len(stems)-1])
}

// fit is how well a target answers a query. A greater one is better.
type fit uint8

const (
	noFit fit = iota
	inTopic
	inName
	wholeName
)

func (q query) fit(t wire.PublicTarget) fit {
	if q.domain != "" && q.domain != t.Domain {
		return noFit
	} else if slices.Equal(q.words, split(t.Name)) {
		return wholeName
	}
	name, topic, result := beginnings(t.Name), beginnings(t.Topic), inName
	for _, sought := range q.words {
		switch starts := func(w word) bool { return strings.HasPrefix(string(w), string(sought)) }; {
		case slices.ContainsFunc(name, starts), sought == word(t.Kind):
		case slices.ContainsFunc(topic, starts):
			result = inTopic
		default:
			return noFit
		}
	}
	return result
}
