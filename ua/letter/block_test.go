package letter

import (
	"errors"
	"io"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func all(t fataler, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

func block(t fataler, message string) (*Block, string) {
	t.Helper()
	b, rest, err := ReadBlock(strings.NewReader(message))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return b, all(t, rest)
}

func FuzzLineEnds(f *testing.F) {
	for _, text := range []string{"", "a", "\r", "a\nb\r\nc\rd\r\r\n", "\n\r", "\r\nx"} {
		f.Add(text, 0)
		f.Add(text, smallBuffer-1)
	}
	lenient, strict := regexp.MustCompile(`\r?\n`), regexp.MustCompile(`\r\n|\r|\n`)
	f.Fuzz(func(t *testing.T, text string, padding int) {
		text = strings.Repeat("x", padding&(2*smallBuffer-1)) + text
		if got := all(t, CRLF(strings.NewReader(text))); got != lenient.ReplaceAllString(text, "\r\n") {
			t.Errorf("CRLF gave %q for %q", got, text)
		}
		want := strict.ReplaceAllString(text, "\r\n")
		if want != "" {
			want = strings.TrimSuffix(want, "\r\n") + "\r\n"
		}
		if got := all(t, StrictCRLF(strings.NewReader(text))); got != want {
			t.Errorf("StrictCRLF gave %q for %q", got, text)
		}
	})
}

func TestBlockEditing(t *testing.T) {
	b, rest := block(t, "To: a@x,\n\tTeam: b@x;\r\nBCC : c@x\r\nSubject:  caf\xe9 \r\nto: Zo\xe9 <d@x>\r\nbcc: e@x\r\n\r\nBcc: body\r\n")
	if got := b.Mailboxes("TO"); !slices.Equal(got, []Mailbox{{"", "a@x"}, {"", "b@x"}, {"Zoé", "d@x"}}) {
		t.Errorf("To is %v", got)
	}
	if b.Count("Bcc") != 2 || b.Values("to")[0] != "a@x,\tTeam: b@x;" || b.Header().Subject != "café" || !b.Complete() {
		t.Errorf("misread %q", b.Bytes())
	}
	b.Delete("Bcc")
	b.Prepend("Received", "from a\r\n\tby b")
	b.Append("X-Note", "one\r\n\r\nFrom: x\nBcc:\ry")
	want := "Received: from a\r\n\tby b\r\nTo: a@x,\n\tTeam: b@x;\r\nSubject:  caf\xe9 \r\nto: Zo\xe9 <d@x>\r\n" +
		"X-Note: one\r\n From: x\r\n Bcc: y\r\n\r\nBcc: body\r\n"
	if got := string(b.Bytes()) + rest; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAddedFieldsStandAlone(t *testing.T) {
	for message, want := range map[string]string{
		"Subject: a":     "Subject: a\r\nFrom: a@x\r\n",
		" , b@y\r\n\r\n": "From: a@x\r\n\r\n , b@y\r\n\r\n",
	} {
		b, rest := block(t, message)
		if b.Append("From", "a@x"); string(b.Bytes())+rest != want {
			t.Errorf("%q became %q and %q", message, b.Bytes(), rest)
		}
	}
}

func TestBlockLimits(t *testing.T) {
	full := "X: " + strings.Repeat("x", maxBlock-len("X: \r\n")) + "\r\n"
	if b, _ := block(t, full+"\r\nbody"); len(b.Bytes()) != maxBlock {
		t.Errorf("kept %d bytes", len(b.Bytes()))
	}
	long := full + "Y: y\r\n\r\nbody"
	if _, rest, err := ReadBlock(strings.NewReader(long)); !errors.Is(err, ErrLongHeader) || all(t, rest) != long {
		t.Errorf("a long header gave %v", err)
	}
	text := strings.Repeat("no header\n", maxBlock/5)
	if b, rest := block(t, "From: a@x\n"+text); rest != text || b.Complete() || !b.mayHideFrom() {
		t.Error("misread a long text without an empty line")
	}
	if _, _, err := ReadBlock(iotest.TimeoutReader(strings.NewReader("A: b\r\n"))); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("a failing source gave %v", err)
	}
}

var honestSenders = map[string]Mailbox{
	"From: a@x.org":                            {"", "a@x.org"},
	"FROM:<a+b@x.org> ":                        {"", "a+b@x.org"},
	"From: root@host (Cron Daemon)":            {"Cron Daemon", "root@host"},
	"From: Ann (at (the) work) <a@x> (really)": {"Ann", "a@x"},
	"From: Doe, Jane Q. <a@x>":                 {"Doe, Jane Q.", "a@x"},
	"From: Doe, Jane, PhD <a@x>":               {"Doe, Jane, PhD", "a@x"},
	"From: H\xe9l\xe8ne\r\n <a@x>":             {"Hélène", "a@x"},
	"From: =?utf-8?q?Zo=C3=A9,_B?= <a@x>":      {"Zoé, B", "a@x"},
	"From: Zoé <zoé@bücher.example>":           {"Zoé", "zoé@bücher.example"},
	`From: "b@y via \"List\": (x)" <a@x>`:      {`b@y via "List": (x)`, "a@x"},
	"From: a@x <a@x>":                          {"a@x", "a@x"},
	"From: [Shop] News <a@x>":                  {"[Shop] News", "a@x"},
	`From: "a b"@x`:                            {"", `"a b"@x`},
	"From: a@x\r\nbody without an empty line":  {"", "a@x"},
}

var doubtfulSenders = []string{
	"Subject: none", "From:", "From: root", "From: <>", "From: Ann",
	"From: a@x\r\nFrom: a@x", "From: a@x\r\nfrom : b@y", "From : a@x",
	"From: a@x\r\nX: y\rFrom: b@y", "X: y\r\r\nFrom: a@x", "From: a@x\r\nX: \x00",
	"From: a@x\r\nstray\r\nFrom: b@y", "From: a@x\r\nFrom\v: b@y", "From: a@x\r\nFrom\r\n : b@y",
	"From: a@x, b@y", "From: a@x b@y", "From: a@x; b@y", "From: Team: a@x;", "From: <a@x> <b@y>",
	"From: b@y <a@x>", "From: b@y, Ann <a@x>", "From: <a@x> b@y", `From: "b"@y <a@x>`,
	"From: <@y:a@x>", "From: a@x@y", `From: "b@y"@x`, "From: a@x(.y).z", "From: a@x.", `From: a\@x@y`,
	"From: a@x (b@y", `From: "Ann <a@x>`, "From: Ann <a@x", "From: Ann) <a@x>", "From: <a@x (b@y)>",
	`From: "<b@y>" <a@x>`, "From: (<b@y>) a@x", "From: =?utf-8?q?=3Cb=40y=3E?= <a@x>",
	"From: =?utf-8?q?b=40y=00?= <a@x>", "From: =?utf-8?q?b=40y?=@x", "From: \u202ey@b <a@x>", "From: a\xff@x",
}

func TestSender(t *testing.T) {
	for header, want := range honestSenders {
		b, _ := block(t, header+"\r\n\r\nFrom: body@y\r\n")
		if got, ok := b.Sender(); !ok || got != want {
			t.Errorf("%q gave %q, %v", header, got, ok)
		}
	}
	for _, header := range doubtfulSenders {
		b, _ := block(t, header+"\r\n\r\n")
		if got, ok := b.Sender(); ok {
			t.Errorf("%q passed as %q", header, got)
		}
	}
}

func FuzzBlock(f *testing.F) {
	for header := range honestSenders {
		f.Add(header+"\r\n\r\nbody", "a\r\n b")
	}
	for _, header := range doubtfulSenders {
		f.Add(header, "\nFrom: b@y")
	}
	f.Fuzz(func(t *testing.T, message, value string) {
		b, rest := block(t, message)
		if got := string(b.Bytes()) + rest; got != message {
			t.Fatalf("came back as %q", got)
		}
		if sender, ok := b.Sender(); ok {
			other, err := mail.ParseAddressList(b.Values("from")[0])
			if err == nil && (len(other) != 1 || other[0].Address != strings.ReplaceAll(sender.Address, `"`, "")) {
				t.Fatalf("the sender is %q, but net/mail finds %q", sender, other)
			}
		}
		b.Prepend("A", value)
		b.Append("Z", value)
		if again, _ := block(t, string(b.Bytes())+rest); len(again.fields) != len(b.fields) {
			t.Fatalf("%d fields were written as %q", len(b.fields), b.Bytes())
		}
	})
}
