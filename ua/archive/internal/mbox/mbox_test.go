package mbox

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

const fromLine = "From a@a.example Mon Mar 11 09:11:00 2024\n"

func scan(t testing.TB, file string) (entries []Entry, texts []string) {
	t.Helper()
	for entry, err := range Scan(strings.NewReader(file), int64(len(file))) {
		text, unread := io.ReadAll(entry.Open())
		if err := errors.Join(err, unread); err != nil {
			t.Fatal(err)
		}
		entries, texts = append(entries, entry), append(texts, string(text))
	}
	return entries, texts
}

func TestDialects(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	long := strings.Repeat("x", 3*bufferSize)
	inner := "x\n\n" + fromLine + "B: 2\n\n>From y\n"
	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"plain":            {fromLine + "A: 1\n\none\n\n" + fromLine + "B: 2\n\ntwo\n\n\n", []string{"A: 1\n\none\n", "B: 2\n\ntwo\n\n"}},
		"CRLF":             {crlf(fromLine + "A: 1\n\n>From one\n\n" + fromLine + "B: 2\n\n"), []string{crlf("A: 1\n\nFrom one\n"), "B: 2\r\n"}},
		"no empty line":    {fromLine + "A: 1\n\none\n" + fromLine + "B: 2\n\ntwo", []string{"A: 1\n\none\n", "B: 2\n\ntwo"}},
		"quoted":           {fromLine + "A: 1\n\n>From a\n>>From b\n> From c\n>Fromage\n", []string{"A: 1\n\nFrom a\n>From b\n> From c\n>Fromage\n"}},
		"prose":            {fromLine + "A: 1\n\nFrom now on\nNote: this\n\n" + fromLine + "we met\n", []string{"A: 1\n\nFrom now on\nNote: this\n\n" + fromLine + "we met\n"}},
		"editor":           {"\ufeff\n" + fromLine + "A: 1\n", []string{"A: 1\n"}},
		"bare":             {"From \r\nA: 1\n\nFrom - \nB: 2\n\nFrom b@b.example\nC: 3\n", []string{"A: 1\n", "B: 2\n", "C: 3\n"}},
		"long line":        {fromLine + "A: " + long + "\n\n" + long + fromLine + "B: 2\n", []string{"A: " + long + "\n\n" + long + fromLine + "B: 2\n"}},
		"length":           {fromLine + "Content-Length: 59\n\n" + inner + "\n" + fromLine + "C: 3\n", []string{"Content-Length: 59\n\n" + inner, "C: 3\n"}},
		"length at end":    {fromLine + "Content-Length: 59\n\n" + inner, []string{"Content-Length: 59\n\n" + inner}},
		"length too short": {fromLine + "Content-Length: 7\n\n>From a\n\n" + fromLine + "C: 3\n", []string{"Content-Length: 7\n\nFrom a\n", "C: 3\n"}},
		"length too long":  {fromLine + "Content-Length: 99999\n\na\n\n" + fromLine + "C: 3\n", []string{"Content-Length: 99999\n\na\n", "C: 3\n"}},
	} {
		if _, got := scan(t, c.file); !Starts([]byte(c.file)) || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.200q, want %.200q", name, got, c.want)
		}
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2024, 3, 1, 9, 11, 0, 0, time.UTC)
	for _, line := range []string{
		"a@a.example  Fri Mar  1 09:11:00 2024", "- Fri Mar 01 09:11:00 2024", "1793@xxx Fri Mar 01 10:11:00 +0100 2024",
		"a at a.example Fri Mar 1 09:11 2024", `"a b"@a.example Fri Mar  1 04:11:00 EST 2024`, " Fri Mar  1 10:11:00 2024 +0100",
		"a Fri, 01 Mar 2024 09:11:00 GMT", "a Fri Mar  1 09:11:00 2024 remote from b", "a 2024-03-01 09:11:00", "a Fr Mar  1 09:11:00 2024",
	} {
		if entries, _ := scan(t, fromLine+"A: 1\n\nFrom "+line+"\nB: 2\n"); len(entries) != 2 || !entries[1].Received.Equal(want) {
			t.Errorf("%q gives %+v", line, entries)
		}
	}
}

func TestFlags(t *testing.T) {
	for header, want := range map[string]Entry{
		"Status: RO\nX-Status: AFTD\nX-Keywords: a, b\n c": {Flags: []string{`\Seen`, `\Answered`, `\Flagged`, `\Draft`, `\Deleted`, "a", "b", "c"}},
		"Status: O":        {},
		"Status: Resolved": {},
		"X-Mozilla-Status: 1005\nX-Mozilla-Keys: $label1   ":                      {Flags: []string{`\Seen`, `\Flagged`, "$Forwarded", "$label1"}},
		"X-Mozilla-Status: 0008":                                                  {Void: true},
		"Received: by a\nX-Mozilla-Status: 0009":                                  {},
		"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA\nX-IMAP: 1 2": {Void: true},
		"Subject: what is FOLDER INTERNAL DATA?":                                  {},
		`X-Gmail-Labels: =?UTF-8?Q?Inbox,"a,b",Caf=C3=A9?=`:                       {Labels: []string{"Inbox", "a,b", "Café"}},
	} {
		entries, texts := scan(t, fromLine+header+"\n\nStatus: R\n")
		got := Entry{Flags: entries[0].Flags, Void: entries[0].Void, Labels: entries[0].Labels}
		if !reflect.DeepEqual(got, want) || texts[0] != header+"\n\nStatus: R\n" {
			t.Errorf("%q gives %+v and %q", header, got, texts)
		}
	}
}

// roundTrip writes messages, with one that fails before each, and then copies the file.
func roundTrip(t *testing.T, messages []string) {
	flags, received := []string{`\Seen`, `\Draft`, "a,b"}, time.Date(2020, 1, 2, 3, 4, 5, 6000, time.FixedZone("", -3600))
	write := func(fill func(*Writer) error) string {
		file, err := os.Create(filepath.Join(t.TempDir(), "mbox"))
		if err != nil {
			t.Fatal(err)
		}
		w := NewWriter(file, nil)
		err = errors.Join(fill(w), w.Flush(), file.Close())
		written, unread := os.ReadFile(file.Name())
		if err := errors.Join(err, unread); err != nil {
			t.Fatal(err)
		}
		return string(written)
	}
	written := write(func(w *Writer) (err error) {
		for _, m := range messages {
			if w.Add("bad", nil, received, io.MultiReader(strings.NewReader(m), iotest.ErrReader(io.ErrClosedPipe))) == nil {
				t.Error("a failure to read was lost")
			}
			err = errors.Join(err, w.Add("key", flags, received, strings.NewReader(m)))
		}
		return err
	})
	entries, got := scan(t, written)
	if !slices.Equal(got, messages) {
		t.Fatalf("%q came back as %q", messages, got)
	}
	copied := write(func(w *Writer) (err error) {
		for _, e := range entries {
			if e.Key != "key" || e.Void || !slices.Equal(e.Flags, flags) || e.Received.Format(time.RFC3339Nano) != received.Format(time.RFC3339Nano) {
				t.Errorf("one of %q came back as %+v", messages, e)
			}
			err = errors.Join(err, w.Keep(e))
		}
		return err
	})
	if copied != written {
		t.Errorf("%q was copied as %q", written, copied)
	}
}

func TestWhatIsWrittenComesBackExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"\n", "\n", "\r\n", "\r", ">", "From ", fromLine, "A: b\n", " ", "Status: O\n", "X-Status: F\n", "X-Mozilla-Status: 0008\n",
		"Content-Length: 0\n", "X-UMS-Export: k 2001-01-01T00:00:00Z eol=0\n", strings.Repeat(">", 5000),
	}
	messages := make([]string, 500)
	for i := range messages {
		for range random.IntN(10) {
			messages[i] += pieces[random.IntN(len(pieces))]
		}
	}
	for some := range slices.Chunk(messages, 10) {
		roundTrip(t, some)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(fromLine + "Content-Length: 2\nStatus: R\n\na\n\n" + fromLine + "X-UMS-Export: k 2001-01-01T00:00:00Z eol=0\n>From ")
	f.Fuzz(func(t *testing.T, file string) {
		entries, _ := scan(t, file)
		next := int64(lead([]byte(file[:min(len(file), lookAhead)])))
		for _, e := range entries {
			if e.Start != next || e.End <= e.Start || e.first < e.Start || e.last > e.End {
				t.Fatalf("after %d comes %+v", next, e)
			}
			next = e.End
		}
		if next != int64(len(file)) {
			t.Fatalf("the entries end at %d of %d", next, len(file))
		}
		roundTrip(t, []string{file, file})
	})
}
