package cli

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// page reads a byte at a time, which splits every longer character.
func page(t *testing.T, text string) string {
	t.Helper()
	shown, err := io.ReadAll(Page(iotest.OneByteReader(strings.NewReader(text))))
	if err != nil {
		t.Fatal(err)
	}
	return string(shown)
}

func TestTextIsShownAndNotObeyed(t *testing.T) {
	for _, c := range []struct{ text, line, page string }{
		{"Grüße, 世界 👩\u200d🔧", "Grüße, 世界 👩\u200d🔧", "Grüße, 世界 👩\u200d🔧"},
		{"a\tb\r\nc", "a b  c", "a\tb\nc"},
		{"\x1b[2J\a", "␛[2J␇", "␛[2J␇"},
		{"\u009b2J \x9b2J \x7f", "\ufffd2J \ufffd2J \ufffd", "\ufffd2J \ufffd2J \ufffd"},
		{"\u202efdp.exe", "\ufffdfdp.exe", "\ufffdfdp.exe"},
	} {
		if got := Line(c.text); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.text, got, c.line)
		}
		if got := page(t, c.text); got != c.page {
			t.Errorf("Page(%q) = %q, want %q", c.text, got, c.page)
		}
	}
}

// FuzzHarmless also requires that escaping does not change what JSON means.
func FuzzHarmless(f *testing.F) {
	f.Add("a\x1b[m\u009b\x9b\u202e\u2028\x7f\"\\\r\n\t")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		escaped := escapeJSON(string(encoded))
		for _, shown := range []string{Line(text), strings.NewReplacer("\n", "", "\t", "").Replace(page(t, text)), escaped} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, commanding) {
				t.Errorf("%q is shown as %q", text, shown)
			}
		}
		var decoded string
		if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Errorf("%q comes back from JSON as %q, %v", text, decoded, err)
		}
	})
}
