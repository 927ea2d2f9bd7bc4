package letter

import (
	"bufio"
	"bytes"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"time"
)

// reportParts reads a report with the standard library, and checks its frame.
func reportParts(t *testing.T, report []byte) (header mail.Header, parts []string) {
	t.Helper()
	message, err := mail.ReadMessage(bytes.NewReader(report))
	if err != nil {
		t.Fatal(err)
	}
	mediaType, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	types := []string{mediaType, params["report-type"]}
	in := multipart.NewReader(message.Body, params["boundary"])
	for part, err := in.NextPart(); err == nil; part, err = in.NextPart() {
		types, parts = append(types, part.Header.Get("Content-Type")), append(parts, all(t, part))
	}
	want := []string{"multipart/report", "delivery-status", "text/plain; charset=utf-8", "message/delivery-status", "text/rfc822-headers"}
	if !slices.Equal(types, want) {
		t.Fatalf("the types are %q in %s", types, report)
	}
	return message.Header, parts
}

func TestReport(t *testing.T) {
	r := Report{
		Reporter: "x.org", To: "ann@x.org", Recipient: "bo@y.org", Status: "5.1.1", Reason: "550 5.1.1 No such\r\nuser", Remote: true,
		Advice: "Check the address.", Subject: "Café", MessageID: "1@x.org", ID: "2@x.org", Date: time.Unix(1e9, 0).UTC(),
	}
	header, parts := reportParts(t, r.Bytes())
	want := []string{
		"Not delivered to bo@y.org. The reason given was \"550 5.1.1 No such user\".\r\n\r\nCheck the address.\r\n",
		"Reporting-MTA: dns; x.org\r\n\r\nFinal-Recipient: rfc822; bo@y.org\r\nAction: failed\r\nStatus: 5.1.1\r\n" +
			"Diagnostic-Code: smtp; 550 5.1.1 No such user\r\n",
		"Subject: =?utf-8?b?Q2Fmw6k=?=\r\nMessage-ID: <1@x.org>\r\n",
	}
	if !slices.Equal(parts, want) || header.Get("Auto-Submitted") != "auto-replied" || !bytes.Equal(r.Bytes(), r.Bytes()) {
		t.Errorf("got %s", r.Bytes())
	}
	got := show(t, string(r.Bytes()))
	if got.Subject != "Undelivered: Café" || got.From[0].Address != "MAILER-DAEMON@x.org" || got.To[0].Address != r.To ||
		got.InReplyTo != r.MessageID || got.MessageID != r.ID || !got.Date.Equal(r.Date) {
		t.Errorf("the header is %+v", got.Header)
	}
	if got := typedAddress("zoé+a@y"); got != `utf-8; zo\x{E9}\x{2B}a@y` {
		t.Errorf("an address beyond ASCII is %s", got)
	}
}

func FuzzReport(f *testing.F) {
	for _, text := range []string{"", "a\r\nBcc: b@y\r\n\r\n--", "\xff\x00é", strings.Repeat("é", 2000), strings.Repeat("x", 2000)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report := Report{text, text, text, text, text, true, text, text, text, text, time.Time{}}.Bytes()
		header, parts := reportParts(t, report)
		for line := range bytes.SplitSeq(report, []byte("\r\n")) {
			if len(line) > maxLine || bytes.ContainsAny(line, "\r\n\x00") {
				t.Fatalf("a line is %q", line)
			}
		}
		_, perRecipient, _ := strings.Cut(parts[1], "\r\n\r\n")
		status, err := textproto.NewReader(bufio.NewReader(strings.NewReader(perRecipient + "\r\n"))).ReadMIMEHeader()
		if err != nil || len(status) != 4 || !is7bit([]byte(parts[1])) || header.Get("Bcc") != "" {
			t.Fatalf("got %s, and %v", report, err)
		}
	})
}
