package relay_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/gateways/relay"
	"example.org/ums/ta/wire"
)

func TestDialogue(t *testing.T) {
	w := newWorld(t)
	mx := w.exchanger(script{secure: w.certified("another.example"), offers: []string{"SIZE 100000", "8BITMIME", "SMTPUTF8"}})
	w.carry(message(hello+"Grüße\r\n", "bob@b.example", "jörg@B.example", "two words@b.example", `"a@b"@b.example`), "sent", "sent", "sent", "sent")
	got := mx.received(t, 1)[0]
	if !strings.HasPrefix(got, "DKIM-Signature:") || !strings.HasSuffix(got, "\r\n"+hello+"Grüße\r\n") {
		t.Errorf("got %q", got)
	}
	mx.heard(t, ehlo, "STARTTLS", "tls "+ehlo, fmt.Sprintf("tls %s SIZE=%d BODY=8BITMIME SMTPUTF8", mailFrom, len(got)), "tls "+rcptBob,
		"tls RCPT TO:<jörg@b.example>", `tls RCPT TO:<"two words"@b.example>`, `tls RCPT TO:<"a@b"@b.example>`, "tls DATA", "tls QUIT")
	w.wantDialed("guarded mx.b.example:25")
}

func TestAnOldHostGetsHELOAndNoParameters(t *testing.T) {
	w := newWorld(t)
	mx := w.exchanger(script{replies: map[string]string{"EHLO": "500 what?"}})
	report := message(hello+"Grüße\r\n", "jörg@b.example", "bob@b.example")
	report.From = ""
	w.carry(report, "invalid 5.6.7", "sent")
	mx.heard(t, ehlo, "HELO mail.a.example", "MAIL FROM:<>", rcptBob, "DATA", "QUIT")
}

func TestReplies(t *testing.T) {
	for _, c := range []struct{ to, reply, want string }{
		{"connect", "554 5.7.1 go away", "unavailable 4.7.1"},
		{"connect", "SSH-2.0", "unavailable 4.4.1"},
		{"connect", "220 " + strings.Repeat("x", 5000), "unavailable 4.4.1"},
		{"connect", strings.Repeat("220-x\r\n", 300) + "220 x", "unavailable 4.4.1"},
		{"EHLO", "421 busy", "unavailable 4.0.0"},
		{"MAIL", "550 5.7.23 SPF failed", "invalid 5.7.23"},
		{"MAIL", "530 5.7.0 log in first", "unavailable 4.7.0"},
		{"MAIL", "552 too big", "too-large 5.0.0"},
		{"RCPT", "550 5.1.1 no such user", "not-found 5.1.1"},
		{"RCPT", "550", "invalid 5.0.0"},
		{"RCPT", "552 5.2.2 mailbox full", "invalid 5.2.2"},
		{"RCPT", "552 5.5.3 too many", "unavailable 4.5.3"},
		{"RCPT", "450 5.1.1 of two minds", "unavailable 4.1.1"},
		{"RCPT", "251 will forward", "sent"},
		{"RCPT", hangUp, "unavailable 4.4.2"},
		{"DATA", "250 out of turn", "unavailable 4.0.0"},
		{"DATA", "554 5.5.1 no", "invalid 5.5.1"},
		{".", "552 5.3.4 too big", "too-large 5.3.4"},
		{".", "451 4.3.0 later", "unavailable 4.3.0"},
		{".", hangUp, "unavailable 4.4.2"},
		{"QUIT", hangUp, "sent"},
	} {
		t.Run(fmt.Sprintf("%s %.25s", c.to, c.reply), func(t *testing.T) {
			w := newWorld(t)
			w.exchanger(script{replies: map[string]string{c.to: c.reply}})
			_ = w.carryHello(c.want)
		})
	}
}

func TestAReplyIsQuotedTamed(t *testing.T) {
	w := newWorld(t)
	w.exchanger(script{replies: map[string]string{"RCPT": "550-5.1.1 no\x1b[2J\r\n550 5.1.1 such\ruser"}})
	if got, want := w.carryHello("not-found 5.1.1").Error(), "550 5.1.1 no [2J such user (said mx.b.example)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachRecipientFaresAlone(t *testing.T) {
	w := newWorld(t)
	w.Add("b.example MX 20 backup.b.example")
	w.exchanger(script{replies: map[string]string{"RCPT TO:<gone": "550 5.1.1 no", "RCPT TO:<grey": "450 4.2.0 later"}})
	backup := w.start("backup.b.example:25", script{replies: map[string]string{"RCPT TO:<greyer": "450 4.2.1 later"}})
	w.carry(message(hello, "gone@b.example", "bob@b.example", "grey@b.example", "greyer@b.example", "x\r\nRSET@b.example", "nobody"),
		"not-found 5.1.1", "sent", "sent", "unavailable 4.2.1", "invalid 5.1.3", "invalid 5.1.3")
	backup.heard(t, ehlo, mailFrom, "RCPT TO:<grey@b.example>", "RCPT TO:<greyer@b.example>", "DATA", "QUIT")
}

func TestACrowdedEnvelopeIsSplit(t *testing.T) {
	w := newWorld(t)
	mx := w.exchanger(script{room: 2})
	w.carry(message(hello, "a@b.example", "b@b.example", "c@b.example", "d@b.example", "e@b.example"), "sent", "sent", "sent", "sent", "sent")
	mx.received(t, 3)
}

func TestAStatedSizeIsHeeded(t *testing.T) {
	w := newWorld(t)
	mx := w.exchanger(script{offers: []string{"SIZE 100"}})
	_ = w.carryHello("too-large 5.3.4")
	mx.heard(t, ehlo, "QUIT")
}

func TestALostVerdictIsNotRetriedElsewhere(t *testing.T) {
	w := newWorld(t)
	w.Add("b.example MX 20 backup.b.example")
	w.exchanger(script{replies: map[string]string{".": hangUp}})
	_ = w.carryHello("unavailable 4.4.2")
	w.wantDialed("guarded mx.b.example:25")
}

func TestPartOfAMessageIsNeverDelivered(t *testing.T) {
	text := hello + strings.Repeat("a line of text\r\n", 10000)
	for name, c := range map[string]struct {
		reading int
		end     io.Reader
		want    string
	}{
		"an error while signing": {1, iotest.ErrReader(errors.New("a chunk is missing")), "unavailable 4.3.0"},
		"an error while sending": {2, iotest.ErrReader(errors.New("a chunk is missing")), "unavailable 4.4.2"},
		"a lasting error":        {1, iotest.ErrReader(&wire.Error{Kind: wire.Invalid, Status: "5.6.0"}), "invalid 5.6.0"},
		"an early end":           {2, strings.NewReader(""), "unavailable 4.4.2"},
	} {
		for _, cut := range []int{0, 30, len(hello), len(text) - 16} {
			t.Run(fmt.Sprint(name, " at ", cut), func(t *testing.T) {
				w := newWorld(t)
				mx := w.exchanger(script{})
				m, readings := message(text, "bob@b.example"), 0
				m.Open = func() io.Reader {
					if readings++; readings == c.reading {
						return io.MultiReader(strings.NewReader(text[:cut]), c.end)
					}
					return strings.NewReader(text)
				}
				w.carry(m, c.want)
				mx.received(t, 0)
			})
		}
	}
}

func TestCancellingEndsTheWaitForAHost(t *testing.T) {
	w := newWorld(t)
	w.exchanger(script{replies: map[string]string{".": "250-and the rest never comes"}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, readings := message(hello, "bob@b.example"), 0
	m.Open = func() io.Reader {
		if readings++; readings == 2 {
			cancel()
		}
		return strings.NewReader(hello)
	}
	if err := relay.New(w.config).Carry(ctx, m)[0]; !errors.Is(err, wire.Unavailable) {
		t.Errorf("got %v", err)
	}
}
