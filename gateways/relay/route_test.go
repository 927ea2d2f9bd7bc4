package relay_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"github.com/miekg/dns"

	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
)

func TestExchangersAreFoundInDNS(t *testing.T) {
	var many, firstFive []string
	for i := range 20 {
		many = append(many, fmt.Sprintf("b.example MX %d mx%[1]d.b.example", 19-i))
		firstFive = append(firstFive, fmt.Sprintf("guarded mx%d.b.example:25", i))
	}
	for name, c := range map[string]struct {
		records []string
		want    string
		dialed  []string
	}{
		"past a rude and a dead host": {
			[]string{"b.example MX 30 Good.b.example", "b.example MX 10 rude.b.example", "b.example MX 20 dead.b.example", "b.example MX 40 spare.b.example"},
			"sent", []string{"guarded rude.b.example:25", "guarded dead.b.example:25", "guarded good.b.example:25"},
		},
		"implicit":         {[]string{"b.example A 127.0.0.1"}, "sent", []string{"guarded b.example:25"}},
		"implicit by IPv6": {[]string{"b.example AAAA ::1"}, "sent", []string{"guarded b.example:25"}},
		"null":             {[]string{"b.example MX 0 .", "b.example A 127.0.0.1"}, "not-found 5.1.10", nil},
		"no such domain":   {nil, "not-found 5.1.2", nil},
		"no address":       {[]string{`b.example TXT "parked"`}, "not-found 5.1.2", nil},
		"too many":         {many, "unavailable 4.4.1", firstFive[:5]},
		"ourselves":        {[]string{"b.example MX 10 mail.a.example", "b.example MX 10 good.b.example"}, "invalid 5.4.6", nil},
		"ourselves second": {
			[]string{"b.example MX 10 dead.b.example", "b.example MX 20 mail.a.example", "b.example MX 30 good.b.example"},
			"unavailable 4.4.1", []string{"guarded dead.b.example:25"},
		},
		"ourselves by another name": {
			[]string{"b.example MX 10 alias.b.example", "b.example MX 20 good.b.example"}, "invalid 5.4.6", []string{"guarded alias.b.example:25"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Add(c.records...)
			w.start("b.example:25", script{})
			w.start("good.b.example:25", script{})
			w.start("rude.b.example:25", script{replies: map[string]string{"connect": "554 no service"}})
			w.start("alias.b.example:25", script{replies: map[string]string{"EHLO": "250 mail.a.example at your service"}})
			_ = w.carryHello(c.want)
			w.wantDialed(c.dialed...)
		})
	}
}

func TestAFailedLookUpPasses(t *testing.T) {
	for _, broken := range []uint16{dns.TypeMX, dns.TypeA, dns.TypeAAAA} {
		t.Run(dns.TypeToString[broken], func(t *testing.T) {
			w := newWorld(t)
			w.Answer("b.example", dns.HandlerFunc(func(out dns.ResponseWriter, query *dns.Msg) {
				reply := new(dns.Msg).SetReply(query)
				if reply.RecursionAvailable = true; query.Question[0].Qtype == broken {
					reply.Rcode = dns.RcodeServerFailure
				}
				_ = out.WriteMsg(reply)
			}))
			_ = w.carryHello("unavailable 4.4.3")
		})
	}
}

func TestAServerThatDoesNotKnowIsNotBelieved(t *testing.T) {
	w := newWorld(t)
	w.Answer("b.example", dns.HandlerFunc(func(out dns.ResponseWriter, query *dns.Msg) {
		_ = out.WriteMsg(new(dns.Msg).SetReply(query).SetEdns0(1232, false))
	}))
	_ = w.carryHello("unavailable 4.4.3")
}

func TestFailedTLSFallsBackOnANewConnection(t *testing.T) {
	for name, s := range map[string]script{
		"handshake": {secure: new(tls.Config)},
		"refusal":   {secure: new(tls.Config), replies: map[string]string{"STARTTLS": "454 not now"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			mx := w.exchanger(s)
			_ = w.carryHello("sent")
			mx.received(t, 1)
			w.wantDialed("guarded mx.b.example:25", "guarded mx.b.example:25")
		})
	}
}

func TestWhatIsSentAheadOfTLSIsDropped(t *testing.T) {
	w := newWorld(t)
	mx := w.exchanger(script{secure: w.certified("mx.b.example"), replies: map[string]string{"STARTTLS": "220 go\r\n250 forged\r\n550 forged"}})
	_ = w.carryHello("sent")
	mx.heard(t, ehlo, "STARTTLS", "tls "+ehlo, "tls "+mailFrom, "tls "+rcptBob, "tls DATA", "tls QUIT")
}

// certificate returns one of the kinds that a host at b.example may show.
func (w *world) certificate(kind string) *tls.Config {
	return map[string]*tls.Config{"good": w.certified("*.b.example"), "wrong": w.certified("another.example"), "broken": new(tls.Config), "no": nil}[kind]
}

func TestMTASTS(t *testing.T) {
	for _, c := range []struct {
		mode                     mtasts.Mode
		lists, certificate, want string
	}{
		{mtasts.Enforce, "mx.b.example", "good", "sent"},
		{mtasts.Enforce, "*.b.example", "good", "sent"},
		{mtasts.Enforce, "*.example", "good", "unavailable 4.7.5"},
		{mtasts.Enforce, "mx.b.example", "wrong", "unavailable 4.7.5"},
		{mtasts.Enforce, "mx.b.example", "broken", "unavailable 4.7.5"},
		{mtasts.Enforce, "mx.b.example", "no", "unavailable 4.7.5"},
		{mtasts.Testing, "other.b.example", "wrong", "sent"},
		{mtasts.None, "other.b.example", "no", "sent"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			w := newWorld(t)
			policy := mtasts.Policy{Mode: c.mode, MX: []string{c.lists}, MaxAge: time.Hour}
			w.Serve("mta-sts.b.example", policy)
			w.Add(`_mta-sts.b.example TXT "` + policy.Record() + `"`)
			w.exchanger(script{secure: w.certificate(c.certificate)})
			_ = w.carryHello(c.want)

			// Hiding the policy, even across a restart, changes nothing.
			w.Withdraw("_mta-sts.b.example")
			w.Withdraw("mta-sts.b.example")
			_ = w.carryHello(c.want)
		})
	}
}

func TestSmarthostTLS(t *testing.T) {
	for _, c := range []struct {
		smarthost         relay.Smarthost
		certificate, want string
	}{
		{relay.Smarthost{Address: "smart.b.example:587"}, "good", "sent"},
		{relay.Smarthost{Address: "smart.b.example:587"}, "wrong", "unavailable 4.7.5"},
		{relay.Smarthost{Address: "smart.b.example:587"}, "no", "unavailable 4.7.5"},
		{relay.Smarthost{Address: "smart.b.example:587", Lax: true}, "no", "sent"},
		{relay.Smarthost{Address: "smart.b.example:587", Lax: true, User: "u"}, "wrong", "unavailable 4.7.5"},
		{relay.Smarthost{Address: "smart.b.example:587", Lax: true, User: "u"}, "no", "unavailable 4.7.5"},
		{relay.Smarthost{Address: "smart.b.example:465", User: "u"}, "good", "sent"},
		{relay.Smarthost{Address: "smart.b.example:465", User: "u"}, "wrong", "unavailable 4.7.5"},
		{relay.Smarthost{Address: "127.0.0.1:2525", User: "u"}, "no", "sent"},
		{relay.Smarthost{Address: "localhost:2525"}, "wrong", "sent"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			w := newWorld(t)
			w.config.Smarthost = c.smarthost
			w.start(c.smarthost.Address, script{
				offers: []string{"AUTH PLAIN"}, secure: w.certificate(c.certificate), implicit: c.smarthost.Address == "smart.b.example:465",
			})
			_ = w.carryHello(c.want)
			w.wantDialed("trusted " + c.smarthost.Address)
		})
	}
}

func TestSmarthostLogin(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	plain, user, password := "AUTH PLAIN "+encode("\x00user\x00secret"), encode("user"), encode("secret")
	for name, c := range map[string]struct {
		script script
		want   string
		heard  []string
	}{
		"plain": {script{offers: []string{"AUTH LOGIN PLAIN"}}, "sent", []string{ehlo, plain, mailFrom, rcptBob, "DATA", "QUIT"}},
		"login": {
			script{offers: []string{"AUTH LOGIN"}, replies: map[string]string{"AUTH": "334 Pw==", user: "334 Pw==", password: "235 ok"}},
			"sent", []string{ehlo, "AUTH LOGIN", user, password, mailFrom, rcptBob, "DATA", "QUIT"},
		},
		"refused":     {script{offers: []string{"AUTH PLAIN"}, replies: map[string]string{"AUTH": "535 5.7.8 no"}}, "unavailable 4.7.8", []string{ehlo, plain, "QUIT"}},
		"not offered": {script{}, "unavailable 4.4.1", []string{ehlo, "QUIT"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.config.Smarthost = relay.Smarthost{Address: "127.0.0.1:2525", User: "user", Password: "secret"}
			smarthost := w.start("127.0.0.1:2525", c.script)
			_ = w.carryHello(c.want)
			smarthost.heard(t, c.heard...)
		})
	}
}

func TestOwnMailGoesOnlyToTheOldServer(t *testing.T) {
	w := newWorld(t)
	w.config.Smarthost.Address = "127.0.0.1:2525"
	m := message(hello, "carol@a.example")
	m.Domain, m.Own, m.Author = "a.example", true, ""
	w.carry(m, "not-found 5.1.1")

	w.config.OldServer = "old.a.example:25"
	// It may well have the name that this server took over.
	old := w.start("old.a.example:25", script{replies: map[string]string{"EHLO": "250 mail.a.example"}})
	w.carry(m, "sent")
	w.wantDialed("trusted old.a.example:25")
	if got := old.received(t, 1)[0]; got != hello {
		t.Errorf("mail with no author became %q", got)
	}
}
