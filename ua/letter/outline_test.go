package letter

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	"example.org/ums/internal/codec"
)

// outline outlines a message, and checks what Outline promises of every one.
func outline(t *testing.T, message string) *Part {
	t.Helper()
	p, err := Outline(strings.NewReader(message))
	if err != nil || p.Start != 0 || p.End != int64(len(message)) || !p.isSound() || p.Envelope == nil {
		t.Fatalf("got %+v, %v", p, err)
	}
	if size, err := HeaderSize(strings.NewReader(message)); err != nil || size != p.Body {
		t.Fatalf("the header has %d bytes, or %d, %v", p.Body, size, err)
	}
	for _, stored := range p.appendTo(nil, 0) {
		part := stored.Fields
		if lines := strings.Count(message[part.Body:part.End], "\n"); int64(lines) != part.Lines {
			t.Fatalf("%+v has %d lines", part, lines)
		}
		if text := fmt.Sprint(part, part.Envelope); strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("%q has a control character", text)
		}
	}
	var back *Part
	if err := codec.Decode(codec.Encode(p), &back); err != nil || !reflect.DeepEqual(p, back) {
		t.Fatalf("stored %+v, and got back %+v, %v", p, back, err)
	}
	return p
}

// sketch spells a tree as types, with the header and body of each leaf.
func sketch(message string, p *Part) string {
	if p.Parts == nil {
		return fmt.Sprintf("%s[%s|%s]", p.Type, message[p.Start:p.Body], message[p.Body:p.End])
	}
	var inner []string
	for _, part := range p.Parts {
		inner = append(inner, sketch(message, part))
	}
	return p.Type + "(" + strings.Join(inner, " ") + ")"
}

func TestOutlineShapes(t *testing.T) {
	for message, want := range map[string]string{
		"":                                     "text/plain[|]",
		"no header\n":                          "text/plain[|no header\n]",
		"A: b\n":                               "text/plain[A: b\n|]",
		"A: b\nno empty line":                  "text/plain[A: b\n|no empty line]",
		"From me\nTo: b\n\nc":                  "text/plain[From me\nTo: b\n\n|c]",
		"\ufeff" + part("A/B", "c"):            "a/b[\ufeffContent-Type: A/B\n\n|c]",
		multi("mixed", "\none\n", "A: b\n\n2"): "multipart/mixed(text/plain[\n|one\n] text/plain[A: b\n\n|2])",
		multi("digest", "\nTo: a\n\nb"):        "multipart/digest(message/rfc822(text/plain[To: a\n\n|b]))",
		part(typeMessage, ""):                  "message/rfc822(text/plain[|])",
		part("multipart/mixed", "text"):        "multipart/mixed(text/plain[|text])",
		part("multipart/mixed; boundary=a", "--b\ntext"):                 "multipart/mixed(text/plain[|--b\ntext])",
		part("multipart/mixed; boundary=a", "--a\n\nopen"):               "multipart/mixed(text/plain[\n|open])",
		multi("mixed", part(typeGlobal, multi("related", "\na")), "\nb"): "multipart/mixed(message/global(multipart/related(text/plain[\n|a])) text/plain[\n|b])",
	} {
		for _, end := range []string{"\n", "\r\n"} {
			message, want := strings.ReplaceAll(message, "\n", end), strings.ReplaceAll(want, "\n", end)
			if got := sketch(message, outline(t, message)); got != want {
				t.Errorf("%q is %q, want %q", message, got, want)
			}
		}
	}
}

func TestOutlineDescribes(t *testing.T) {
	got := outline(t, `Date: 1 Feb 24 3:04 EST
Subject: =?utf-8?q?a=00?=
	b
From: Doe, Jo <a@x>
To: b@x, Team: c@x, D <d@x>; e@x
Bcc: nobody:;
In-Reply-To: <1@x> and <2@x>
Message-ID: <3@x>
Content-Type: Text/HTML; Charset=UTF-8; name*0*=utf-8''%C3; name*1*=%A9
Content-Transfer-Encoding: BASE64
Content-Disposition: Inline; filename="=?utf-8?q?=C3=A9?="
Content-ID: <4@x>
Content-Description: caf`+"\xc3\xa9"+`
Content-Language: en (mostly), de-CH
Content-Location: a.html
`)
	want := &Part{
		Body: got.End, End: got.End, Type: "text/html", Params: map[string]string{"charset": "UTF-8", "name": "é"},
		Encoding: "base64", Disposition: "inline", DispositionParams: map[string]string{"filename": "é"},
		ID: "<4@x>", Description: "café", Languages: []string{"en", "de-CH"}, Location: "a.html",
		Envelope: &Envelope{
			Date: "Thu, 01 Feb 2024 03:04:00 -0500", Subject: "a  b", InReplyTo: []string{"1@x", "2@x"}, MessageID: "3@x",
			From: []Group{{Name: "", Members: []Mailbox{{"Doe, Jo", "a@x"}}}},
			To:   []Group{{Name: "", Members: []Mailbox{{"", "b@x"}}}, {Name: "Team", Members: []Mailbox{{"", "c@x"}, {"D", "d@x"}}}, {Name: "", Members: []Mailbox{{"", "e@x"}}}},
			Bcc:  []Group{{Name: "nobody"}},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v with %+v", got, got.Envelope)
	}
}

func TestOutlineLimits(t *testing.T) {
	var nested strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=%d\n\n--%[1]d\n", i)
	}
	enclosed := "Content-Type: message/rfc822\n\n"
	many := func(part string, n int) string { return multi("mixed", strings.Repeat(part+"\n--mixed\n", n)) }
	for name, message := range map[string]string{
		"multiparts": nested.String(),
		"messages":   strings.Repeat(enclosed, 3000),
		"parts":      many("\nx", maxParts+100),
		"both":       many(strings.Repeat(enclosed, 20), maxParts/10),
	} {
		parts := outline(t, message).appendTo(nil, 0)
		if last := parts[len(parts)-1]; len(parts) > maxParts+2*maxDepth || last.Depth > maxDepth || last.Fields.Type != typeBytes {
			t.Errorf("%s: %d parts, the last %+v at depth %d", name, len(parts), last.Fields, last.Depth)
		}
	}
	wordy := outline(t, many("Content-Type: a/b\nContent-ID: "+strings.Repeat("x", maxField/2)+"\n", 64))
	if size := len(codec.Encode(wordy)); size > maxDescribed+smallBuffer || wordy.Parts[63].Type != "a/b" {
		t.Errorf("a wordy outline has %d bytes", size)
	}
	if to := outline(t, "To: "+strings.Repeat("a,", maxField)).Envelope.To; len(to[0].Members) != maxListed {
		t.Errorf("listed %d mailboxes", len(to[0].Members))
	}
}

func TestOutlineStreams(t *testing.T) {
	const head = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n"
	text, size := repeated(prose, 24<<20)
	used := allocated(func() {
		p, err := Outline(io.MultiReader(strings.NewReader(head), text))
		if err != nil || p.Parts[0].End-p.Parts[0].Body != size {
			t.Errorf("got %+v, %v", p, err)
		}
	})
	if used > 1<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestOutlineFailsWithItsSource(t *testing.T) {
	message := sample(t, "09-nested-message.eml")
	for cut := range len(message) {
		r := io.MultiReader(strings.NewReader(message[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := Outline(r); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("a failure at %d gave %v", cut, err)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for name := range expectations(f) {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, message string) {
		slow, err := Outline(iotest.OneByteReader(strings.NewReader(message)))
		if want := outline(t, message); err != nil || !reflect.DeepEqual(slow, want) {
			t.Fatalf("arriving slowly it is %+v, %v; want %+v", slow, err, want)
		}
	})
}

func TestUnsoundOutlinesAreRefused(t *testing.T) {
	for _, p := range []Part{
		{Type: "multipart/mixed"},
		{Type: typeMessage},
		{Type: typePlain, Body: 2, End: 1},
		{Type: typeMessage, Parts: []*Part{{Type: typePlain, End: 1}}},
	} {
		if err := codec.DecodeLoose(codec.Encode(p), new(Part)); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("%+v gave %v", p, err)
		}
	}
}
