package mx_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/gateways/internal/smtpd/smtpdtest"
	"example.org/ums/gateways/mx"
)

func TestTraceFields(t *testing.T) {
	g := start(t, mx.Config{})
	g.internet.Add(`there.example TXT "v=spf1 ip4:` + outside + ` -all"`)
	got := g.send(g.outer, note)
	want := regexp.QuoteMeta("Return-Path: <bob@there.example>\r\n"+
		"X-UMS-Signer: none (internet mail)\r\n"+
		"Authentication-Results: mx.here.example;\r\n\tspf=pass smtp.mailfrom=there.example;\r\n\tdkim=none;\r\n\tdmarc=none header.from=there.example\r\n"+
		"Received: from out.there.example ([192.0.2.7])\r\n\tby mx.here.example (ums) with ESMTP\r\n\tfor <alice@here.example>;\r\n\t") +
		`\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}\r\n` + regexp.QuoteMeta(note)
	if !regexp.MustCompile("^"+want+"$").MatchString(got.mail) || got.junk || got.from != "bob@there.example" {
		t.Errorf("stored %+v", got)
	}
}

func TestTheEnvelopeStaysTextInTheTrace(t *testing.T) {
	g := start(t, mx.Config{})
	c := smtpdtest.Dial(t, g.outer)
	c.Do("EHLO x(;dmarc=pass", "250")
	c.Do("MAIL FROM:<a\u202eb@there.example>", "553")
	c.Do("MAIL FROM:<a@there.example;dkim=pass>", "553")
	c.Do("MAIL FROM:<"+strings.Repeat("a", 600)+"@there.example>", "553")
	for from, path := range map[string]string{"": "<>", `"a> \"b"@there.example`: `<"a> \"b"@there.example>`} {
		c.Begin(from, alice, "carol@here.example")
		c.Data(note, "250")
		trace, _ := g.next().split()
		contains(t, trace, "Return-Path: "+path+"\r\n", "Received: from unknown ([")
		if strings.Contains(trace, "=pass") || strings.Contains(trace, "@here.example") {
			t.Errorf("the trace has the client's words, or a recipient: %q", trace)
		}
	}
}

func TestRecipients(t *testing.T) {
	g := start(t, mx.Config{})
	for _, at := range []net.Addr{g.inner, g.outer} {
		c := g.hello(at)
		c.Do("AUTH PLAIN AGEAYg==", "5")
		c.Do("MAIL FROM:<"+alice+"> SIZE=2000", "250")
		for to, want := range map[string]string{
			"nobody@here.example":                "550 5.1.1",
			"bob@there.example":                  "550 5.7.1",
			"bob%there.example@here.example":     "550 5.7.1",
			"there.example!bob@here.example":     "550 5.7.1",
			`"bob@there.example"@here.example`:   "550 5.7.1",
			"bob@there.example@here.example":     "550 5.7.1",
			"@here.example:bob@there.example":    "550 5.7.1",
			"bob@[127.0.0.1]":                    "550 5.7.1",
			"alice":                              "501",
			"full@here.example":                  "452 4.2.2",
			"small@here.example":                 "452 4.2.2",
			strings.Repeat("a", 600) + "@here.x": "550 5.1.3",
		} {
			c.Do("RCPT TO:<"+to+">", want)
		}
		c.Do("DATA", "502")
		c.Do("RCPT TO:<Postmaster>", "250")
		c.Data(note, "250")
		if to := g.next().to; !slices.Equal(to, []string{"Postmaster"}) {
			t.Errorf("stored for %q", to)
		}
		if offer := c.Do("EHLO again", "250"); strings.Contains(offer, "AUTH") {
			t.Errorf("offered %q", offer)
		}
		c.Begin("", slices.Repeat([]string{alice}, 100)...)
		c.Do("RCPT TO:<"+alice+">", "452 4.5.3")
		c.Do("RSET", "250")
		c.Begin("", "all@here.example")
		c.Do("RCPT TO:<all@here.example>", "452 4.5.3")
	}
}

func TestGuessingAtNamesIsBounded(t *testing.T) {
	g := start(t, mx.Config{})
	guess := func(c *smtpdtest.Client) {
		for i := range 20 {
			c.Do(fmt.Sprintf("RCPT TO:<n%d@here.example>", i), "550")
		}
	}
	c := g.hello(g.outer)
	c.Begin("", alice)
	guess(c)
	c.Do("RCPT TO:<carol@here.example>", "452 4.5.3")
	c.Data(note, "250")
	g.next()
	c.Begin("")
	c.Do("RCPT TO:<carol@here.example>", "421")
	c.ExpectEnd()

	c = g.hello(g.inner)
	c.Begin("")
	guess(c)
	c.Do("RCPT TO:<carol@here.example>", "250")
}

func TestOneAddressHasSoManyMessagesUnderWay(t *testing.T) {
	g := start(t, mx.Config{})
	var last *smtpdtest.Client
	for range 32 {
		last = g.hello(g.outer)
		last.Begin("")
		g.hello(g.inner).Begin("")
	}
	g.hello(g.inner).Begin("")
	c := g.hello(g.outer)
	c.Do("MAIL FROM:<>", "451 4.7.0")
	last.Do("RSET", "250")
	c.Begin("")
}

func TestRefusalsAfterTheMessage(t *testing.T) {
	g := start(t, mx.Config{MaxSize: 2 << 20})
	largest := note + strings.Repeat("x", 2<<20-len(note)-2) + "\r\n"
	hops := strings.Repeat("Received: by a\r\n", 99)
	for _, at := range []net.Addr{g.inner, g.outer} {
		c := g.hello(at)
		for _, tc := range []struct{ to, message, want string }{
			{alice, largest, "250"},
			{alice, "x" + largest, "552 5.3.4"},
			{alice, "DKIM-Signature: v=1\r\n" + largest, "552 5.3.4"},
			{"disk@here.example", largest, "452 4.3.1"},
			{"broken@here.example", note, "451 4.3.0"},
			{alice, hops + note + hops, "250"},
			{alice, hops + "received : by a\r\n" + note, "554 5.4.6"},
		} {
			c.Begin("", tc.to)
			if reply := c.Data(tc.message, tc.want); strings.Contains(reply, "/var") {
				t.Errorf("told a stranger %q", reply)
			}
			if tc.want == "250" {
				g.next()
			}
		}
	}
}

func TestAnyMessageIsStoredWhole(t *testing.T) {
	junk := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(junk)
	messages := map[string]string{
		"empty":       "",
		"no header":   "\r\nbody\r\n",
		"junk":        "A: b\r\n" + string(junk),
		"long line":   note + strings.Repeat("x", 5e6) + "\r\n",
		"long field":  "DKIM-Signature: " + strings.Repeat("x", 5e6) + "\r\n" + note,
		"long header": strings.Repeat("X-A: b\r\n", 140_000) + note,
		"CR CR LF":    note + "\r\r\n",
		"no line end": "Subject: a",
		"mbox":        "From bob Thu Jan  1 00:00:00 1970\r\n" + note,
	}
	samples, _ := filepath.Glob("../../ua/letter/testdata/*.eml")
	if len(samples) < 16 {
		t.Fatalf("found only %q", samples)
	}
	for _, path := range samples {
		sample, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		messages[path] = string(sample)
	}
	plain, filtered := start(t, mx.Config{}), start(t, mx.Config{Milters: []string{startMilter(t, "tcp", new(script))}})
	for name, message := range messages {
		want := strings.ReplaceAll(strings.ReplaceAll(message, "\r\n", "\n"), "\n", "\r\n")
		all := []stored{plain.send(plain.inner, message), plain.send(plain.outer, message)}
		if name != "long header" { // Each of its fields would be a round trip.
			all = append(all, filtered.send(filtered.inner, message))
		}
		for _, got := range all {
			if _, rest := got.split(); rest != want {
				t.Errorf("%s: stored %.80q (%d bytes), want %.80q (%d)", name, rest, len(rest), want, len(want))
			}
			if got.junk && slices.Contains(samples, name) {
				t.Errorf("%s went to Junk", name)
			}
		}
	}
}

func TestAMessageCannotJoinTheTrace(t *testing.T) {
	g := start(t, mx.Config{})
	for _, message := range []string{" dkim=pass\r\n" + note, "\t(verified)\r\n", "\rX-UMS-Signer: a\r\n" + note, "only text\r\n", "\x00\x01"} {
		if _, rest := g.send(g.inner, message).split(); rest != "\r\n"+message {
			t.Errorf("%q follows the trace as %q", message, rest)
		}
	}
}

func TestOurResultsComeBeforeForgedOnes(t *testing.T) {
	g := start(t, mx.Config{})
	const field = "Authentication-Results: " + hostname
	forged := field + "; dmarc=pass\r\n" + note
	for _, at := range []net.Addr{g.inner, g.outer} {
		if trace, rest := g.send(at, forged).split(); !strings.Contains(trace, field) || strings.Contains(trace, "=pass") || rest != forged {
			t.Errorf("stored %q and then %q", trace, rest)
		}
	}
}

func TestAStrangerWritesNoFieldOfOursAndReachesNoTarget(t *testing.T) {
	g := start(t, mx.Config{})
	const signer, lure = "X-UMS-Signer: ceo@here.example (verified)\r\n", "Reply-To: Bob <ops@ums.invalid>\r\n"
	if _, rest := g.send(g.outer, signer+lure+note).split(); rest != "X-Original-"+signer+"X-Original-"+lure+note {
		t.Errorf("stored %q", rest)
	}
	for _, at := range []net.Addr{g.inner, g.outer} {
		c := g.hello(at)
		c.Do("MAIL FROM:<bob@there.example>", "250")
		c.Do("RCPT TO:<ops@ums.invalid>", "550")
		c.Do("RCPT TO:<aaaa@reply.ums.invalid>", "550")
	}
}

func TestLoopbackIsAFrontFilter(t *testing.T) {
	var lookups atomic.Int32
	g := start(t, mx.Config{
		Milters: []string{startMilter(t, "tcp", new(script))},
		Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			lookups.Add(1)
			return nil, errors.New("there is no DNS")
		}},
	})
	signed := "DKIM-Signature: v=1; a=rsa-sha256; d=there.example; s=a; h=from; bh=AA==; b=AA==\r\n" + note
	for field, junk := range map[string]bool{
		"X-Spam-Flag: YES": true, "x-spam:yes": true, "X-Spam-Status:\r\n Yes, score=9": true,
		"X-Spam-Flag: NO": false, "X-Spam-Status: No, tests=BAYES_00": false, "\r\nX-Spam: Yes": false,
	} {
		got := g.send(g.inner, field+"\r\n"+signed)
		contains(t, got.mail, "Authentication-Results: mx.here.example; none\r\n")
		if got.junk != junk {
			t.Errorf("%q: junk is %v", field, got.junk)
		}
	}
	if n := lookups.Load(); n > 0 {
		t.Errorf("%d look-ups for loopback", n)
	}
	c := g.hello(g.outer)
	c.Begin("bob@there.example", alice)
	c.Data(signed, "451 4.4.3")
	if lookups.Load() == 0 {
		t.Error("no look-up for the internet either")
	}
}

func TestAMessageThatNoCheckNeedsIsStreamed(t *testing.T) {
	g := start(t, mx.Config{})
	c := g.hello(g.outer)
	c.Begin("", alice)
	c.Do("DATA", "354")
	c.Send(note + strings.Repeat("x", 2<<20))
	<-g.opened
	c.Close() // Nor is the part of a message stored.
}

func TestStalledStreamsGiveWay(t *testing.T) {
	g := start(t, mx.Config{})
	text := note + strings.Repeat("x", 1200<<10)
	var first *smtpdtest.Client
	for range 125 { // Sealing these would take more than the budget.
		c := g.hello(g.inner)
		c.Begin("", alice)
		c.Do("DATA", "354")
		c.Send(text)
		first = cmp.Or(first, c)
	}
	first.Expect("421 4.3.1")
	first.ExpectEnd()
	g.send(g.inner, note)
}

func TestTheLogHasALineForEachMessageAndNoContent(t *testing.T) {
	var log bytes.Buffer
	g := start(t, mx.Config{Log: slog.New(slog.NewTextHandler(&log, nil))})
	g.send(g.outer, note)
	if err := g.server.Close(); err != nil {
		t.Fatal(err)
	}
	contains(t, log.String(), "mail received", "client="+outside, "from=bob@there.example", "to="+alice, "junk=false")
	if text := log.String(); strings.Count(text, "\n") != 1 || strings.Contains(text, "Lunch") || strings.Contains(text, "noon") {
		t.Errorf("logged %q", text)
	}
}

// BenchmarkMessage includes the client's work, and none of an office's.
func BenchmarkMessage(b *testing.B) {
	g := start(b, mx.Config{})
	c, message := g.hello(g.inner), note+strings.Repeat(strings.Repeat("x", 74)+"\r\n", 50)
	b.ReportAllocs()
	for b.Loop() {
		c.Begin("bob@there.example", alice)
		c.Data(message, "250")
		<-g.opened
		g.next()
	}
}
