package ua_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func answersAll(d *uatest.Device, id tism.ID, subject string, cc ...string) tism.ID {
	d.T.Helper()
	d.MustSync()
	return d.Delivered(d.ReplyAll(d.Ctx, id, ua.Draft{Subject: subject, Cc: cc}))
}

// joinsByMail accepts the invite in the last message of the inbox.
func joinsByMail(d *uatest.Device) {
	d.T.Helper()
	d.MustSync()
	inbox := d.MustList(ua.Inbox)
	check.Must(d.Accept(d.Ctx, check.Must(d.InviteIn(d.Ctx, inbox[len(inbox)-1].ID))(d.T), ""))(d.T)
}

func sharesThread(d *uatest.Device, id tism.ID, name string) ua.Thread {
	d.T.Helper()
	d.MustSync()
	thread := check.Must(d.Thread(d.Ctx, id))(d.T)
	check.Must(d.NewTarget(target.Group, name, ua.TargetOptions{}))(d.T)
	d.Delivered(d.ShareThread(d.Ctx, name, thread))
	return thread
}

func TestAThreadBecomesAGroupWithoutItsBlindCopies(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	blind, late := uatest.Join(t, w.B, w.B.AddUser("blind")), uatest.Join(t, w.A, w.A.AddUser("late"))
	first := alice.Delivered(alice.Send(alice.Ctx, ua.Draft{To: []string{bob.Addr()}, Bcc: []string{blind.Addr()}, Subject: "first", Attachments: uatest.Attach("f", uatest.Noise(largeFile))}))
	blind.MustSync()
	aside := blind.Delivered(blind.Reply(blind.Ctx, first, ua.Draft{Subject: "aside"}))
	second := answersAll(bob, first, "second")
	answersAll(alice, aside, "hush")
	third := answersAll(alice, second, "third", late.Addr())
	alice.Deliver("unrelated", bob.Addr())

	before := w.A.Door.Carried()
	thread := sharesThread(alice, second, "picnic")
	check.Equal(t, "the file went up again", w.A.Door.Carried()-before > largeFile/2, false)
	var shown []string
	for _, m := range thread.Messages {
		shown = append(shown, fmt.Sprint(m.Subject, " ", m.LeftOut, m.NewTo))
	}
	check.Same(t, "the preview", shown, []string{"first false [late@a.example]", "aside true []", "second false [late@a.example]", "hush true []", "third false []"})
	check.Same(t, "invited", thread.Invited, []string{bob.Addr(), late.Addr()})

	for _, d := range []*uatest.Device{bob, late} {
		joinsByMail(d)
		comesToHave([]*uatest.Device{d}, "picnic", "first", "second", "third")
	}
	for _, id := range []tism.ID{first, second, third} {
		m := late.MustMessage(id)
		check.Equal(t, "trust", m.Trust, ua.Verified)
		check.Equal(t, "it shows the blind copy", len(m.To) > 0 || bytes.Contains(late.MustBody(id), []byte("blind@")), false)
	}
	blind.Has(ua.Inbox, "first", "hush")
}

func TestABccFieldIsNotShared(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	blind, late := uatest.Join(t, w.B, w.B.AddUser("blind")), uatest.Join(t, w.A, w.A.AddUser("late"))
	raw := "From: alice@a.example\r\nTo: bob@b.example\r\nCc: late@a.example, gone@b.example\r\nBcc: blind@b.example\r\nMessage-ID: <1@a>\r\nSubject: first\r\n\r\nHello\r\n"
	first := alice.Delivered(alice.SendRaw(alice.Ctx, []string{bob.Addr(), blind.Addr()}, strings.NewReader(raw)))
	bob.MustSync()
	bob.Delivered(bob.Reply(bob.Ctx, first, ua.Draft{Subject: "second"}))
	blind.MustSync()
	check.Equal(t, "one with a blind copy is told what sharing shows", check.Must(blind.Thread(blind.Ctx, first))(t).Unnamed, true)

	thread := sharesThread(alice, first, "picnic")
	check.Same(t, "invited", thread.Invited, []string{bob.Addr(), late.Addr()})
	check.Same(t, "not invited", thread.Uninvited, []string{"gone@b.example"})
	joinsByMail(late)
	comesToHave([]*uatest.Device{late}, "picnic", "first", "second")
	cleaned := late.MustList("picnic")[0]
	check.Equal(t, "the copy", string(late.MustBody(cleaned.ID)), strings.Replace(raw, "Bcc: blind@b.example\r\n", "", 1))
	check.Equal(t, "its trust", cleaned.Trust, ua.Unsigned)
}
