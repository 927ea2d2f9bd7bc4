// Package fold gives people's text the form in which searches compare it.
package fold

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Chunk is how much text is folded at a time.
const Chunk = 32 << 10

// Folder turns text into the form in which it is compared: case folded, in NFKC,
// without invisible characters, and with one space for each run of white space.
// Between characters of scripts that use no spaces there is none, since a line
// may be wrapped anywhere in those.
type Folder struct {
	// Buffer is what Stream reads into. If it is nil, Stream makes one of a [Chunk].
	Buffer []byte

	out       []byte
	owedSpace bool
	unspaced  bool // the last character was of such a script
}

// Text returns the folded form of a short text.
func Text(text string) string {
	var f Folder
	return string(f.chunk([]byte(text), true))
}

// Query also drops a space at either end that the text might have lost.
func Query(text string) string {
	text = Text(text)
	if first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text, " ")); IsUnspaced(first) {
		text = strings.TrimPrefix(text, " ")
	}
	if last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(text, " ")); IsUnspaced(last) {
		text = strings.TrimSuffix(text, " ")
	}
	return text
}

// Stream hands the folded form of r to take, in pieces of whole characters that
// last only for the call.
func (f *Folder) Stream(r io.Reader, take func([]byte) error) error {
	if f.Buffer == nil {
		f.Buffer = make([]byte, Chunk)
	}
	f.owedSpace, f.unspaced = false, false
	for held := 0; ; {
		n, err := io.ReadFull(r, f.Buffer[held:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return take(f.chunk(f.Buffer[:held+n], true))
		}
		if err != nil {
			return err
		}
		cut := lastCut(f.Buffer)
		if err := take(f.chunk(f.Buffer[:cut], false)); err != nil {
			return err
		}
		held = copy(f.Buffer, f.Buffer[cut:])
	}
}

// lastCut returns a place near the end of text where a character starts that
// combines with none before it, or failing that any character.
func lastCut(text []byte) int {
	last := len(text) - utf8.UTFMax
	for i := last; i > len(text)/2; i-- {
		r, _ := utf8.DecodeRune(text[i:])
		if utf8.RuneStart(text[i]) && !isInvisible(r) && norm.NFKC.Properties(norm.NFKD.Append(nil, []byte(string(r))...)).BoundaryBefore() {
			return i
		}
	}
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(text[last]) {
			last--
		}
	}
	return last
}

func (f *Folder) chunk(text []byte, atEnd bool) []byte {
	if !isASCII(text) {
		text = norm.NFKC.Bytes(withoutCase(norm.NFKD.Bytes(text)))
	}
	out := f.out[:0]
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text)
		}
		text = text[size:]
		if r <= ' ' || r >= utf8.RuneSelf && unicode.IsSpace(r) {
			f.owedSpace = true
			continue
		}
		unspaced := IsUnspaced(r)
		if f.owedSpace && (!unspaced || !f.unspaced) {
			out = append(out, ' ')
		}
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		out = utf8.AppendRune(out, r)
		f.owedSpace, f.unspaced = false, unspaced
	}
	if atEnd && f.owedSpace {
		out = append(out, ' ')
	}
	f.out = out
	return out
}

func isASCII(text []byte) bool {
	for _, b := range text {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// withoutCase folds decomposed text. Turkish pairs I with ı and İ with i, so all
// four become one.
func withoutCase(text []byte) []byte {
	text = bytes.Map(func(r rune) rune {
		switch {
		case isInvisible(r):
			return -1
		case r == 'ı':
			return 'i'
		}
		return unicode.ToLower(r) // cases.Fold swaps the two cases of Cherokee
	}, cases.Fold().Bytes(text))
	return bytes.ReplaceAll(text, []byte("i\u0307"), []byte("i"))
}

// isInvisible is true of soft hyphens, joiners, direction marks and their like.
func isInvisible(r rune) bool {
	return r >= '\u00ad' && (r == '\u034f' || unicode.In(r, unicode.Cf, unicode.Variation_Selector))
}

// IsUnspaced is true of Chinese, Japanese and their punctuation, and of the
// scripts of mainland South-East Asia.
func IsUnspaced(r rune) bool {
	return r >= '\u0e00' && ('\u3000' <= r && r <= '\u30ff' || unicode.In(r, unicode.Han, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
