package talk

import (
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/ums/tism"
)

func FuzzAPostIsBoundedText(f *testing.F) {
	f.Add("caf\xe9\r\n", false)
	f.Add(strings.Repeat("\xffa", MaxText/2), false)
	f.Add("Content-Type: multipart/mixed; boundary=b\r\n\r\n"+strings.Repeat("--b\r\nContent-Type: image/png\r\n\r\nx\r\n", 200), true)
	f.Fuzz(func(t *testing.T, body string, mail bool) {
		var p Post
		p.Fill(tism.Summary{Type: map[bool]tism.Type{false: tism.Text, true: tism.Mail}[mail]}, strings.NewReader(body))
		if len(p.Text) > MaxText || len(p.Attachments) > maxAttachments || !utf8.ValidString(p.Text+strings.Join(p.Attachments, "/")) {
			t.Errorf("%d bytes of text and %d attachments: %.80q", len(p.Text), len(p.Attachments), p.Text)
		}
		if !mail && len(body) > MaxText && !p.Cut {
			t.Error("a long text is not marked as cut")
		}
	})
}
