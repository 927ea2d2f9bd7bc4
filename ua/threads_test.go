package ua_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func (d *device) answersAll(id tism.ID, subject string, cc ...string) tism.ID {
	d.t.Helper()
	d.sync()
	return d.delivered(d.ReplyAll(d.ctx, id, ua.Draft{Subject: subject, Cc: cc}))
}

// joinsByMail accepts the invite in the last message of the inbox.
func (d *device) joinsByMail() {
	d.t.Helper()
	d.sync()
	inbox := d.list(ua.Inbox)
	must(d.Accept(d.ctx, must(d.InviteIn(d.ctx, inbox[len(inbox)-1].ID))(d.t), ""))(d.t)
}

func (d *device) sharesThread(id tism.ID, name string) ua.Thread {
	d.t.Helper()
	d.sync()
	thread := must(d.Thread(d.ctx, id))(d.t)
	must(d.NewTarget(target.Group, name, ua.TargetOptions{}))(d.t)
	d.delivered(d.ShareThread(d.ctx, name, thread))
	return thread
}

func TestAThreadBecomesAGroupWithoutItsBlindCopies(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	blind, late := join(t, w.b, w.b.AddUser("blind")), join(t, w.a, w.a.AddUser("late"))
	first := alice.delivered(alice.Send(alice.ctx, ua.Draft{To: []string{bob.address()}, Bcc: []string{blind.address()}, Subject: "first", Attachments: attach("f", noise(largeFile))}))
	blind.sync()
	aside := blind.delivered(blind.Reply(blind.ctx, first, ua.Draft{Subject: "aside"}))
	second := bob.answersAll(first, "second")
	alice.answersAll(aside, "hush")
	third := alice.answersAll(second, "third", late.address())
	alice.send("unrelated", bob.address())

	before := w.a.Door.Carried()
	thread := alice.sharesThread(second, "picnic")
	equal(t, "the file went up again", w.a.Door.Carried()-before > largeFile/2, false)
	var shown []string
	for _, m := range thread.Messages {
		shown = append(shown, fmt.Sprint(m.Subject, " ", m.LeftOut, m.NewTo))
	}
	same(t, "the preview", shown, []string{"first false [late@a.example]", "aside true []", "second false [late@a.example]", "hush true []", "third false []"})
	same(t, "invited", thread.Invited, []string{bob.address(), late.address()})

	for _, d := range []*device{bob, late} {
		d.joinsByMail()
		comesToHave([]*device{d}, "picnic", "first", "second", "third")
	}
	for _, id := range []tism.ID{first, second, third} {
		m := late.message(id)
		equal(t, "trust", m.Trust, ua.Verified)
		equal(t, "it shows the blind copy", len(m.To) > 0 || bytes.Contains(late.body(id), []byte("blind@")), false)
	}
	blind.has(ua.Inbox, "first", "hush")
}

func TestABccFieldIsNotShared(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	blind, late := join(t, w.b, w.b.AddUser("blind")), join(t, w.a, w.a.AddUser("late"))
	raw := "From: alice@a.example\r\nTo: bob@b.example\r\nCc: late@a.example, gone@b.example\r\nBcc: blind@b.example\r\nMessage-ID: <1@a>\r\nSubject: first\r\n\r\nHello\r\n"
	first := alice.delivered(alice.SendRaw(alice.ctx, []string{bob.address(), blind.address()}, strings.NewReader(raw)))
	bob.sync()
	bob.delivered(bob.Reply(bob.ctx, first, ua.Draft{Subject: "second"}))
	blind.sync()
	equal(t, "one with a blind copy is told what sharing shows", must(blind.Thread(blind.ctx, first))(t).Unnamed, true)

	thread := alice.sharesThread(first, "picnic")
	same(t, "invited", thread.Invited, []string{bob.address(), late.address()})
	same(t, "not invited", thread.Uninvited, []string{"gone@b.example"})
	late.joinsByMail()
	comesToHave([]*device{late}, "picnic", "first", "second")
	cleaned := late.list("picnic")[0]
	equal(t, "the copy", string(late.body(cleaned.ID)), strings.Replace(raw, "Bcc: blind@b.example\r\n", "", 1))
	equal(t, "its trust", cleaned.Trust, ua.Unsigned)
}
