package letter

import (
	"errors"
	"io"
	"math/rand/v2"
	"net/mail"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"example.org/ums/ua/letter/internal/syntax"
)

// awkward has the fragments that some part of a message gives a meaning to.
var awkward = []string{
	"a", "word", " ", "  ", "\t", "\n", "\r", "\r\n", "\x00", "\x7f", "é", "日本", "🙂", "\u202e", "\ufffd",
	"=", "=?utf-8?q?x?=", "=41", "%41", "_", "\"", "\\", "'", ";", ",", ":", "(", ")", "<", ">", "@", "*",
	"--", ".", "From ", "\r\nBcc: eve@example.org", strings.Repeat("w", 80),
}

// generator makes the pieces of drafts from a seed.
type generator struct{ *rand.Rand }

func (g generator) text(fragments int) string {
	var text strings.Builder
	for range g.IntN(fragments + 1) {
		text.WriteString(awkward[g.IntN(len(awkward))])
	}
	return text.String()
}

// body is now and then long enough to cross buffers and change its encoding.
func (g generator) body() string {
	if g.IntN(40) == 0 {
		return g.text(maxQuotedText / 3)
	}
	return g.text(60)
}

func (g generator) mailboxes() []Mailbox {
	list := make([]Mailbox, 1+g.IntN(3))
	for i := range list {
		addresses := []string{"a@example.org", "o'neil+tag@example.org", `"a, b"@example.org`}
		list[i] = Mailbox{strings.TrimSpace(syntax.OneLine(g.text(5))), addresses[g.IntN(len(addresses))]}
	}
	return list
}

func TestRoundTrip(t *testing.T) {
	asLF := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for seed := range uint64(200) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		text := g.body()
		want := shown{text: asLF.Replace(text), Header: Header{
			From: g.mailboxes(), To: g.mailboxes(), Cc: g.mailboxes(), ReplyTo: g.mailboxes(),
			Subject:   g.text(8),
			Date:      time.Unix(g.Int64N(1<<32), 0).In(time.FixedZone("", 900*(g.IntN(96)-48))),
			MessageID: "c@x", InReplyTo: "b@x", References: []string{"a@x", "b@x"},
		}}
		draft := Draft{Header: want.Header, Text: strings.NewReader(text)}
		for range g.IntN(3) {
			types := []string{typePlain, "text/html", "image/png", "multipart/mixed"}
			f := file{g.text(8) + "n", types[g.IntN(len(types))], g.body() + "\xff"[:g.IntN(2)]}
			want.files, draft.Attachments = append(want.files, f), append(draft.Attachments, f.attachment())
		}

		message := write(t, draft)
		got := show(t, message)
		if got.Date.Format(time.RFC3339) == want.Date.Format(time.RFC3339) {
			got.Date = want.Date
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %.300q\nwant %.300q", seed, got, want)
		}
		for line := range strings.Lines(message) {
			if len(line) > 78+len("\r\n") {
				t.Fatalf("seed %d: the line %q is long", seed, line)
			}
		}
		other, err := mail.ReadMessage(strings.NewReader(message))
		if err != nil || other.Header.Get("Bcc") != "" {
			t.Fatalf("seed %d: net/mail gave %v, %v", seed, other, err)
		}
		if to, err := other.Header.AddressList("To"); err != nil || len(to) != len(want.To) {
			t.Fatalf("seed %d: net/mail read %q as %v, %v", seed, other.Header.Get("To"), to, err)
		}
	}
}

func TestForwardedOriginal(t *testing.T) {
	const start = "Subject: s\r\n\r\nfound"
	for original, asItStands := range map[string]bool{
		start:                                   true,
		start + "\r\n\r\n":                      true,
		start + "\r":                            false,
		start + "\n":                            false,
		start + "é":                             false,
		start + strings.Repeat("x", maxLine):    false,
		start + strings.Repeat("\r\n", 600_000): false,
	} {
		want := file{"original", typeMessage, original}
		message := write(t, Draft{Attachments: []Attachment{want.attachment()}})
		got := show(t, message)
		if !slices.Equal(got.files, []file{want}) || !strings.Contains(got.text, "found") {
			t.Errorf("%.40q came back as %.40q with the text %.80q", original, got.files, got.text)
		}
		if strings.Contains(message, "Content-Type: message/rfc822\r\n") != asItStands {
			t.Errorf("%.40q was written as %.500q", original, message)
		}
	}
}

func TestEmptyDraft(t *testing.T) {
	message := write(t, Draft{})
	if got := show(t, message); !strings.Contains(message, "\r\nTo: undisclosed-recipients:;\r\n") || got.Date.IsZero() || got.text != "" {
		t.Errorf("wrote %q", message)
	}
}

func TestTextEncodings(t *testing.T) {
	for typed, want := range map[string]string{
		"\ufeffhi\r\n":           "\r\n\r\nhi\r\n",
		"\xff\xfeh\x00i\x00":     "\r\n\r\nhi=\r\n",
		"caf\xe9 \xff\xfe\x80\n": "\r\n\r\ncaf=E9 =FF=FE=80\r\n",
	} {
		if message := write(t, Draft{Text: strings.NewReader(typed)}); !strings.HasSuffix(message, want) {
			t.Errorf("%q was written as %q", typed, message)
		}
	}
}

func TestMediaTypes(t *testing.T) {
	for given, want := range map[file]file{
		{name: "a.PNG"}:    {"a.PNG", "image/png", ""},
		{name: "a.eml"}:    {"a.eml", typeMessage, ""},
		{name: "Makefile"}: {"Makefile", typeBytes, ""},
		{mediaType: "Text/Plain; charset=koi8-r"}:   {"part-1.txt", typePlain, ""},
		{name: "a", mediaType: "a/b\r\nBcc: eve@x"}: {"a", typeBytes, ""},
	} {
		if got := show(t, write(t, Draft{Attachments: []Attachment{given.attachment()}})); !slices.Equal(got.files, []file{want}) {
			t.Errorf("%q came back as %q, want %q", given, got.files, want)
		}
	}
}

func TestUnwritableDrafts(t *testing.T) {
	for name, draft := range map[string]Draft{
		"line end in address": {Header: Header{To: []Mailbox{{Address: "a@x\r\nBcc: eve@x"}}}},
		"two addresses":       {Header: Header{Cc: []Mailbox{{Address: "a@x>,<eve@x"}}}},
		"empty mailbox":       {Header: Header{From: []Mailbox{{}}}},
		"line end in ID":      {Header: Header{MessageID: "a@x\nBcc:eve@x"}},
		"too many files":      {Attachments: make([]Attachment, maxParts)},
	} {
		if n, err := draft.WriteTo(io.Discard); n != 0 || err == nil {
			t.Errorf("%s: wrote %d bytes, with error %v", name, n, err)
		}
	}
}

func TestFailuresWhileWriting(t *testing.T) {
	failure := errors.New("broken")
	failing := func(after int) io.Reader {
		return io.MultiReader(strings.NewReader(strings.Repeat("x", after)), iotest.ErrReader(failure))
	}
	for name, draft := range map[string]Draft{
		"short text": {Text: failing(1)},
		"long text":  {Text: failing(2 * maxQuotedText)},
		"file":       {Attachments: []Attachment{streamed("a", "", failing(1))}},
		"message":    {Attachments: []Attachment{streamed("a.eml", "", failing(1))}},
		"opening":    {Attachments: []Attachment{{Open: func() (io.ReadCloser, error) { return nil, failure }}}},
	} {
		if _, err := draft.WriteTo(io.Discard); !errors.Is(err, failure) {
			t.Errorf("%s: WriteTo gave %v", name, err)
		}
	}
	r, sink := io.Pipe()
	r.CloseWithError(failure)
	if _, err := (Draft{}).WriteTo(sink); !errors.Is(err, failure) {
		t.Errorf("a failing sink gave %v", err)
	}
}

func TestFile(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing")} {
		if _, err := File(path); err == nil || !strings.Contains(err.Error(), filepath.Base(path)) {
			t.Errorf("File(%q) gave %v", path, err)
		}
	}
	path := filepath.Join(dir, "notes.txt")
	if err := os.WriteFile(path, []byte("a\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	attachment, err := File(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := show(t, write(t, Draft{Attachments: []Attachment{attachment}})); !slices.Equal(got.files, []file{{"notes.txt", typePlain, "a\nb"}}) {
		t.Errorf("came back as %q", got.files)
	}
}
