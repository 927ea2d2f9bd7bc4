package atom

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
)

const hostile = `</title></p><script>alert(1)</script><img src=x onerror=alert(1)>]]>&amp;{{.}}` + "\x00\x1b[2J\u202e\uffff\xff " +
	`javascript:alert(1) https://x.example/"onclick="alert(1)`

// wantInert checks that markup has only the elements and attributes of the templates.
func wantInert(t *testing.T, markup string) {
	t.Helper()
	elements := strings.Fields("html head meta link style title body header main article nav footer h1 h2 p pre br a time bdi mark em code ul li small")
	attributes := strings.Fields("charset name content rel type title href class lang dir datetime")
	for n := range check.Must(html.Parse(strings.NewReader(markup)))(t).Descendants() {
		if n.Type == html.ElementNode && !slices.Contains(elements, n.Data) {
			t.Errorf("the element %s is in %s", n.Data, markup)
		}
		for _, a := range n.Attr {
			if !slices.Contains(attributes, a.Key) || a.Key == "href" && !strings.HasPrefix(a.Val, "/public/") && !strings.HasPrefix(a.Val, "http") {
				t.Errorf("the attribute %v is in %s", a, markup)
			}
		}
	}
	if strings.ContainsAny(markup, "\x00\x1b\u202e\uffff") {
		t.Errorf("a control character is in %q", markup)
	}
}

func TestPeoplesTextStaysText(t *testing.T) {
	w, _ := newBlog(t, public)
	const name = `<b>"a" & ü?#`
	check.Must(w.Alice.NewTarget(target.Blog, name, public))(t)
	w.Alice.OK(w.Alice.SetTopic(w.Alice.Ctx, name, "<script>topic</script>"))
	to := []string{check.Must(w.Alice.Invite(w.Alice.Ctx, name, target.Rights{Post: true}))(t).Link()}
	w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: to, Subject: hostile + "\r\nX: y", Text: strings.NewReader(hostile)}))
	w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, to, strings.NewReader(
		"From: Bob <bob@b.example>\r\nSubject: Rich\r\nContent-Type: text/html\r\n\r\n<p onclick=x>Hello <b>there</b><script>alert(1)</script><img src=//x.example/t.png>")))
	w.Alice.MustSync()

	s, at := newSite(t, w.A), At("", name)
	wantInert(t, s.text(at.Home))
	wantIn(t, s.text(at.Home), "&lt;script&gt;topic")
	entries := s.feed(at.Feed).Entries
	for _, e := range entries {
		wantInert(t, e.Content.HTML)
		wantInert(t, s.text(linkIn(e.Links, "alternate").Address))
		check.Equal(t, "the author", e.Author.Name, "alice@a.example")
	}
	wantIn(t, entries[0].Content.HTML, "Hello there")
	wantIn(t, entries[1].Title, "</title></p><script>alert(1)</script>")
	wantIn(t, s.get(at.Home).Header().Get("Content-Security-Policy"), "default-src 'none'; style-src 'sha256-")
}

func TestTextKeepsItsLinesAndGainsLinks(t *testing.T) {
	e := check.Must(article{text: "\x1b[32mOne\x1b[0m\r\ntwo (https://x.example/a_(b)?c&d).\n\n \n  if a < b {\n  }\n \t\n"}.entry())(t)
	check.Equal(t, "markup", e.Content.HTML,
		`<p dir="auto">One<br>two (<a href="https://x.example/a_%28b%29?c&amp;d" rel="nofollow ugc">https://x.example/a_(b)?c&amp;d</a>).</p>`+"\n"+
			"<pre dir=\"auto\">  if a &lt; b {\n  }</pre>\n")
	many := paragraphs(strings.Repeat("a\n\n", 4*maxSpans))
	check.Equal(t, "paragraphs of a text that has too many", len(many), maxSpans+1)
}

func FuzzEntry(f *testing.F) {
	f.Add(hostile)
	f.Add("a\n\n\thttp://)")
	f.Fuzz(func(t *testing.T, text string) {
		e := check.Must(article{Title: line(text), text: text}.entry())(t)
		wantInert(t, e.Content.HTML)
		var back entry
		check.OK(t, xml.Unmarshal(check.Sure(xml.Marshal(e)), &back))
		check.Equal(t, "through XML", back.Title+back.Content.HTML, e.Title+e.Content.HTML)
	})
}
