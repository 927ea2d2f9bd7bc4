// Package htmltext reads HTML as plain text. It works from tokens and builds no
// tree, so neither the size nor the nesting of a document costs memory.
package htmltext

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.org/ums/ua/letter/internal/transcode"
)

const (
	// MaxToken bounds the bytes held of one tag or run of text.
	MaxToken = 256 << 10
	// maxAside bounds the targets of links that wait for the end of the text.
	maxAside = 256 << 10
)

// reader lays out one document as it is read.
type reader struct {
	in     *rewinder
	tokens *html.Tokenizer
	page   page
	hidden bool   // inside an element whose text is not for reading
	link   string // the target of the open link, unless its text spells it out
	err    error
	// aside, if set, takes the targets of links out of the text, until it is full.
	aside *bytes.Buffer
}

// Plain gives the text of a document in UTF-8, with the target of each link
// after the link's text.
func Plain(document io.Reader) io.Reader { return open(document, nil) }

// LinksLast is like [Plain], but gives the targets after all the text, so that
// they interrupt no phrase.
func LinksLast(document io.Reader) io.Reader {
	var links bytes.Buffer
	return io.MultiReader(open(document, &links), &links)
}

func open(document io.Reader, aside *bytes.Buffer) io.Reader {
	h := &reader{in: &rewinder{source: document}, aside: aside}
	h.restart()
	// Character references can spell a CR, and a long token ends anywhere.
	return transcode.Tidy(h)
}

func (h *reader) restart() {
	h.tokens = html.NewTokenizer(h.in)
	h.tokens.SetMaxBuf(MaxToken)
}

func (h *reader) Read(p []byte) (int, error) {
	for h.page.out.Len() == 0 {
		if h.err != nil {
			return 0, h.err
		}
		h.advance()
	}
	return h.page.out.Read(p)
}

func (h *reader) advance() {
	switch kind := h.tokens.Next(); kind {
	case html.TextToken:
		h.text(h.tokens.Text())
	case html.StartTagToken, html.SelfClosingTagToken:
		h.tag(true)
	case html.EndTagToken:
		h.tag(false)
	case html.ErrorToken:
		if errors.Is(h.tokens.Err(), html.ErrBufferExceeded) {
			h.resume()
			return
		}
		h.err = h.tokens.Err()
		h.page.finish()
	}
}

// resume carries on after a token that was too long. Text continues, and the
// rest of a tag, which is most likely an embedded image, is skipped.
func (h *reader) resume() {
	h.in.unread(h.tokens.Buffered())
	if len(h.tokens.Raw()) > 0 {
		h.in.skipPast('>')
	}
	h.restart()
}

func (h *reader) text(text []byte) {
	if h.hidden {
		return
	}
	if h.link != "" && string(bytes.TrimSpace(text)) == strings.TrimPrefix(h.link, "mailto:") {
		h.link = ""
	}
	h.page.write(text)
}

func (h *reader) tag(opens bool) {
	name, _ := h.tokens.TagName()
	switch atom.Lookup(name) {
	case atom.Script, atom.Style, atom.Title, atom.Iframe, atom.Noembed, atom.Noframes:
		h.hidden = opens
	case atom.Noscript:
		h.tokens.NextIsNotRawText()
	case atom.Br:
		h.page.newLine()
	case atom.Div, atom.Tr, atom.Dt, atom.Dd, atom.Caption, atom.Center, atom.Address,
		atom.Section, atom.Article, atom.Header, atom.Footer:
		h.page.separate(1)
	case atom.P, atom.Table, atom.Ul, atom.Ol, atom.Dl, atom.Hr,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		h.page.separate(2)
	case atom.Td, atom.Th:
		h.page.space()
	case atom.Pre:
		h.page.separate(2)
		h.page.verbatim = opens
	case atom.Blockquote:
		h.page.quote(opens)
	case atom.Li:
		if h.page.separate(1); opens {
			h.page.write([]byte("* "))
		}
	case atom.Img:
		h.page.write([]byte(h.attribute("alt")))
	case atom.A:
		h.anchor()
	}
}

// anchor ends the open link by showing where it leads, and opens the next.
func (h *reader) anchor() {
	switch {
	case h.link == "":
	case h.aside != nil && h.aside.Len() < maxAside:
		h.aside.WriteString(h.link + "\n")
	default:
		h.page.write([]byte(" <" + h.link + ">"))
	}
	if h.link = h.attribute("href"); !strings.Contains(h.link, ":") {
		h.link = "" // a relative link leads nowhere from a message
	}
}

func (h *reader) attribute(name string) string {
	for more := true; more; {
		var key, value []byte
		if key, value, more = h.tokens.TagAttr(); string(key) == name {
			return string(value)
		}
	}
	return ""
}
