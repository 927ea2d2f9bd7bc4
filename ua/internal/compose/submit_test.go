package compose_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/uatest"
)

func TestAUserSendsOnlyAsThemselves(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.Join(t, w.A, w.A.AddUser("ceo"))
	tatest.Operate(w.A, wire.AddDomain, "a2.example")
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"alice"}})
	for header, allowed := range map[string]bool{
		"From: Alice+x@A.example": true, "From: alice@a2.example": true, "From: sales@a.example": true, "Subject: none": true,
		"From: ceo@a.example": false, "From: alice@b.example": false, "From: alice@a.example, ceo@a.example": false,
		"From: alice@a.example\r\nFrom: ceo@a.example": false, "From: alice@a.example\r\nSender: ceo@a.example": false,
	} {
		if _, err := w.Alice.SubmitText(header+"\r\n\r\nHi", w.Bob.Addr()); allowed && err != nil || !allowed && !errors.Is(err, wire.Denied) {
			t.Errorf("%q gave %v", header, err)
		}
	}
	forged := ua.Submission{From: "ceo@a.example", To: []string{w.Bob.Addr()}, Mail: strings.NewReader(uatest.FromAlice)}
	if _, err := w.Alice.Submit(w.Alice.Ctx, forged); !errors.Is(err, wire.Denied) {
		t.Errorf("a forged envelope gave %v", err)
	}
	if _, err := w.Alice.SubmitText("Subject: x\r\noops\r\nBcc: ceo@a.example\r\n\r\nHi", w.Bob.Addr()); !errors.Is(err, wire.Invalid) {
		t.Errorf("a Bcc after a faulty line gave %v", err)
	}
}

func TestWhatTheServerDoesNotTakeIsNotKept(t *testing.T) {
	w := uatest.NewWorld(t, func(c *ta.Config) { c.Quota = 2 << 20 })
	net, mail := uatest.OpenInternet(t, w.B), "Subject: Big\r\n\r\n"+strings.Repeat("0123456789abcd\r\n", 100_000)
	if _, err := w.Bob.SubmitText(mail, "carol@c.example", w.Alice.Addr()); !errors.Is(err, wire.TooLarge) {
		t.Errorf("over the size limit: %v", err)
	}
	if _, err := w.Bob.SubmitText(mail+mail, w.Alice.Addr()); !errors.Is(err, wire.Full) {
		t.Errorf("over quota: %v", err)
	}
	w.B.Door.CutAfter(300_000)
	for range 2 {
		if _, err := w.Bob.SubmitText(mail, w.Alice.Addr()); !errors.Is(err, ua.ErrOffline) {
			t.Errorf("offline: %v", err)
		}
	}
	w.B.Door.Heal()
	w.Bob.Has(ua.Sent)
	w.Bob.Has(ua.Inbox)
	w.Alice.Has(ua.Inbox)
	check.Equal(t, "unsent", len(check.Must(w.Bob.Unsent())(t)), 0)
	net.Carried(t)
}

func TestOneCopyLandsInSent(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, phone := w.Alice, w.Alice.Another()
	write := func(subject, id string) string {
		return strings.NewReplacer("Plans", subject, "Message-ID: <1@a.example>\r\n", id).Replace(uatest.FromAlice)
	}
	send := func(mail string) { alice.Delivered(alice.SubmitText(mail, w.Bob.Addr())) }
	after, before, bare := write("After", "Message-ID: <a@x>\r\n"), write("Before", "Message-ID: <b@x>\r\n"), write("Bare", "")
	send(write("Never", ""))
	send(write("Never", ""))
	send(after)
	alice.MustAppend(ua.Sent, "Bcc: carol@c.example\r\n"+after, ua.Seen)
	alice.MustAppend(ua.Sent, "To: Bob <bob@b.example>, carol@c.example\r\n"+before, ua.Seen)
	send(before)
	send(bare)
	alice.MustAppend(ua.Sent, bare, ua.Seen)
	send(write("After", "Message-ID: <another@x>\r\n"))

	want := []string{"Never", "Never", "After", "Before", "Bare", "After"}
	alice.Has(ua.Sent, want...)
	phone.Has(ua.Sent, want...)
	w.Bob.Has(ua.Inbox, want...)
	check.Same(t, "its recipients", phone.MustList(ua.Sent)[3].To, []string{"bob@b.example", "carol@c.example"})
	check.Equal(t, "the copy that stays", phone.MustMail(phone.MustList(ua.Sent)[2].ID), "Bcc: carol@c.example\r\n"+after)
}

func TestAClientMaySaveItsCopyThroughAnotherDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Alice.Another()
	w.Alice.Delivered(w.Alice.SubmitText(uatest.FromAlice, w.Bob.Addr()))
	phone.MustAppend(ua.Sent, uatest.FromAlice)
	w.Alice.MustSync()
	phone.Has(ua.Sent, "Plans")
}

func TestACopyWithoutTheAttachmentReplacesNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	mail := uatest.FromAlice + strings.Repeat("The same opening words.\r\n", 20)
	w.Alice.Delivered(w.Alice.SubmitText(mail+strings.Repeat("QUJD\r\n", 1000), w.Bob.Addr()))
	w.Alice.MustAppend(ua.Sent, mail)
	w.Alice.Has(ua.Sent, "Plans", "Plans")
}

func TestPassingOnAClientsCopyShowsNoBcc(t *testing.T) {
	w := uatest.NewWorld(t)
	a, mail := w.Alice, "Bcc: secret@c.example\r\n"+uatest.FromAlice
	uatest.OpenInternet(t, w.A)
	a.Delivered(a.SubmitText(mail, "secret@c.example"))
	a.MustAppend(ua.Sent, mail)
	id := a.Delivered(a.Forward(a.Ctx, a.Copies(ua.Sent)[0].Message, ua.Draft{To: []string{w.Bob.Addr()}}))
	w.Bob.MustSync()
	if strings.Contains(w.Bob.MustMail(id), "secret@") {
		t.Fatal("Bob sees the Bcc")
	}
}

// reopenOn opens Alice's device again, on lines that pass through a function.
func reopenOn(t *testing.T, w *uatest.World, wrap func(wire.Line) wire.Line) {
	a := w.Alice
	a.Close()
	a.Agent = check.Must(ua.OpenHosted(device.Config{Dir: a.Dir, Ring: check.Must(keyring.Read(filepath.Join(a.Dir, "keyring"), nil))(t), Host: func(k keys.Public) (wire.Line, error) {
		line, err := w.A.Dial(k)
		return wrap(line), err
	}}, a.Options()))(t)
}

func TestOnlyItsServerLetsSomeoneSendAsAnotherAddress(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	tatest.Operate(w.A, wire.AddDomain, "a2.example")
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"alice", "carol"}})
	warned := func(d *uatest.Device, id tism.ID) bool {
		d.MustSync()
		return strings.Contains(d.MustMail(id), "X-UMS-Warning")
	}
	from := func(address string) string { return "From: " + address + "\r\nSubject: Offer\r\n\r\nHi" }
	to := []string{w.Bob.Addr(), carol.Addr()}

	raw := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, to, strings.NewReader(from("sales@a.example"))))
	further := w.Alice.Delivered(w.Alice.SubmitText(from("alice@a2.example"), to...))
	shared := w.Alice.Delivered(w.Alice.SubmitText(from("Sales+x@a.example"), to...))
	check.Same(t, "warnings", []bool{warned(w.Bob, raw), warned(w.Bob, further), warned(carol, further), warned(w.Bob, shared), warned(w.Alice, shared)},
		[]bool{true, true, false, false, false})
	if m := w.Bob.MustMessage(shared); m.From != w.Alice.Address() || m.As != "sales@a.example" {
		t.Errorf("got %+v", m)
	}
	w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, shared, ua.Draft{}))
	carol.Has(ua.Inbox, "Offer", "Offer", "Offer", "Re: Offer")
}
