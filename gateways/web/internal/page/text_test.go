package page

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

func TestProse(t *testing.T) {
	anchor := func(to string) string {
		return `<a href="` + to + `" target="_blank" rel="noopener noreferrer" dir="ltr">` + to + `</a>`
	}
	for text, want := range map[string]string{
		"<b>&amp;</b>\n\n":                   "&lt;b&gt;&amp;amp;&lt;/b&gt;",
		"a\n> b\n>> c\nd":                    "a\n<blockquote>b\n&gt; c\n</blockquote>d",
		"(see https://a.example/x?a=1&b=2).": "(see " + anchor("https://a.example/x?a=1&amp;b=2") + ").",
		"https://a.example/Go_(game), too":   anchor("https://a.example/Go_(game)") + ", too",
		`http://a.example/"onclick="x`:       anchor("http://a.example/") + "&#34;onclick=&#34;x",
		"https://a.example\u202emoc.knab":    anchor("https://a.example") + "\u202emoc.knab",
		"javascript:alert(1)":                "javascript:alert(1)",
	} {
		check.Equal(t, text, string(Prose(text)), want)
	}
}

func TestShownTextHasNoKeyAndNoCommand(t *testing.T) {
	const key = "ums-invite-abcdefghijklmnopqrstuvwxyz234567"
	for text, want := range map[string]string{
		"Bob invites you.\nAccept with `ums accept` and this message's id, or this link:\n\n" + key + "\n": "Bob invites you.",
		"Bob wrote.\nTo read it: ums read abcdefghijkl\n\n> Hello":                                         "Bob wrote.\n\n> Hello",
		"Try " + key + "\n> abcdefghijklmnopqrstuvwxyz234567\nsoon":                                        "Try ums-invite-…\nsoon",
	} {
		check.Equal(t, text, Shown(text), want)
	}
}

func FuzzProse(f *testing.F) {
	f.Add("> <i>\nhttp://a.example/'><script>\n>")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		for tokens := html.NewTokenizer(strings.NewReader(string(Prose(text)))); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			link := token.Data == "a" && (len(token.Attr) == 0 || len(token.Attr) == 4 && strings.EqualFold(token.Attr[0].Val[:4], "http"))
			if token.Type != html.TextToken && !link && !slices.Contains([]string{"<blockquote>", "</blockquote>"}, token.String()) {
				t.Fatalf("%q gives %s", text, token)
			}
		}
	})
}

func TestAnErrorIsExplainedToSomeoneWithNoTerminal(t *testing.T) {
	for want, err := range map[string]error{
		`You have no folder "x".`:           wire.NotFound.Errorf("you have no folder %q; `ums folders` lists yours", "x"),
		"bob@b.example is full; try later.": errors.New("bob@b.example is full; try later"),
		"Something failed on the server. Try again; if it goes on, its log says why.": &fs.PathError{Op: "open", Path: "/srv/ums", Err: fs.ErrPermission},
	} {
		check.Equal(t, "the sentence", Explain(err), want)
	}
}
