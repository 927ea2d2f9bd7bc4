package letter

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

type searched struct {
	header []SearchedField
	texts  []string
}

func (s *searched) searcher() Searcher {
	return Searcher{
		Header: func(header []SearchedField) error { s.header = header; return nil },
		Text: func(r io.Reader) error {
			text, err := io.ReadAll(r)
			s.texts = append(s.texts, strings.TrimSpace(string(text)))
			return err
		},
	}
}

func searchIn(t *testing.T, message string) (got searched) {
	t.Helper()
	if err := Search(strings.NewReader(message), got.searcher()); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestSearchSeesEveryField(t *testing.T) {
	got := searchIn(t, "Subject: =?utf-8?q?caf=C3=A9?=\r\n au lait\r\nX-Tag: one\r\nx-tag:\r\n1: \xe9t\xe9\r\n"+
		"To: <ann (work) @ example.org>\r\nCc: Bo <bo@example.org>\r\n\r\nText").header
	want := []SearchedField{
		{"subject", "café au lait"}, {"x-tag", "one"}, {"x-tag", ""}, {"1", "été"},
		{"to", "<ann (work) @ example.org>"}, {"to", "ann@example.org"}, {"cc", "Bo <bo@example.org>"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSearchSeesEveryText(t *testing.T) {
	got := searchIn(t, `Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b

plain
--b
Content-Type: text/html

<style>p{}</style>see <a href="https://example.org/x">th<b>is</b></a> page
--b--
--a
Content-Type: text/csv; name=sums.csv
Content-Transfer-Encoding: base64

MSwy
--a
Content-Type: image/png; name="=?utf-8?q?=C3=A9.png?="

pixels
--a
Content-Type: message/rfc822

Subject: inner

nested
--a--
`).texts
	want := []string{"plain", "see this page\nhttps://example.org/x", "sums.csv", "1,2", "é.png", "subject: inner", "nested"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSearchReadsOnPastALongHeader(t *testing.T) {
	filler := strings.Repeat("X-Filler: "+strings.Repeat("x", 1000)+"\n", 3000)
	got := searchIn(t, filler+"Content-Transfer-Encoding: base64\n\ndGV4dA==")
	if len(got.header) > 1100 || !slices.Equal(got.texts, []string{"text"}) {
		t.Errorf("got %d fields and %q", len(got.header), got.texts)
	}
}

func TestSearchFailsWithItsSource(t *testing.T) {
	broken := errors.New("broken")
	message := sample(t, "09-nested-message.eml")
	for _, cut := range []int{0, 100, len(message) / 2} {
		r := io.MultiReader(strings.NewReader(message[:cut]), iotest.ErrReader(broken))
		if err := Search(r, new(searched).searcher()); !errors.Is(err, broken) {
			t.Errorf("cut at %d: %v", cut, err)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for name := range expectations(f) {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, message string) {
		got := searchIn(t, message)
		for _, field := range got.header {
			got.texts = append(got.texts, field.Name, field.Value)
		}
		if text := strings.Join(got.texts, "\n"); !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
	})
}
