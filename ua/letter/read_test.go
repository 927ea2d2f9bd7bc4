package letter

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/ua/letter/internal/htmltext"
)

func TestStructure(t *testing.T) {
	const enclosed = "\n----- Enclosed message -----\nFrom: a@x\nSubject: s\n\n"
	var (
		plain = part("text/plain", "plain")
		html  = part("text/html", "<p>html")
		image = part("image/png", "png")
		inner = "From: a@x\nSubject: s\n" + multi("related", plain, image)
		long  = strings.Repeat("x", 2*maxHeld)
	)
	for name, c := range map[string]struct {
		message, text string
		files         []string
	}{
		"empty":              {"", "", nil},
		"no mail":            {"Note: buy milk\n\xff", "Note: buy milk\n\ufffd", nil},
		"no empty line":      {"Subject: s\nDear Bob,\nPS: hi", "Dear Bob,\nPS: hi", nil},
		"badly folded":       {"Subject: s\nt\n" + html, "html\n", nil},
		"plain first":        {multi("alternative", plain, html), "plain", nil},
		"plain last":         {multi("alternative", html, plain), "plain", nil},
		"plain blank":        {multi("alternative", part("text/plain", " \n"), html), "html\n", nil},
		"last rich version":  {multi("alternative", part("text/enriched", "rich"), html), "html\n", nil},
		"HTML too long":      {multi("alternative", part("text/html", long), plain), long + "\n", nil},
		"files of a version": {multi("alternative", plain, multi("mixed", html, image, html)), "plain", []string{"part-3.png"}},
		"pieces of version":  {multi("alternative", multi("mixed", html, html)), "html\nhtml\n", nil},
		"invitation":         {multi("alternative", plain, part("text/calendar", "x")), "plain", []string{"part-2.ics"}},
		"inline file":        {"Content-Disposition: inline; filename=a\n\nplain", "plain", []string{"a"}},
		"nested":             {part(typeMessage, inner), enclosed + "plain", []string{"part-2.png"}},
		"attached":           {part(typeMessage+"; name=a.eml", inner), enclosed + "plain", []string{"a.eml"}},
		"digest":             {multi("digest", "\n"+inner), enclosed + "plain", []string{"part-2.png"}},
		"no boundary":        {part("multipart/mixed", "body"), "body", nil},
		"wrong boundary":     {part("multipart/mixed; boundary=b", "--c\nbody"), "--c\nbody", nil},
		"near delimiters":    {multi("b", "\n--bb\n--b--x\n --b"), "--bb\n--b--x\n --b", nil},
		"padded delimiters":  {part("multipart/x; boundary=b", "pre\n--b \t\r\n\n1\n--b\n--b\n\n2\n--b-- \npost"), "12", nil},
		"malformed type":     {part("text", "body"), "body", nil},
		"quoted-printable":   {"Content-Transfer-Encoding: Quoted-Printable\n\na=c3=A9 \n=zz= \r\nb=", "aé\n=zzb", nil},
		"base64":             {"Content-Transfer-Encoding: BASE64\n\nYW\n J!j\rZA=\nZQ", "abcde", nil},
		"UTF-16":             {part("text/plain; charset=utf-16", "\xff\xfea\x00\r\x00\n\x00"), "a\n", nil},
	} {
		if got := show(t, c.message); got.text != c.text || !slices.Equal(got.names(), c.files) {
			t.Errorf("%s: got %.100q and %q, want %.100q and %q", name, got.text, got.names(), c.text, c.files)
		}
	}
}

func TestHTML(t *testing.T) {
	huge := strings.Repeat("A", 3*htmltext.MaxToken)
	for document, want := range map[string]string{
		"<head><title>t</title><style>p{}</style></head><p>a\n b<b>c</b></p><p>&eacute;<br>d": "a bc\n\né\nd\n",
		"<table><tr><td>a<td>b<tr><td>c</table><ul><li>d<li>e":                                "a b\nc\n\n* d\n* e\n",
		`<a href="https://x/">see</a> <a href="mailto:a@x">a@x</a> <a href="#top">up</a>`:     "see <https://x/> a@x up\n",
		"a<blockquote>b<br>c</blockquote><pre> d\n  e</pre>":                                  "a\n\n> b\n> c\n\n d\n  e\n",
		"<script>if (a<b) x()</script><!-- c --><img alt=logo>":                               "logo\n",
		`a <img src="data:` + huge + `">b`:                                                    "a b\n",
		"<p>" + strings.Repeat("€", htmltext.MaxToken) + "<p>b":                               strings.Repeat("€", htmltext.MaxToken) + "\n\nb\n",
	} {
		if got := show(t, part("text/html", document)).text; got != want {
			t.Errorf("%.100q gave %.100q, want %.100q", document, got, want)
		}
	}
}

func TestBrokenTextInAnyCharset(t *testing.T) {
	for _, label := range []string{"utf-16", "utf-16le", "utf-32", "utf-7", "shift_jis", "euc-jp", "iso-2022-jp", "iso-2022-kr", "euc-kr", "gb18030", "hz-gb-2312", "big5"} {
		for _, body := range []string{"\x81", "\xd8\x00\xd8", "\x1b", "\x1b$", "\x1b$B0", "~", "~{0", "\x81\x30\x81", "\x8f\xa1"} {
			if got := show(t, multi("mixed", part("text/plain; charset="+label, body), "\nnext")); !strings.HasSuffix(got.text, "next") {
				t.Errorf("%q in %s gave %q", body, label, got.text)
			}
		}
	}
}

func TestLongAttachedMessage(t *testing.T) {
	inner := "Subject: s\n\nfirst" + strings.Repeat("\n", 2*maxReplay) + "last"
	message := part(typeMessage+"; name=a.eml", inner)
	got := show(t, message)
	if got.files[0].content != inner || !strings.Contains(got.text, "first") || !strings.HasSuffix(got.text, "in the attachment a.eml.]\n") {
		t.Errorf("a saved message of %d bytes has the text %q", len(got.files[0].content), strings.Fields(got.text))
	}

	var listed shown
	v := listed.visitor()
	v.Attachment = func(string, string, io.Reader) error { return nil }
	if err := Read(strings.NewReader(message), v); err != nil || !strings.HasSuffix(listed.text, "last") {
		t.Errorf("a listed message has the text %q, with error %v", strings.Fields(listed.text), err)
	}
}

func TestFailureOfTheSourceIsNeverLost(t *testing.T) {
	careless := Visitor{
		Text:       func(r io.Reader) error { _, _ = io.Copy(io.Discard, r); return nil },
		Attachment: func(string, string, io.Reader) error { return nil },
	}
	failures := []error{errors.New("tampered"), io.ErrUnexpectedEOF, fmt.Errorf("cut: %w", io.EOF)}
	for name := range expectations(t) {
		message := sample(t, name)
		for cut := len(message); cut >= 0; cut -= 1 + len(message)/12 {
			failure := failures[cut%len(failures)]
			failing := func() io.Reader { return io.MultiReader(strings.NewReader(message[:cut]), iotest.ErrReader(failure)) }
			for _, v := range []Visitor{{}, careless, new(shown).visitor()} {
				if err := Read(failing(), v); !errors.Is(err, failure) {
					t.Fatalf("%s failing at %d: Read gave %v", name, cut, err)
				}
			}
			if _, err := Summarise(failing()); cut < smallBuffer && !errors.Is(err, failure) {
				t.Fatalf("%s failing at %d: Summarise gave %v", name, cut, err)
			}
			if _, err := Summarise(strings.NewReader(message[:cut])); err != nil {
				t.Fatalf("%s ending at %d: Summarise gave %v", name, cut, err)
			}
		}
	}
}

// A visitor must not take part of a body for the whole of it.
func TestFailureOfTheSourceReachesTheVisitor(t *testing.T) {
	failure := errors.New("tampered")
	for _, header := range []string{
		"Content-Type: text/html", "Content-Type: text/plain; charset=koi8-r", "Content-Type: image/png",
		"Content-Type: image/png\nContent-Transfer-Encoding: base64", "Content-Transfer-Encoding: quoted-printable",
	} {
		var met error
		drain := func(r io.Reader) error { _, met = io.Copy(io.Discard, r); return met }
		start := part("multipart/mixed; boundary=b", "--b\n"+header+"\n\n"+strings.Repeat("abcd\n", largeBuffer))
		err := Read(io.MultiReader(strings.NewReader(start), iotest.ErrReader(failure)), Visitor{
			Text:       drain,
			Attachment: func(_, _ string, r io.Reader) error { return drain(r) },
		})
		if !errors.Is(met, failure) || !errors.Is(err, failure) {
			t.Errorf("%q: the visitor met %v, and Read gave %v", header, met, err)
		}
	}
}

func TestErrorOfTheVisitorIsReturned(t *testing.T) {
	for _, v := range []Visitor{
		{Header: func(Header) error { return io.EOF }},
		{Text: func(io.Reader) error { return io.EOF }},
		{Attachment: func(string, string, io.Reader) error { return io.EOF }},
	} {
		if err := Read(strings.NewReader(sample(t, "09-nested-message.eml")), v); !errors.Is(err, io.EOF) {
			t.Errorf("Read gave %v", err)
		}
	}
}

func TestSummarise(t *testing.T) {
	filler := strings.Repeat("x", 2*maxSummarised)
	for name, c := range map[string]struct {
		message, preview string
		mostRead         int
	}{
		"long text":  {"\n \n" + strings.Repeat("é", 300) + filler, strings.Repeat("é", 200), 4 * largeBuffer},
		"pieces":     {multi("mixed", "\none", "\ntwo \n"), "one\ntwo", smallBuffer},
		"late text":  {multi("mixed", part("image/png", filler), "\nlate"), "", maxSummarised},
		"cut letter": {"Subject: s\n\ncaf\xc3", "caf", smallBuffer},
	} {
		r := strings.NewReader(c.message)
		got, err := Summarise(r)
		if read := len(c.message) - r.Len(); err != nil || got.Preview != c.preview || read > c.mostRead {
			t.Errorf("%s: got %q and %v from %d bytes", name, got.Preview, err, read)
		}
	}
}

func TestPartsEndingAtTheEdgeOfABuffer(t *testing.T) {
	const start = "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: a/b\r\n\r\n"
	for _, edge := range []int{smallBuffer, 2 * smallBuffer, largeBuffer} {
		for size := edge - len(start) - 20; size < edge+5; size++ {
			content := strings.Repeat("x", size) + "\r\n--bb\r\n"
			got := show(t, start+content+"\r\n--b\r\n\r\nend\r\n--b--")
			if len(got.files) != 1 || got.files[0].content != content || got.text != "end" {
				t.Fatalf("a part of %d bytes gave %q and %.20q", len(content), got.names(), got.text)
			}
		}
	}
}
