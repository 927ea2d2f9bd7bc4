package htmltext

import (
	"html"
	"io"
	"strings"
	"testing"
	"unicode"

	"example.org/ums/internal/check"
)

// Any document can be read, and escaped text loses none of its letters.
func FuzzPlain(f *testing.F) {
	for _, seed := range []string{`<p>a<br><a href="b">c</a><pre> d`, "<style>a</style><!--b", "<table><li>&amp;&#0;<img alt=x>"} {
		f.Add(seed)
	}
	letters := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }), "")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, convert := range []func(io.Reader) io.Reader{Plain, LinksLast} {
			check.Must(io.ReadAll(convert(strings.NewReader(text))))(t)
			shown := check.Must(io.ReadAll(convert(strings.NewReader("<p>" + html.EscapeString(text)))))(t)
			check.Equal(t, "the letters", letters(string(shown)), letters(text))
		}
	})
}
