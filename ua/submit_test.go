package ua_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/keyring"
)

func TestAUserSendsOnlyAsThemselves(t *testing.T) {
	w := newWorld(t)
	join(t, w.a, w.a.AddUser("ceo"))
	tatest.Operate(w.a, wire.AddDomain, "a2.example")
	tatest.Operate(w.a, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"alice"}})
	for header, allowed := range map[string]bool{
		"From: Alice+x@A.example": true, "From: alice@a2.example": true, "From: sales@a.example": true, "Subject: none": true,
		"From: ceo@a.example": false, "From: alice@b.example": false, "From: alice@a.example, ceo@a.example": false,
		"From: alice@a.example\r\nFrom: ceo@a.example": false, "From: alice@a.example\r\nSender: ceo@a.example": false,
	} {
		if _, err := w.alice.submit(header+"\r\n\r\nHi", w.bob.address()); allowed && err != nil || !allowed && !errors.Is(err, wire.Denied) {
			t.Errorf("%q gave %v", header, err)
		}
	}
	forged := ua.Submission{From: "ceo@a.example", To: []string{w.bob.address()}, Mail: strings.NewReader(fromAlice)}
	if _, err := w.alice.Submit(w.alice.ctx, forged); !errors.Is(err, wire.Denied) {
		t.Errorf("a forged envelope gave %v", err)
	}
	if _, err := w.alice.submit("Subject: x\r\noops\r\nBcc: ceo@a.example\r\n\r\nHi", w.bob.address()); !errors.Is(err, wire.Invalid) {
		t.Errorf("a Bcc after a faulty line gave %v", err)
	}
}

func TestWhatTheServerDoesNotTakeIsNotKept(t *testing.T) {
	w := newWorld(t, func(c *ta.Config) { c.Quota = 2 << 20 })
	net, mail := openInternet(t, w.b), "Subject: Big\r\n\r\n"+strings.Repeat("0123456789abcd\r\n", 100_000)
	if _, err := w.bob.submit(mail, "carol@c.example", w.alice.address()); !errors.Is(err, wire.TooLarge) {
		t.Errorf("over the size limit: %v", err)
	}
	if _, err := w.bob.submit(mail+mail, w.alice.address()); !errors.Is(err, wire.Full) {
		t.Errorf("over quota: %v", err)
	}
	w.b.Door.CutAfter(300_000)
	for range 2 {
		if _, err := w.bob.submit(mail, w.alice.address()); !errors.Is(err, ua.ErrOffline) {
			t.Errorf("offline: %v", err)
		}
	}
	w.b.Door.Heal()
	w.bob.has(ua.Sent)
	w.bob.has(ua.Inbox)
	w.alice.has(ua.Inbox)
	equal(t, "unsent", len(must(w.bob.Unsent())(t)), 0)
	net.carried(t)
}

func TestOneCopyLandsInSent(t *testing.T) {
	w := newWorld(t)
	alice, phone := w.alice, w.alice.another()
	write := func(subject, id string) string {
		return strings.NewReplacer("Plans", subject, "Message-ID: <1@a.example>\r\n", id).Replace(fromAlice)
	}
	send := func(mail string) { alice.delivered(alice.submit(mail, w.bob.address())) }
	after, before, bare := write("After", "Message-ID: <a@x>\r\n"), write("Before", "Message-ID: <b@x>\r\n"), write("Bare", "")
	send(write("Never", ""))
	send(write("Never", ""))
	send(after)
	alice.append(ua.Sent, "Bcc: carol@c.example\r\n"+after, ua.Seen)
	alice.append(ua.Sent, "To: Bob <bob@b.example>, carol@c.example\r\n"+before, ua.Seen)
	send(before)
	send(bare)
	alice.append(ua.Sent, bare, ua.Seen)
	send(write("After", "Message-ID: <another@x>\r\n"))

	want := []string{"Never", "Never", "After", "Before", "Bare", "After"}
	alice.has(ua.Sent, want...)
	phone.has(ua.Sent, want...)
	w.bob.has(ua.Inbox, want...)
	same(t, "its recipients", phone.list(ua.Sent)[3].To, []string{"bob@b.example", "carol@c.example"})
	equal(t, "the copy that stays", phone.mail(phone.list(ua.Sent)[2].ID), "Bcc: carol@c.example\r\n"+after)
}

func TestAClientMaySaveItsCopyThroughAnotherDevice(t *testing.T) {
	w := newWorld(t)
	phone := w.alice.another()
	w.alice.delivered(w.alice.submit(fromAlice, w.bob.address()))
	phone.append(ua.Sent, fromAlice)
	w.alice.sync()
	phone.has(ua.Sent, "Plans")
}

func TestACopyWithoutTheAttachmentReplacesNothing(t *testing.T) {
	w := newWorld(t)
	mail := fromAlice + strings.Repeat("The same opening words.\r\n", 20)
	w.alice.delivered(w.alice.submit(mail+strings.Repeat("QUJD\r\n", 1000), w.bob.address()))
	w.alice.append(ua.Sent, mail)
	w.alice.has(ua.Sent, "Plans", "Plans")
}

func TestPassingOnAClientsCopyShowsNoBcc(t *testing.T) {
	w := newWorld(t)
	a, mail := w.alice, "Bcc: secret@c.example\r\n"+fromAlice
	openInternet(t, w.a)
	a.delivered(a.submit(mail, "secret@c.example"))
	a.append(ua.Sent, mail)
	id := a.delivered(a.Forward(a.ctx, a.copies(ua.Sent)[0].Message, ua.Draft{To: []string{w.bob.address()}}))
	w.bob.sync()
	if strings.Contains(w.bob.mail(id), "secret@") {
		t.Fatal("Bob sees the Bcc")
	}
}

// lossy is a line that can lose the answer to a submission.
type lossy struct {
	wire.Line
	lose *atomic.Bool
}

func (l lossy) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	reply, err := l.Line.Request(ctx, op, body)
	if op == wire.Submit.Name && l.lose.CompareAndSwap(true, false) {
		return nil, errors.New("timeout")
	}
	return reply, err
}

func TestASubmissionWhoseAnswerWasLostIsNotSentTwice(t *testing.T) {
	w := newWorld(t)
	a := w.alice
	a.send("Hello", w.bob.address())
	a.sync()
	a.Close()
	var lose atomic.Bool
	a.Agent = must(ua.OpenHosted(a.dir, must(keyring.Read(filepath.Join(a.dir, "keyring"), nil))(t), func(k keys.Public) (wire.Line, error) {
		line, err := w.a.Dial(k)
		return lossy{line, &lose}, err
	}, a.options()))(t)
	lose.Store(true)
	if _, err := a.submit(fromAlice, w.bob.address()); !errors.Is(err, ua.ErrOffline) {
		t.Fatalf("got %v", err)
	}
	a.delivered(a.submit(fromAlice, w.bob.address()))
	w.bob.has(ua.Inbox, "Hello", "Plans")
	a.delivered(a.submit(fromAlice, w.bob.address()))
	w.bob.has(ua.Inbox, "Hello", "Plans", "Plans")
}

func TestOnlyItsServerLetsSomeoneSendAsAnotherAddress(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	tatest.Operate(w.a, wire.AddDomain, "a2.example")
	tatest.Operate(w.a, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"alice", "carol"}})
	warned := func(d *device, id tism.ID) bool { d.sync(); return strings.Contains(d.mail(id), "X-UMS-Warning") }
	from := func(address string) string { return "From: " + address + "\r\nSubject: Offer\r\n\r\nHi" }
	to := []string{w.bob.address(), carol.address()}

	raw := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, to, strings.NewReader(from("sales@a.example"))))
	further := w.alice.delivered(w.alice.submit(from("alice@a2.example"), to...))
	shared := w.alice.delivered(w.alice.submit(from("Sales+x@a.example"), to...))
	same(t, "warnings", []bool{warned(w.bob, raw), warned(w.bob, further), warned(carol, further), warned(w.bob, shared), warned(w.alice, shared)},
		[]bool{true, true, false, false, false})
	if m := w.bob.message(shared); m.From != w.alice.Address() || m.As != "sales@a.example" {
		t.Errorf("got %+v", m)
	}
	w.bob.delivered(w.bob.Reply(w.bob.ctx, shared, ua.Draft{}))
	carol.has(ua.Inbox, "Offer", "Offer", "Offer", "Re: Offer")
}
