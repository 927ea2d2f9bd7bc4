package webtest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"example.org/ums/internal/check"
)

// Page is an answer, and Path where it came from in the end.
type Page struct {
	Status     int
	Header     http.Header
	Path, Body string

	t testing.TB
}

// Is requires a status.
func (p Page) Is(status int) Page {
	p.t.Helper()
	if p.Status != status {
		p.t.Fatalf("%s has the status %d, not %d: %.500s", p.Path, p.Status, status, p.Text())
	}
	return p
}

// All returns the elements that have a name, or after a dot a class, or after # an id.
func (p Page) All(selector string) (found []*html.Node) {
	for n := range check.Must(html.Parse(strings.NewReader(p.Body)))(p.t).Descendants() {
		named := n.Data == selector || "#"+Attribute(n, "id") == selector
		if n.Type == html.ElementNode && (named || selector[0] == '.' && slices.Contains(strings.Fields(Attribute(n, "class")), selector[1:])) {
			found = append(found, n)
		}
	}
	return found
}

// Texts returns that of each of [Page.All].
func (p Page) Texts(selector string) (texts []string) {
	for _, n := range p.All(selector) {
		texts = append(texts, Text(n))
	}
	return texts
}

// Text returns all that the page says, with its sidebar and any note.
func (p Page) Text() string { return strings.Join(p.Texts("body"), " ") }

// Says requires each of some texts in the main part, or in the note.
func (p Page) Says(texts ...string) Page {
	p.t.Helper()
	said := strings.Join(slices.Concat(p.Texts("main"), p.Texts("#note")), " ")
	for _, text := range texts {
		if !strings.Contains(said, text) {
			p.t.Fatalf("%s (%d) does not say %q: %.3000s", p.Path, p.Status, text, p.Text())
		}
	}
	return p
}

// Lacks requires each of some texts to be nowhere in the page's source.
func (p Page) Lacks(texts ...string) Page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.Body, text) {
			p.t.Fatalf("%s has %q: %.3000s", p.Path, text, p.Text())
		}
	}
	return p
}

// Text returns that in an element, with one space between its pieces and its words.
func Text(n *html.Node) string {
	var words []string
	for part := range n.Descendants() {
		if part.Type == html.TextNode {
			words = append(words, strings.Fields(part.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// Attribute returns the value of one, or nothing.
func Attribute(n *html.Node, name string) string {
	if at := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		return n.Attr[at].Val
	}
	return ""
}
