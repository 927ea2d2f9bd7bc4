package ua_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
)

const maxInternetMail = 1 << 20

// internet is a server's post office, and all that it has sent by SMTP. It
// refuses whatever is for "nobody".
type internet struct {
	*office.Office
	mu   sync.Mutex // guards sent
	sent map[string][]string
}

func openInternet(t *testing.T, server *tatest.Server) *internet {
	i := &internet{Office: must(office.Open(t.Context(), server, t.TempDir()))(t), sent: map[string][]string{}}
	server.Prepare(func(a *ta.Agent) { a.SetRelay(i.Relay(i), maxInternetMail, false) })
	return i
}

func (i *internet) Carry(_ context.Context, m office.Outgoing) (results []error) {
	mail, err := io.ReadAll(m.Open())
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, to := range m.To {
		if results = append(results, err); strings.HasPrefix(to, "nobody@") {
			results[len(results)-1] = &wire.Error{Kind: wire.NotFound, Message: "550 5.1.1 no such user", Status: "5.1.1"}
		} else {
			i.sent[to] = append(i.sent[to], fmt.Sprintf("<%s>\n%s", m.From, mail))
		}
	}
	return results
}

// carried checks whom mail has gone to so far, and returns the first one's last.
func (i *internet) carried(t *testing.T, want ...string) string {
	t.Helper()
	i.mu.Lock()
	defer i.mu.Unlock()
	var got []string
	for to, all := range i.sent {
		got = append(got, slices.Repeat([]string{to}, len(all))...)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("internet mail went to %q, want %q", got, want)
	}
	if len(want) == 0 {
		return ""
	}
	return i.sent[want[0]][len(i.sent[want[0]])-1]
}

func (i *internet) deliver(t *testing.T, to, mail string, junk bool) tism.ID {
	t.Helper()
	addressee := must(i.Find(t.Context(), to, 0))(t)
	return must(i.Deliver(t.Context(), office.Incoming{From: "carol@c.example", To: []office.Addressee{addressee}, Junk: junk, Mail: strings.NewReader(mail)}))(t)
}

func (d *device) submit(mail string, to ...string) (ua.Outgoing, error) {
	return d.Submit(d.ctx, ua.Submission{From: d.address(), To: to, Mail: strings.NewReader(mail)})
}

const fromAlice = "From: Alice <alice@a.example>\r\nDate: Fri, 1 Jan 2027 10:00:00 +0100\r\nMessage-ID: <1@a.example>\r\nSubject: Plans\r\n\r\nNoon?\r\n"

func TestEachRecipientGoesSealedWhereUmsReachesThem(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.a)
	to := []string{"bob+plans@b.example", "Bob@b.example", "Carol@c.example", "list=x@c.example", "old@b.example"}
	sent := w.alice.await(w.alice.submit("Bcc: Carol@c.example,\n old@b.example\n"+fromAlice, to...))
	w.alice.ok(sent.Err())
	equal(t, "what went out", net.carried(t, to[2:]...), "<alice@a.example>\n"+fromAlice)
	for _, d := range sent.Deliveries {
		equal(t, d.To+" is unsealed", d.Internet, !strings.HasPrefix(d.To, "bob"))
	}
	w.bob.has(ua.Inbox, "Plans")
	equal(t, "what Bob got", string(w.bob.body(sent.ID)), fromAlice)
	w.alice.has(ua.Sent, "Plans")
}

func TestASharedAddressIsReachedSealed(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	tatest.Operate(w.b, wire.Share, wire.Shared{Alias: wire.Alias{Name: "support"}, Members: []keys.Name{"bob", "carol"}})
	tatest.Operate(w.b, wire.AddDomain, "b2.example")
	w.alice.send("Help", "support@b.example", "bob@b.example")
	carol.send("Hello", "bob@b2.example")
	w.bob.has(ua.Inbox, "Help", "Hello")
	carol.has(ua.Inbox, "Help")

	// It is looked up only once the server is back.
	w.peering.Cut()
	w.alice.start("Later", "support+x@b.example")
	w.peering.Heal()
	tatest.Eventually(t, "it has come", func() bool { w.alice.sync(); carol.sync(); return len(carol.list(ua.Inbox)) == 2 })
}

func TestAFailureComesBackAsOneDeliveryReport(t *testing.T) {
	w := newWorld(t)
	openInternet(t, w.a)
	phone := w.alice.another()
	if err := w.alice.await(w.alice.submit(fromAlice, "nobody@c.example", "carol@c.example")).Err(); !errors.Is(err, wire.NotFound) {
		t.Fatalf("got %v", err)
	}
	phone.has(ua.Inbox, "Undelivered: Plans")
	w.alice.has(ua.Inbox, "Undelivered: Plans")
	report := w.alice.mail(w.alice.list(ua.Inbox)[0].ID)
	for _, want := range []string{"report-type=delivery-status", "Final-Recipient: rfc822; nobody@c.example", "Status: 5.1.1", "Diagnostic-Code: smtp; 550 5.1.1", "<1@a.example>"} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, report)
		}
	}
}

func TestInternetMailIsNeverVerified(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.b)
	w.alice.send("Sealed", w.bob.address())
	forged := net.deliver(t, "Bob+shop@b.example", fromAlice, false)
	net.deliver(t, "bob@b.example", about("Pills"), true)
	w.bob.has(ua.Inbox, "Sealed", "Plans")
	w.bob.has(ua.Junk, "Pills")
	if m := w.bob.message(forged); m.From != w.alice.Address() || m.Trust != ua.Unsigned || m.Via != "" {
		t.Errorf("got %+v", m)
	}
	equal(t, "the mail", w.bob.mail(forged), "Delivered-To: Bob+shop@b.example\r\n"+fromAlice)

	// Passing it on makes it no more Alice's.
	w.bob.delivered(w.bob.Forward(w.bob.ctx, forged, ua.Draft{To: []string{w.alice.address()}}))
	w.alice.sync()
	if m := w.alice.message(forged); m.Trust != ua.Unsigned || m.Via != w.bob.Address() || !strings.Contains(w.alice.mail(forged), `Reply-To: "passed on by bob@b.example, not signed`) {
		t.Errorf("got %+v", m)
	}
}

func TestABlockRefusesOnlyLaterInternetMail(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.b)
	net.deliver(t, "bob@b.example", about("Before"), false)
	w.bob.ok(w.bob.Block("carol@c.example"))
	net.deliver(t, "bob@b.example", about("After"), false)
	w.bob.sync()
	for _, d := range []*device{w.bob, w.bob.recovered()} {
		d.has(ua.Inbox, "Before")
		d.has(ua.Refused, "After")
	}
}

func TestAnsweringAndPassingOnInternetMail(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.b)
	id := net.deliver(t, "bob@b.example", "Reply-To: desk@c.example\r\nMessage-ID: <9@c.example>\r\n"+about("Order"), false)
	w.bob.sync()
	w.bob.delivered(w.bob.Reply(w.bob.ctx, id, ua.Draft{Text: strings.NewReader("Yes")}))
	if got := net.carried(t, "desk@c.example"); !strings.Contains(got, "In-Reply-To: <9@c.example>") {
		t.Errorf("the answer is %q", got)
	}
	w.bob.delivered(w.bob.Forward(w.bob.ctx, id, ua.Draft{To: []string{"dave@d.example"}}))
	if got := net.carried(t, "dave@d.example", "desk@c.example"); !strings.Contains(got, "Subject: Fwd: Order") || !strings.Contains(got, "message/rfc822") {
		t.Errorf("what was passed on is %q", got)
	}
	w.bob.delivered(must(w.bob.SendTexts(w.bob.ctx, []string{"eve@e.example"}, "Alert", "Disk full"))(t)[0], nil)
	if got := net.carried(t, "eve@e.example", "dave@d.example", "desk@c.example"); !strings.Contains(got, "\r\n\r\nDisk full") {
		t.Errorf("the line is %q", got)
	}
}

func TestEachTagOfAnInternetAddressGetsMailWrittenOffline(t *testing.T) {
	w := newWorld(t)
	net := openInternet(t, w.a)
	w.a.Stop()
	sent := w.alice.start("Hello", "tickets+1@c.example", "tickets+2@c.example")
	w.a.Restart()
	w.alice.reopen()
	w.alice.delivered(sent, nil)
	w.alice.has(ua.Inbox)
	net.carried(t, "tickets+1@c.example", "tickets+2@c.example")
}
