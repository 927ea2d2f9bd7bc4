package syntax

import (
	"mime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.org/ums/internal/check"
)

// A date that is read, written in the standard form, is read as the same moment.
func FuzzDate(f *testing.F) {
	for _, seed := range []string{"Fri, 1 Jan 2027 10:00:00 +0100 (CET)", "mar. 2 Feb 99 1:2 PM EST", "2027-01-01T23:59:60Z", "01/02/2024 9:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date := ParseDate(text)
		if again := ParseDate(date.Format(time.RFC1123Z)); date.Year() >= 1000 && !again.Equal(date) {
			t.Errorf("%v came back as %v", date, again)
		}
	})
}

// Any field can be read, and any text survives as encoded words.
func FuzzWords(f *testing.F) {
	for _, seed := range []string{"=?utf-8?q?a=C3?= =?UTF-8?b?qQ==?=", "=?x*en?Q?a b?=", strings.Repeat("é", 40), "\xff=?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if decoded := DecodeWords(text); !strings.Contains(text, "=?") {
			check.Equal(t, "text without words", decoded, text)
		}
		if utf8.ValidString(text) && !strings.Contains(text, "\ufeff") {
			check.Equal(t, "the text", DecodeWords(strings.Join(EncodeWords(text), " ")), text)
		}
	})
}

// Any field can be read, and one that package mime has written is read rightly.
func FuzzParams(f *testing.F) {
	for _, seed := range []string{`a/b; name="x\"; y" (c)`, "a; name*0*=utf-8''%C3; name*1*=%A9", "é; ü.pdf", "="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, params := ParseParams(text)
		params.Text("name")
		check.Equal(t, "the value has a parameter", strings.Contains(value, ";"), false)
		if utf8.ValidString(text) && !strings.Contains(text, "=?") && !strings.Contains(text, "\ufeff") {
			_, params = ParseParams(mime.FormatMediaType("attachment", map[string]string{"name": text}))
			check.Equal(t, "the name", params.Text("name"), text)
		}
	})
}
