package mx_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-msgauth/dkim"
	"github.com/miekg/dns"

	"example.org/ums/gateways/mx"
)

var signingKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func sign(t *testing.T, domain, message string) string {
	t.Helper()
	var signed strings.Builder
	options := &dkim.SignOptions{Domain: domain, Selector: "s", Signer: signingKey, HeaderKeys: []string{"From", "Subject"}}
	if err := dkim.Sign(&signed, strings.NewReader(message), options); err != nil {
		t.Fatal(err)
	}
	return signed.String()
}

func from(field string) string { return "From: " + field + "\r\nSubject: Hello\r\n\r\nHello.\r\n" }

// lame answers as a server that knows nothing of a name, and will not ask.
func lame(out dns.ResponseWriter, query *dns.Msg) {
	_ = out.WriteMsg(new(dns.Msg).SetReply(query).SetEdns0(1232, false))
}

// onlyIPv6 gives a name's IPv6 address, and fails over any other record.
func onlyIPv6(out dns.ResponseWriter, query *dns.Msg) {
	reply := new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
	if asked := query.Question[0]; asked.Qtype == dns.TypeAAAA {
		reply.Rcode = dns.RcodeSuccess
		reply.Answer = []dns.RR{&dns.AAAA{Hdr: dns.RR_Header{Name: asked.Name, Rrtype: asked.Qtype, Class: asked.Qclass}, AAAA: net.ParseIP("2001:db8::1")}}
	}
	_ = out.WriteMsg(reply)
}

func TestOrigins(t *testing.T) {
	g := start(t, mx.Config{})
	key := "v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(signingKey.Public().(ed25519.PublicKey))
	for domain, policy := range map[string]string{
		"bank.example": "p=reject", "strict.example": "p=reject; adkim=s; aspf=s", "shop.example": "p=quarantine; sp=none",
		"lax.example": "p=none; sp=reject", "trial.example": "p=reject; pct=0", "trial2.example": "p=quarantine; pct=0",
		"sloppy.example": "P=Reject; fo=x; pct=all; junk", "xn--bcher-kva.example": "p=reject", "a.co.uk": "p=reject", "co.uk": "p=reject",
	} {
		g.internet.Add(fmt.Sprintf(`_dmarc.%s TXT "v=DMARC1; %s"`, domain, policy), "_dmarc."+domain+` TXT "other"`)
	}
	for _, domain := range []string{"bank.example", "mail.bank.example", "strict.example", "mail.strict.example", "evil.example", "b.co.uk"} {
		g.internet.Add(fmt.Sprintf(`s._domainkey.%s TXT %q`, domain, key))
	}
	for _, domain := range []string{"ok.bank.example", "ok.strict.example", "evil.example", "out.there.example", "flaky.example"} {
		g.internet.Add(domain + ` TXT "v=spf1 ip4:` + outside + ` -all"`)
	}
	g.internet.Add(`bank.example TXT "v=spf1 -all"`, `hard.example TXT "v=spf1 -all"`, `soft.example TXT "v=spf1 ~all"`)
	g.internet.Break("_dmarc.flaky.example")
	g.internet.Break("down.bank.example")
	g.internet.Break("s._domainkey.down.bank.example")
	g.internet.Break("down.example")
	g.internet.Break("down.lax.example")
	g.internet.Answer("lame.bank.example", dns.HandlerFunc(lame))
	g.internet.Answer("s._domainkey.lame.bank.example", dns.HandlerFunc(lame))
	g.internet.Answer("_dmarc.lame.example", dns.HandlerFunc(lame))
	g.internet.Answer("half.example", dns.HandlerFunc(onlyIPv6))
	g.internet.Add(`half.bank.example TXT "v=spf1 a:half.example -all"`, "six.example AAAA 2001:db8::1", "four.example A "+outside,
		`hosts.bank.example TXT "v=spf1 a:six.example a:six.example a:six.example a:four.example -all"`)

	const inbox, junk, refused, deferred = "inbox", "junk", "550 5.7.1", "451 4.4.3"
	bank, evil := from("a@bank.example"), from("a@evil.example")
	var many string
	for i := range 9 {
		many += fmt.Sprintf("a@d%d.example, ", i)
	}
	for _, tc := range []struct{ name, sender, message, want, results string }{
		{"forged", "bank.example", bank, refused, ""},
		{"vouched for by others", "evil.example", sign(t, "evil.example", bank), refused, ""},
		{"SPF, relaxed", "ok.bank.example", bank, inbox, "dmarc=pass header.from=bank.example"},
		{"SPF, strict", "ok.strict.example", from("a@strict.example"), refused, ""},
		{"DKIM, forwarded", "hard.example", sign(t, "bank.example", bank), inbox, "dkim=pass header.d=bank.example"},
		{"DKIM, relaxed", "x.example", sign(t, "mail.bank.example", bank), inbox, "dmarc=pass"},
		{"DKIM, strict", "x.example", sign(t, "mail.strict.example", from("a@strict.example")), refused, ""},
		{"DKIM, strict and exact", "x.example", sign(t, "strict.example", from("a@STRICT.example")), inbox, "dmarc=pass"},
		{"DKIM, altered", "x.example", sign(t, "bank.example", bank) + "Pay.\r\n", refused, ""},
		{"DKIM, large", "x.example", sign(t, "bank.example", bank+strings.Repeat("Pay.\r\n", 400_000)), inbox, "dmarc=pass"},
		{"DKIM, altered after much space", "x.example", sign(t, "bank.example", bank) + strings.Repeat("\r\n", 400_000) + "Pay.\r\n", refused, ""},
		{"DKIM, bare LF", "x.example", strings.ReplaceAll(sign(t, "bank.example", bank), "\r\n", "\n"), inbox, "dmarc=pass"},
		{"DKIM, no body", "x.example", strings.TrimSuffix(sign(t, "bank.example", "From: a@bank.example\r\n\r\n"), "\r\n"), inbox, "dmarc=pass"},
		{"DKIM, after a bad one", "x.example", "DKIM-Signature: v=1; d=a;dkim=pass\r\n" + sign(t, "bank.example", bank), inbox, "dkim=permerror header.d=a;\r\n\tdkim=pass"},
		{"DKIM, after too many", "x.example", strings.Repeat("DKIM-Signature: v=1\r\n", 8) + sign(t, "bank.example", bank), refused, ""},
		{"DKIM, costly", "x.example", "DKIM-Signature: h=" + strings.Repeat("a:", 9000) + "\r\n" + sign(t, "evil.example", evil), inbox, "dkim=permerror;\r\n\tdmarc"},
		{"public suffix", "x.example", sign(t, "b.co.uk", from("a@a.co.uk")), refused, ""},
		{"no policy from a public suffix", "x.example", from("a@c.co.uk"), inbox, "dmarc=none"},
		{"subdomain", "x.example", from("a@x_y.bank.example"), refused, ""},
		{"quarantine", "x.example", from("a@shop.example"), junk, "dmarc=fail"},
		{"sp=none", "x.example", from("a@www.shop.example"), inbox, "dmarc=fail"},
		{"p=none", "x.example", from("a@lax.example"), inbox, "dmarc=fail"},
		{"sp=reject", "x.example", from("a@www.lax.example"), refused, ""},
		{"pct, reject", "x.example", from("a@trial.example"), junk, ""},
		{"pct, quarantine", "x.example", from("a@trial2.example"), inbox, ""},
		{"flawed record", "x.example", from("a@sloppy.example"), refused, ""},
		{"SPF, hard", "hard.example", from("a@hard.example"), junk, "spf=fail"},
		{"SPF, hard but signed", "hard.example", sign(t, "evil.example", from("a@hard.example")), inbox, "spf=fail"},
		{"SPF, soft", "soft.example", from("a@soft.example"), inbox, "spf=softfail"},
		{"report", "", from("a@out.there.example"), inbox, "spf=pass smtp.helo=out.there.example"},
		{"its own spam flag", "evil.example", "X-Spam-Flag: YES\r\n" + evil, inbox, ""},

		{"policy unknown", "x.example", from("a@flaky.example"), deferred, ""},
		{"policy unknown, but aligned", "flaky.example", from("a@flaky.example"), inbox, "dmarc=temperror"},
		{"aligned SPF unknown", "down.bank.example", bank, deferred, ""},
		{"aligned SPF unknown, but signed", "down.bank.example", sign(t, "bank.example", bank), inbox, "spf=temperror"},
		{"aligned key unknown", "x.example", sign(t, "down.bank.example", bank), deferred, ""},
		{"policy at a lame server", "x.example", from("a@lame.example"), deferred, ""},
		{"SPF at a lame server", "lame.bank.example", bank, deferred, ""},
		{"key at a lame server", "x.example", sign(t, "lame.bank.example", bank), deferred, ""},
		{"address of the client's family unknown", "half.bank.example", bank, deferred, ""},
		{"hosts of the other family", "hosts.bank.example", bank, inbox, "spf=pass"},
		{"another's SPF unknown", "down.example", bank, refused, ""},
		{"SPF unknown, p=none", "down.lax.example", from("a@lax.example"), inbox, "dmarc=temperror"},

		{"two fields", "evil.example", "From: a@evil.example\r\n" + bank, refused, ""},
		{"a field added to signed mail", "x.example", "From: a@bank.example\r\n" + sign(t, "evil.example", evil), refused, ""},
		{"two mailboxes", "evil.example", from("a@evil.example, a@bank.example"), refused, ""},
		{"two, both good", "evil.example", sign(t, "bank.example", from("a@evil.example, a@bank.example")), inbox, ""},
		{"space before the colon", "evil.example", "FROM : a@bank.example\r\n" + evil, refused, ""},
		{"after a stray line", "evil.example", "From: a@evil.example\r\nstray\r\n" + bank, refused, ""},
		{"after a bare CR", "evil.example", "X: a\rFrom: a@bank.example\r\n" + evil, refused, ""},
		{"after a byte-order mark", "evil.example", "\ufeff" + bank, refused, ""},
		{"unclosed", "evil.example", from("<a@evil.example> <a@bank.example"), refused, ""},
		{"encoded", "evil.example", from("=?utf-8?q?=3Ca=40bank.example=3E?="), refused, ""},
		{"folded, with a comment and a dot", "evil.example", from("A\r\n <a@Bank.Example.> (b)"), refused, ""},
		{"in Unicode", "evil.example", from("a@bücher.example"), refused, ""},
		{"a list's name for its poster", "evil.example", from(`"a@bank.example via List" <list@evil.example>`), inbox, ""},
		{"no domain", "evil.example", from("MAILER-DAEMON"), inbox, "dmarc=none"},
		{"unreadable domain", "evil.example", from("<a@b\x00ank.example>"), junk, "dmarc=permerror"},
		{"too many to check", "evil.example", from(many + "a@bank.example"), junk, "dmarc=permerror"},
		{"past the end of what is read", "evil.example", "X: " + strings.Repeat("a", 1<<20) + "\r\n" + bank, junk, "dmarc=permerror"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			g := *g
			g.t = t
			c := g.hello(g.outer)
			if tc.sender != "" {
				tc.sender = "b@" + tc.sender
			}
			c.Begin(tc.sender, alice)
			if tc.want != inbox && tc.want != junk {
				c.Chunk(tc.message, tc.want)
				return
			}
			c.Chunk(tc.message, "250")
			got := g.next()
			trace, _ := got.split()
			if contains(t, trace, tc.results); got.junk != (tc.want == junk) {
				t.Errorf("junk is %v, with %s", got.junk, trace)
			}
		})
	}
}

func TestOnlyTheAuthorsOwnDomainVouches(t *testing.T) {
	g := start(t, mx.Config{})
	key := "v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(signingKey.Public().(ed25519.PublicKey))
	g.internet.Add(`there.example TXT "v=spf1 ip4:`+outside+` -all"`, fmt.Sprintf(`s._domainkey.signs.example TXT %q`, key))
	for message, want := range map[string]bool{
		from("a@there.example"):                           true,
		sign(t, "signs.example", from("a@signs.example")): true,
		sign(t, "signs.example", from("a@other.example")): false,
		from("a@there.example, a@other.example"):          false,
		"Subject: From nobody\r\n\r\n":                    false,
	} {
		if got := g.send(g.outer, message).vouched; got != want {
			t.Errorf("vouched is %v for %q", got, message)
		}
	}
}
