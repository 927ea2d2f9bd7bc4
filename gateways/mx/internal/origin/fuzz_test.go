package origin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"testing"

	"example.org/ums/gateways/mx/internal/header"
	"example.org/ums/ua/letter"
)

// Whatever the message, the field has only our words and domain names, and the
// author whom ums would show is among those whose policies are asked for.
func FuzzCheck(f *testing.F) {
	f.Add("a@b.example", "b.example", []byte("From: A <a@b.example>\r\n\r\n"))
	f.Add("", "[::1]", []byte("DKIM-Signature: v=1; a=rsa-sha256; d=b;x; s=a; h=from; bh=AA==; b=AA==\r\nfrom : g: a@b, c@d;\r\n"))
	f.Add("a@b@c", "", []byte("stray\r\n folded\r\nFrom: \"a\" (b) <@c:d@e.f>\r\n"))
	checker := Checker{&net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("there is no DNS")
	}}}
	plain := regexp.MustCompile(`^Authentication-Results: mx(;\r\n\t[a-z]+=[a-z]+( [a-z.]+=("[\w.-]+"|[\w.-]+))?)+\r\n$`)
	f.Fuzz(func(t *testing.T, from, helo string, raw []byte) {
		message, _ := io.ReadAll(letter.CRLF(bytes.NewReader(raw)))
		h := header.Parse(message)
		verdict := checker.Check(t.Context(), Message{
			IP: netip.MustParseAddr("192.0.2.1"), Helo: helo, From: from, Header: h, Open: func() io.Reader { return bytes.NewReader(message) },
		})
		if field := verdict.Field("mx"); !plain.MatchString(field) {
			t.Errorf("the field is %q", field)
		}
		authors, all := authorsOf(h)
		trace := "Received: by mx\r\n"
		if !h.CanFollow() {
			trace += "\r\n"
		}
		shown, _ := letter.Summarise(bytes.NewReader(append([]byte(trace), message...)))
		for _, mailbox := range shown.From {
			if _, domain := mailbox.Split(); all && canonical(domain) != "" && !slices.Contains(authors, canonical(domain)) {
				t.Errorf("%q is shown, and only %q are checked", domain, authors)
			}
		}
	})
}

// No tag before it can weaken a policy's last word.
func FuzzPolicy(f *testing.F) {
	f.Add("v=DMARC1; p=none; sp = Quarantine ;pct=999;;=")
	f.Fuzz(func(t *testing.T, record string) {
		if p := parsePolicy(record+";sp=reject;pct=100", true); p.action != actions["reject"] || p.percent != 100 {
			t.Errorf("the policy is %+v", p)
		}
	})
}
