package letter

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"example.org/ums/ua/letter/internal/htmltext"
)

const prose = "Der Zug fährt um acht; please bring the tickets and something to read.\n"

// cycle reads as its text over and over.
type cycle struct {
	text   string
	offset int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.offset:])
	c.offset = (c.offset + n) % len(c.text)
	return n, nil
}

// repeated returns about size bytes of whole copies of text, and their number.
func repeated(text string, size int) (io.Reader, int64) {
	length := int64(size - size%len(text))
	return io.LimitReader(&cycle{text: strings.Repeat(text, 1+largeBuffer/len(text))}, length), length
}

// tally counts the bytes that a visitor is given.
type tally int64

func (n *tally) visitor() Visitor {
	drain := func(r io.Reader) error {
		copied, err := io.Copy(io.Discard, r)
		*n += tally(copied)
		return err
	}
	return Visitor{Text: drain, Attachment: func(_, _ string, r io.Reader) error { return drain(r) }}
}

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

var largeDrafts = map[string]func(content io.Reader) Draft{
	"text":       func(r io.Reader) Draft { return Draft{Text: r} },
	"attachment": func(r io.Reader) Draft { return Draft{Attachments: []Attachment{streamed("a", "", r)}} },
}

func TestLargeDraftsStream(t *testing.T) {
	for name, draft := range largeDrafts {
		content, size := repeated(prose, 24<<20)
		r, w := io.Pipe()
		var got tally
		var err error
		total := allocated(func() {
			go func() { // ends when the draft is written, or r is closed
				_, err := draft(content).WriteTo(w)
				w.CloseWithError(err)
			}()
			err = Read(r, got.visitor())
		})
		r.Close()
		if err != nil || int64(got) != size || total > 6<<20 {
			t.Errorf("%s: %d of %d bytes crossed, allocating %d, with error %v", name, got, size, total, err)
		}
	}
}

func TestEndlessLinesStream(t *testing.T) {
	for _, start := range []string{
		"Subject: ", "X-Other: ", "Content-Transfer-Encoding: quoted-printable\n\n",
		part("multipart/mixed; boundary=b", ""), part("multipart/mixed; boundary=b", "--b\n\n"),
		part("multipart/alternative; boundary=b", "--b\nContent-Type: text/enriched\n\n"),
		part(typeMessage+"; name=a", ""),
	} {
		filler, _ := repeated("x", 16<<20)
		var err error
		total := allocated(func() { err = Read(io.MultiReader(strings.NewReader(start), filler), new(tally).visitor()) })
		if err != nil || total > 8<<20 {
			t.Errorf("after %q: allocated %d bytes, with error %v", start, total, err)
		}
	}
}

func TestDeepNesting(t *testing.T) {
	var multiparts strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&multiparts, "Content-Type: multipart/mixed; boundary=%d.\n\n--%d.\n", i, i)
	}
	for _, nesting := range []string{multiparts.String(), strings.Repeat(part(typeMessage, ""), 10_000)} {
		got := show(t, nesting+"\ncore")
		if len(got.files) != 1 || !strings.HasSuffix(got.files[0].content, "core") {
			t.Errorf("%.40q gave the files %q", nesting, got.names())
		}
	}
	attached := show(t, strings.Repeat(part(typeMessage+"; name=a", ""), 10_000))
	if n := strings.Count(attached.text, "Enclosed"); n != maxDepth {
		t.Errorf("%d attached messages were shown", n)
	}
	if got := show(t, part("text/html", strings.Repeat("<blockquote><b>", 10_000)+"core")); got.text != strings.Repeat("> ", htmltext.MaxQuoteMarks)+"core\n" {
		t.Errorf("deep HTML gave %.100q", got.text)
	}
}

func TestManyParts(t *testing.T) {
	got := show(t, part("multipart/mixed; boundary=b", strings.Repeat("--b\nContent-Type: a/b\n\n", 2*maxParts)+"last"))
	if len(got.files) != maxParts+1 || !strings.HasSuffix(got.files[maxParts].content, "last") {
		t.Errorf("got %d files", len(got.files))
	}
}

func TestHugeFields(t *testing.T) {
	for _, filler := range []string{"(", `"`, "<", "=?a?q?", "a=;", "a,", "\nTo: a", "\nx\nTo:"} {
		var message strings.Builder
		for _, name := range []string{"To", "Date", "References", "Content-Type"} {
			message.WriteString(name + ": " + strings.Repeat(filler, (maxField+100)/len(filler)) + "\n")
		}
		if got := show(t, message.String()+"Subject: s\n\nbody"); got.Subject != "s" || got.text != "body" {
			t.Errorf("fields full of %q gave %q and %.40q", filler, got.Subject, got.text)
		}
	}
}

const benchmarkSize = 32 << 20

func BenchmarkWrite(b *testing.B) {
	for name, draft := range largeDrafts {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(benchmarkSize)
			for b.Loop() {
				content, _ := repeated(prose, benchmarkSize)
				if _, err := draft(content).WriteTo(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	text := strings.Repeat(prose, benchmarkSize/len(prose))
	messages := map[string]string{
		"8bit":             part(typePlain, text),
		"quoted-printable": "Content-Transfer-Encoding: quoted-printable\n\n" + strings.ReplaceAll(text, "ä", "=C3=A4"),
		"html":             part("text/html", strings.ReplaceAll(text, "\n", "<br>")),
	}
	for name, draft := range largeDrafts {
		var out bytes.Buffer
		if _, err := draft(strings.NewReader(text)).WriteTo(&out); err != nil {
			b.Fatal(err)
		}
		messages[name] = out.String()
	}
	for name, message := range messages {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(benchmarkSize)
			for b.Loop() {
				if err := Read(strings.NewReader(message), new(tally).visitor()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
