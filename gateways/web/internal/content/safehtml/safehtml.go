// Package safehtml makes of a stranger's HTML a document that runs nothing, submits
// nothing and fetches only the pictures that its caller allows.
//
// It is one of three defences, each meant to do alone: the document must also be served
// with a content security policy, and shown in a sandbox.
//
// One pass over the tokens bounds the markup and rewrites its addresses and styles.
// What that gives goes through an allow-list, which has the last word.
package safehtml

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// MaxSize bounds the source that is read.
const MaxSize = 2 << 20

// maxTags bounds the elements that a browser is given.
const maxTags = 50_000

// Pictures says which a document may show.
type Pictures struct {
	// Enclosed returns the path of the part with a Content-ID, or "".
	Enclosed func(contentID string) string
	// Remote lets in those of other sites. Own is the host of this site, whose never are.
	Remote bool
	Own    string
}

// Document is what is left of some HTML.
type Document struct {
	// Style is for a style element, and Body follows the head.
	Style, Body string
	// Remote says that it names pictures on other sites, whether or not they were let in.
	Remote bool
	// Designed says that it has colours or pictures, which may need a white page.
	Designed bool
	// Cut says that the source was too long.
	Cut bool
}

// Clean reads HTML in UTF-8. It fails only if the source does.
func Clean(source io.Reader, pictures Pictures) (Document, error) {
	limited := &io.LimitedReader{R: source, N: MaxSize + 1}
	c := cleaner{pictures: pictures, tokens: html.NewTokenizer(limited)}
	for c.tags < maxTags && c.tokens.Next() != html.ErrorToken {
		c.take(c.tokens.Token())
	}
	if err := c.tokens.Err(); err != nil && err != io.EOF { //nolint:errorlint // Only io.EOF itself is the end.
		return Document{}, err
	}
	c.Style, c.Body, c.Cut = c.style.String(), policy().Sanitize(c.body.String()), limited.N == 0 || c.tags >= maxTags
	return c.Document, nil
}

type cleaner struct {
	Document
	pictures    Pictures
	tokens      *html.Tokenizer
	style, body strings.Builder
	open        nesting
	tags, rules int
}

// unshown are the elements whose content is one token, and no text to read.
var unshown = []string{"script", "title", "iframe", "noembed", "noframes", "textarea"}

func (c *cleaner) take(t html.Token) {
	switch t.Type {
	case html.TextToken:
		c.body.WriteString(t.String())
	case html.StartTagToken, html.SelfClosingTagToken:
		c.start(t)
	case html.EndTagToken:
		if c.open.close(t.Data, &c.body) {
			c.tags++ // A browser makes an element of a stray </p>.
			c.body.WriteString(t.String())
		}
	default:
	}
}

func (c *cleaner) start(t html.Token) {
	if t.Data == "style" || slices.Contains(unshown, t.Data) {
		if t.Type == html.SelfClosingTagToken {
			c.tokens.NextIsNotRawText() // XHTML's <title/> would swallow all the rest.
		} else if c.tokens.Next() == html.TextToken && t.Data == "style" {
			c.sheet(string(c.tokens.Text()), attribute(t, "media"))
		}
		return
	}
	c.tokens.NextIsNotRawText()
	if !c.open.enter(t.Data, &c.body) {
		return
	}
	c.tags++
	t.Type, t.Attr = html.StartTagToken, c.attributes(t)
	c.body.WriteString(t.String())
}

func attribute(t html.Token, name string) string {
	if at := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		return t.Attr[at].Val
	}
	return ""
}

// attributes rewrites those that have an address or a style, and leaves the rest to the policy.
func (c *cleaner) attributes(t html.Token) (kept []html.Attribute) {
	add := func(name, value string) {
		if value != "" {
			kept = append(kept, html.Attribute{Key: name, Val: value})
		}
	}
	for _, a := range t.Attr {
		switch a.Key {
		case "src", "href", "target", "rel":
		case "style":
			add(a.Key, c.declarations(withoutComments(a.Val)))
		case "background":
			add(a.Key, c.picture(a.Val))
		case "color", "bgcolor", "text", "link":
			c.Designed = true
			fallthrough
		default:
			kept = append(kept, a)
		}
	}
	switch t.Data {
	case "img":
		source := attribute(t, "src")
		if source == "" {
			source, _, _ = strings.Cut(strings.TrimSpace(attribute(t, "srcset")), " ")
		}
		add("src", c.picture(source))
	case "a":
		if to := link(attribute(t, "href")); to != "" {
			add("href", to)
			add("target", linkTarget)
			add("rel", linkRelation)
		}
	}
	return kept
}
