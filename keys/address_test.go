package keys_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]keys.Address{
		"alice@a.example":                        "alice@a.example",
		" Alice@A.Example.\r\n":                  "alice@a.example",
		"MAILTO:alice@a.example":                 "alice@a.example",
		"<alice@a.example>":                      "alice@a.example",
		"Alice<mailto:alice@a.example>":          "alice@a.example",
		"Smith, Alice <alice@a.example>":         "alice@a.example",
		`"bob@b.example" <alice@a.example>`:      "alice@a.example",
		"alice@a.example (Alice)":                "alice@a.example",
		"J.O'Neil_2@BÜCHER.example":              "j.o'neil_2@xn--bcher-kva.example",
		"a@xn--bcher-kva.example":                "a@xn--bcher-kva.example",
		strings.Repeat("a", 64) + "@example.org": keys.Name(strings.Repeat("a", 64)).At("example.org"),
	} {
		got, err := keys.ParseAddress(text)
		if err != nil || got != want || got.Check() != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAMistypedAddressIsNamed(t *testing.T) {
	for _, text := range []string{
		"", "alice", "alice@", "@a.example", "a@b@c.example", "al ice@a.example", "a..b@a.example",
		".a@a.example", "-a@a.example", "é@a.example", "../a@a.example", "a*@a.example",
		"a@a..example", "a@-a.example", "a@a_b.example", "a@a.example:25", "a@192.0.2.1", "a@*.example",
		"a@a.example, b@b.example", "A <a@a.example>, B <b@b.example>", "a@a.example, B <b@b.example>",
		strings.Repeat("a", 65) + "@a.example",
	} {
		if got, err := keys.ParseAddress(text); err == nil || !strings.Contains(err.Error(), `"`+text+`"`) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestABareAddressIsReadAsOneInBrackets(t *testing.T) {
	chance, pieces := rand.New(rand.NewPCG(1, 1)), []string{"a", "b", "ab", "7", "-", ".", "_", "'", "xn--", "A", "ums.invalid"}
	word := func() (text string) {
		for range 1 + chance.IntN(4) {
			text += pieces[chance.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		text := word() + "@" + word()
		bare, _ := keys.ParseAddress(text)
		bracketed, _ := keys.ParseAddress("<" + text + ">")
		check.Equal(t, text, bare, bracketed)
	}
}

func TestCheckTakesOneSpellingOfADomain(t *testing.T) {
	label := strings.Repeat("a", 63)
	longest := strings.Repeat(label+".", 3) + label[:61]
	for text, want := range map[string]bool{
		"a.example": true, "localhost": true, label: true, longest: true,
		"xn--a.example": true, // No Unicode table decides what a replica accepts.
		"A.example":     false, "a.example.": false, "a.example\n": false, "bücher.example": false,
		"": false, "10.1": false, label + "a": false, longest + "a": false,
	} {
		check.Equal(t, text, keys.Domain(text).Check() == nil, want)
	}
}

func FuzzAddress(f *testing.F) {
	spell := func(a keys.Address) string { return string(check.Sure(a, a.Check())) }
	ft.FuzzText(f, keys.ParseAddress, spell, false, "Alice <a.b@Bücher.example.>", "mailto:a@xn--bcher-kva.example", "a@אב.example", "<a@b\xfccher.example.>")
}
