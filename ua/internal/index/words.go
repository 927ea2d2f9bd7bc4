package index

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	"example.org/ums/internal/fold"
	"example.org/ums/ua/letter"
)

// Found has those of some words or phrases that were found.
type Found map[string]bool

// All reports whether each of some was.
func (f Found) All(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !f[word] })
}

// Blank reports whether a search for a word would find every message.
func Blank(word string) bool { return strings.TrimSpace(fold.Query(word)) == "" }

// hunt looks for many words at once, each for itself.
type hunt struct {
	found Found
	// missing has the folded form of the others.
	missing map[string][]byte
	overlap int
}

func newHunt(words []string) *hunt {
	h := &hunt{found: Found{}, missing: map[string][]byte{}}
	for _, word := range words {
		h.missing[word] = []byte(fold.Query(word))
		h.overlap = max(h.overlap, len(h.missing[word])-1)
	}
	return h
}

// look fails with errEnough once all are found.
func (h *hunt) look(folded []byte) error {
	maps.DeleteFunc(h.missing, func(word string, sought []byte) bool {
		h.found[word] = bytes.Contains(folded, sought)
		return h.found[word]
	})
	if len(h.missing) == 0 {
		return errEnough
	}
	return nil
}

// InTexts finds the words that are within any one of some texts.
func InTexts(words []string, texts ...string) Found {
	h := newHunt(words)
	for i := 0; i < len(texts) && len(h.missing) > 0; i++ {
		_ = h.look([]byte(fold.Text(texts[i]))) // The loop knows when it has enough.
	}
	return h.found
}

// InMail finds the words by which a search [InGist] would find a message, in one reading.
func InMail(words []string, mail io.Reader) (Found, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	h := newHunt(words)
	err := letter.Search(mail, letter.Searcher{
		Header: func(header []letter.SearchedField) (err error) {
			for _, field := range header {
				if name, value, _ := strings.Cut(fieldLine(field), ": "); err == nil && slices.Contains(gistFields, name) {
					err = h.look([]byte(value))
				}
			}
			return err
		},
		Text: func(text io.Reader) error {
			s.buffer = s.buffer[:0]
			return s.folder.Stream(text, func(folded []byte) error {
				s.buffer = append(append(s.buffer[:0], s.buffer[max(len(s.buffer)-h.overlap, 0):]...), folded...)
				return h.look(s.buffer)
			})
		},
	})
	return h.found, unlessEnough(err)
}
