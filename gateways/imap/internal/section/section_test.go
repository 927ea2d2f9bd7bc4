package section

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"mime"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/internal/check"
	"example.org/ums/ua/letter"
)

// fileNames returns the names in a structure as a client that knows encoded
// words finds them, after checking that RFC 2231 would give the same.
func fileNames(t *testing.T, structure imap.BodyStructure) (names []string) {
	structure.Walk(func(_ []int, part imap.BodyStructure) bool {
		single, ok := part.(*imap.BodyStructureSinglePart)
		if !ok || single.Filename() == "" {
			return true
		}
		names = append(names, single.Filename())
		extended := single.Params["name*"]
		if d := single.Disposition(); d != nil && d.Params["filename"] != "" {
			extended = d.Params["filename*"]
		}
		if _, params, _ := mime.ParseMediaType("a; b*=" + extended); extended != "" && params["b"] != single.Filename() {
			t.Errorf("%q is also spelled %q", single.Filename(), extended)
		}
		return true
	})
	return names
}

func TestSamples(t *testing.T) {
	fetch := serve(t)
	for name, want := range samples(t) {
		got := fetch(t, want.mail, imap.FetchOptions{})
		if names := fileNames(t, got.BodyStructure); got.Envelope.Subject != want.Subject || !slices.Equal(names, want.Attachments) {
			t.Errorf("%s has the subject %q and the files %q", name, got.Envelope.Subject, names)
		}
	}
}

func TestEnvelopeOfOddFields(t *testing.T) {
	got := serve(t)(t, "Subject: =?utf-8?q?=3D=3Futf-8=3Fq=3Fa=3F=3D?=\nFrom: Zo\xe9 Doe\nTo: \xc3\xa9: root;\nCc: \"a@b\"\n\n", imap.FetchOptions{}).Envelope
	want := []imap.Address{
		{Name: "Zoé Doe", Mailbox: noMailbox, Host: noDomain},
		{Mailbox: "=?utf-8?b?w6k=?="}, {Mailbox: "root", Host: noDomain}, {},
		{Mailbox: "a@b", Host: noDomain},
	}
	if got.Subject != "=?utf-8?q?a?=" || !slices.Equal(slices.Concat(got.From, got.To, got.Cc), want) {
		t.Errorf("got %+v", got)
	}
}

func TestOutermostSectionsNeedNoOutline(t *testing.T) {
	mail, _ := stored(t, "\ufeffTo: a\n b\nX: c\n\ntext")
	failure := errors.New("no outline")
	outline := func() (*letter.Part, error) { return nil, failure }
	for want, item := range map[string]imap.FetchItemBodySection{
		"X: c\n\ntext":              {Partial: &imap.SectionPartial{Offset: 12, Size: math.MaxInt64}},
		"":                          {Partial: &imap.SectionPartial{Offset: math.MaxInt64, Size: math.MaxInt64}},
		"text":                      {Specifier: imap.PartSpecifierText},
		"\ufeffTo: a\n b\nX: c\n\n": {Specifier: imap.PartSpecifierHeader},
		"To: a\n b\n\n":             {Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"TO"}},
	} {
		r, err := Body(mail, outline, &item)
		check.OK(t, err)
		if got, _ := io.ReadAll(r); string(got) != want || r.Size() != int64(len(want)) {
			t.Errorf("%v is %q, of size %d", item, got, r.Size())
		}
	}
	if _, err := Body(mail, outline, &imap.FetchItemBodySection{Part: []int{1}}); !errors.Is(err, failure) {
		t.Errorf("a part gave %v", err)
	}
}

func TestFieldsOfAnEndlessHeaderAreWhole(t *testing.T) {
	mail, _ := stored(t, "To: a\r\nTo: "+strings.Repeat("b", 2<<20)+"\r\n\r\n")
	r, err := Body(mail, nil, &imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"to"}})
	check.OK(t, err)
	if got, _ := io.ReadAll(r); string(got) != "To: a\r\n\r\n" {
		t.Errorf("got %.100q", got)
	}
}

func TestUnknownEncodingIsRefusedOnlyForBinary(t *testing.T) {
	mail, outline := stored(t, "Content-Transfer-Encoding: x-uuencode\r\n\r\nbegin")
	_, err := BinarySize(mail, outline, &imap.FetchItemBinarySectionSize{Part: []int{1}})
	if refusal, ok := errors.AsType[*imap.Error](err); !ok || refusal.Code != imap.ResponseCodeUnknownCTE {
		t.Errorf("got %v", err)
	}
	if _, size, err := Binary(mail, outline, new(imap.FetchItemBinarySection)); err != nil || size != mail.Size() {
		t.Errorf("the whole message has %d bytes, with error %v", size, err)
	}
}

func TestBinaryStreamsAnyRange(t *testing.T) {
	content := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for encoding, body := range map[string]string{"base64": base64.StdEncoding.EncodeToString(content), "binary": string(content)} {
		mail, outline := stored(t, "Content-Transfer-Encoding: "+encoding+"\r\n\r\n"+body)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		size, err := BinarySize(mail, outline, &imap.FetchItemBinarySectionSize{Part: []int{1}})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || size != int64(len(content)) || used > 1<<20 {
			t.Errorf("%s: measured %d bytes in %d of memory, with error %v", encoding, size, used, err)
		}
		for partial, want := range map[imap.SectionPartial][]byte{
			{Offset: 70001, Size: 99999}:                 content[70001:170000],
			{Offset: size - 5, Size: math.MaxInt64}:      content[size-5:],
			{Offset: math.MaxInt64, Size: math.MaxInt64}: nil,
		} {
			r, size, err := Binary(mail, outline, &imap.FetchItemBinarySection{Part: []int{1}, Partial: &partial})
			check.OK(t, err)
			if got, _ := io.ReadAll(r); !bytes.Equal(got, want) || size != int64(len(want)) {
				t.Errorf("%s: %v has %d bytes, of size %d", encoding, partial, len(got), size)
			}
		}
	}
}

// checkAnswers has a client fetch a message, and holds the answers against each
// other and against the grammar of RFC 9051 section 9.
func checkAnswers(t *testing.T, fetch fetcher, mail string) {
	t.Helper()
	items := everySection(nil, []int{1}, []int{2, 1})
	got := fetch(t, mail, imap.FetchOptions{BodySection: items})
	section := func(specifier imap.PartSpecifier) string {
		return string(got.FindBodySection(&imap.FetchItemBodySection{Specifier: specifier}))
	}
	if section("") != mail || section(imap.PartSpecifierHeader)+section(imap.PartSpecifierText) != mail {
		t.Fatalf("%q does not come back whole", mail)
	}
	checkEnvelope(t, got.Envelope)
	checkStructure(t, got.BodyStructure, nil, func(part []int) []byte {
		item := &imap.FetchItemBodySection{Part: part}
		return fetch(t, mail, imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{item}}).FindBodySection(item)
	})
}

func checkEnvelope(t *testing.T, e *imap.Envelope) {
	for _, list := range [][]imap.Address{e.From, e.Sender, e.ReplyTo, e.To, e.Cc, e.Bcc} {
		inGroup := false
		for _, address := range list {
			if address.Host == "" {
				if inGroup = !inGroup; inGroup != address.IsGroupStart() {
					t.Fatalf("the groups in %q do not pair up", list)
				}
			}
		}
		if inGroup {
			t.Fatalf("a group in %q is left open", list)
		}
	}
	if text := fmt.Sprint(*e); strings.ContainsAny(text, "\x00\r\n") {
		t.Fatalf("the envelope is %q", text)
	}
}

// checkStructure checks a message or multipart whose parts go under a number.
func checkStructure(t *testing.T, structure imap.BodyStructure, under []int, body func(part []int) []byte) {
	structure.Walk(func(path []int, part imap.BodyStructure) bool {
		s, ok := part.(*imap.BodyStructureSinglePart)
		if !ok {
			return true
		}
		path = slices.Concat(under, path)
		content := body(path)
		lines := int64(bytes.Count(content, []byte("\n")))
		switch {
		case int(s.Size) != len(content), s.Type == "multipart", s.MediaType() == "message/global",
			strings.Contains(fmt.Sprint(*s, *s.Extended, s.Disposition()), "\x00"),
			s.Type == "text" && (s.Text == nil || s.Text.NumLines != lines),
			s.MediaType() == "message/rfc822" && (s.MessageRFC822 == nil || s.MessageRFC822.NumLines != lines):
			t.Fatalf("part %v is %+v, with the body %q", path, s, content)
		case s.MessageRFC822 != nil:
			checkEnvelope(t, s.MessageRFC822.Envelope)
			checkStructure(t, s.MessageRFC822.BodyStructure, path, body)
		}
		return true
	})
}

func TestAnyMixOfLinesIsServed(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\r\n", "\r", "text", " folded\n", "\x00\xff", "--a\n", "--a\r\n", "--a--\n", "--b\n", "--b--",
		"Content-Type: multipart/mixed; boundary=a\n\n--a\n", "Content-Type: multipart/digest; boundary=b\r\n\r\n--b\r\n",
		"Content-Type: multipart/x\n", "Content-Type: message/rfc822\n\n", "Content-Type: message/global\n\n",
		"Content-Type: text/x; name*=''%00%0A; =; ", "Content-Disposition: a; \xff=\"", "Content-Transfer-Encoding: ",
		"Content-Language: ", "Content-ID: ", "Subject: ", "To: ", "To: g:", ";", ",", ":", "<", "@", "\"", "(", "=?utf-8?q?=00=0D?=",
	}
	fetch, random := serve(t), rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var mail strings.Builder
		for range random.IntN(40) {
			mail.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkAnswers(t, fetch, mail.String())
	}
}

func FuzzFetch(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample.mail)
	}
	f.Add(strings.Repeat("Content-Type: message/rfc822\n\n", 100))
	fetch := serve(f)
	f.Fuzz(func(t *testing.T, mail string) { checkAnswers(t, fetch, mail) })
}
