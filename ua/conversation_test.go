package ua_test

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

// hosts makes a target, and has guests accept its usual invite.
func hosts(d *uatest.Device, kind target.Kind, name string, options ua.TargetOptions, guests ...*uatest.Device) target.Invite {
	d.T.Helper()
	check.Must(d.NewTarget(kind, name, options))(d.T)
	invite := check.Must(d.Invite(d.Ctx, name, target.Rights{}))(d.T)
	for _, guest := range guests {
		check.Must(guest.Accept(guest.Ctx, invite, ""))(d.T)
	}
	return invite
}

func answers(d *uatest.Device, id tism.ID) ua.Outgoing {
	d.T.Helper()
	sent := d.MustAwait(d.Reply(d.Ctx, id, ua.Draft{Text: strings.NewReader("Quite.")}))
	d.OK(sent.Err())
	return sent
}

func postsFile(d *uatest.Device, subject, to string, file []byte) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Send(d.Ctx, ua.Draft{To: []string{to}, Subject: subject, Attachments: uatest.Attach("file", file)}))
}

// largeFiles counts the files of the profile that are at least as large as size,
// but for its database.
func largeFiles(d *uatest.Device, size int) (count int) {
	d.T.Helper()
	d.OK(filepath.WalkDir(d.Dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || filepath.Dir(path) == d.Dir {
			return err
		}
		info, err := e.Info()
		if err == nil && info.Size() >= int64(size) {
			count++
		}
		return err
	}))
	return count
}

func TestAPostShowsOnceAndIsAnsweredInItsTarget(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice)
	first := w.Alice.Deliver("Disk", "ops")
	w.Bob.Has("ops", "Disk")
	answer := answers(w.Bob, first)
	check.Equal(t, "where it went", answer.Deliveries[0].To, "ops")
	for _, d := range []*uatest.Device{w.Alice, w.Bob, w.Alice.Another()} {
		d.Has("ops", "Disk", "Re: Disk")
		d.Has(ua.Sent)
		d.Has(ua.Inbox)
	}
	check.Equal(t, "her own post is seen", w.Alice.MustMessage(first).Has(ua.Seen), true)
	check.Equal(t, "his is", w.Alice.MustMessage(answer.ID).Has(ua.Seen), false)

	line := w.Alice.Delivered(check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{"ops"}, "", "hello"))(t)[0], nil)
	w.Bob.MustSync()
	answer = answers(w.Bob, line)
	w.Bob.MustSync()
	check.Equal(t, "a line's answer is in its thread", bytes.Contains(w.Bob.MustBody(answer.ID), []byte(line.String()+"@ums.invalid")), true)
}

func TestAnAnswerGoesToTheAuthorUnlessThereIsAConversation(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Blog, "notes", ua.TargetOptions{}, w.Alice)
	hosts(w.Bob, target.Mailbox, "orders", ua.TargetOptions{}, w.Alice)
	hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice)
	note, order, private := w.Bob.Deliver("Note", "notes"), w.Alice.Deliver("Rake", "orders"), w.Bob.Deliver("Private", w.Alice.Addr())
	w.Alice.MustSync()
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, private, ua.Draft{To: []string{"ops"}}))
	w.Alice.Has("ops", "Private")
	w.Bob.MustSync()
	check.Equal(t, "a reader's", answers(w.Alice, note).Deliveries[0].To, w.Bob.Addr())
	check.Equal(t, "to an order", answers(w.Bob, order).Deliveries[0].To, w.Alice.Addr())
	check.Equal(t, "to private mail", answers(w.Alice, private).Deliveries[0].To, w.Bob.Addr())
	check.Equal(t, "after private mail", answers(w.Bob, private).Deliveries[0].To, w.Alice.Addr())
}

func TestAPostThatBouncesIsKeptInSent(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "shut", ua.TargetOptions{}, w.Alice)
	hosts(w.Bob, target.Room, "brief", ua.TargetOptions{ExpireAt: w.B.Now().Add(time.Hour)}, w.Alice)
	w.Alice.Deliver("Early", "brief")
	w.Bob.OK(w.Bob.CloseTarget("shut"))
	w.Bob.MustSync()
	w.A.Advance(2 * time.Hour)
	w.B.Advance(2 * time.Hour)
	check.Equal(t, "closed", errors.Is(w.Alice.MustAwait(w.Alice.Start("Late", "shut"), nil).Err(), wire.Closed), true)
	check.Equal(t, "expired", errors.Is(w.Alice.MustAwait(w.Alice.Start("Later", "brief"), nil).Err(), wire.Expired), true)
	w.Alice.Has(ua.Sent, "Late", "Later")
	w.Alice.Has("brief")
}

func TestAKindRefusesWhatDoesNotFit(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Pager, "pager", ua.TargetOptions{}, w.Alice)
	fax := hosts(w.Bob, target.Fax, "fax", ua.TargetOptions{}).Link()
	send := func(to, media string, size int) error {
		file := uatest.Attach("file", uatest.Noise(size))
		file[0].MediaType = media
		sent, err := w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{to}, Subject: media, Attachments: file})
		if err != nil {
			return err
		}
		return w.Alice.MustAwait(sent, nil).Err()
	}
	check.Equal(t, "a long page", errors.Is(send("pager", "", 5000), wire.TooLarge), true)
	check.Equal(t, "sound by fax", errors.Is(send(fax, "audio/ogg", 100), wire.Invalid), true)
	check.Equal(t, "a like name", errors.Is(send(fax, "imagery/png", 100), wire.Invalid), true)
	_, err := w.Alice.SendTexts(w.Alice.Ctx, []string{fax}, "", "words")
	check.Equal(t, "text by fax", errors.Is(err, wire.Invalid), true)
	w.Alice.OK(send(fax, "image/tiff", 100_000))
	w.Bob.Has("fax", "image/tiff")
}

func TestARetractionReachesEveryDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice)
	file, phone := uatest.Noise(200_000), w.Bob.Another()
	hers, spam, his := postsFile(w.Alice, "Blunder", "ops", file), w.Alice.Deliver("Spam", "ops"), w.Bob.Deliver("Stays", "ops")
	all := []*uatest.Device{w.Alice, w.Bob, phone}
	for _, d := range all {
		d.Has("ops", "Blunder", "Spam", "Stays")
		d.OK(d.Read(d.Ctx, hers, letter.Visitor{}))
		check.Equal(t, "files before", largeFiles(d, len(file)), 1)
	}
	phone.OK(phone.Move("saved", spam))
	_, err := w.Alice.Retract(w.Alice.Ctx, his)
	check.Equal(t, "another's post", errors.Is(err, wire.Invalid), true)
	w.Alice.Delivered(w.Alice.Retract(w.Alice.Ctx, hers))
	w.Bob.Delivered(w.Bob.Retract(w.Bob.Ctx, spam))
	for _, d := range all {
		d.Has("ops", "Stays")
		for sent, err := range d.Outbox() {
			check.Equal(t, "a subject in the outbox", check.Must(sent, err)(t).Subject == "Blunder", false)
		}
		check.Equal(t, "files after", largeFiles(d, len(file)), 0)
		for _, id := range []tism.ID{hers, spam} {
			_, err := d.Message(id)
			check.Equal(t, "gone", errors.Is(err, wire.NotFound), true)
		}
	}
}

func TestOnlyARetractableTargetLetsAuthorsRetract(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "minutes", ua.TargetOptions{Retractable: new(false)}, w.Alice)
	post, mail := w.Alice.Deliver("Said", "minutes"), w.Alice.Deliver("Mail", w.Bob.Addr())
	w.Alice.MustSync()
	for _, id := range []tism.ID{post, mail} {
		_, err := w.Alice.Retract(w.Alice.Ctx, id)
		check.Equal(t, "refused", errors.Is(err, wire.Invalid), true)
	}
}

func TestAnOwnersDeletionLeavesThePostForTheOthers(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice)
	id := w.Alice.Deliver("Disk", "ops")
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Remove(id))
	w.Bob.Has("ops")
	w.Bob.Another().Has("ops")
	w.Alice.Has("ops", "Disk")
}

func TestLeavingAndComingBack(t *testing.T) {
	w := uatest.NewWorld(t)
	invite, file := hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice), uatest.Noise(200_000)
	chatter, plan, mail := w.Bob.Deliver("Chatter", "ops"), postsFile(w.Bob, "Plan", "ops", file), w.Bob.Deliver("Mail", w.Alice.Addr())
	w.Alice.MustSync()
	w.Alice.OK(errors.Join(w.Alice.Move("plans", plan), w.Alice.Move("ops", mail)))
	w.Alice.MustSync()
	phone := w.Alice.Another()
	check.Equal(t, "kept", check.Must(w.Alice.Leave(w.Alice.Ctx, "ops"))(t), 1)
	w.Bob.Deliver("After", "ops")
	for _, d := range []*uatest.Device{w.Alice, phone} {
		d.Has("plans", "Plan")
		d.Has("ops", "Mail")
		check.Equal(t, "targets", len(check.Must(d.Targets())(t)), 0)
		check.Equal(t, "the kept file", bytes.Equal(d.Attachments(plan)["file"], file), true)
		_, err := d.Message(chatter)
		check.Equal(t, "gone", errors.Is(err, wire.NotFound), true)
	}
	check.Must(w.Alice.Accept(w.Alice.Ctx, invite, "again"))(t)
	w.Alice.Has("again", "Chatter", "Plan", "After")
	phone.Has("again", "Chatter", "Plan", "After")
	_, err := w.Bob.Leave(w.Bob.Ctx, "ops")
	check.Equal(t, "an owner is refused", err != nil, true)
}

func TestDestroyingEmptiesATargetForAllAndFreesItsName(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Room, "ops", ua.TargetOptions{}, w.Alice)
	postsFile(w.Alice, "Disk", "ops", uatest.Noise(200_000))
	w.Alice.Has("ops", "Disk")
	_, err := w.Alice.DestroyTarget(w.Alice.Ctx, "ops")
	check.Equal(t, "by a member", errors.Is(err, target.ErrNotOwner), true)
	check.Must(w.Bob.DestroyTarget(w.Bob.Ctx, "ops"))(t)
	check.Must(w.Bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	w.Bob.Has("ops")
	w.Alice.Has("ops")
	check.Equal(t, "files", largeFiles(w.Alice, 200_000), 0)
}

func TestAMessagesOwnStrategyOutlivesItsSendersServer(t *testing.T) {
	w := uatest.NewWorld(t)
	hosts(w.Bob, target.Forum, "talk", ua.TargetOptions{}, w.Alice)
	file := uatest.Noise(200_000)
	left := postsFile(w.Alice, "Left", "talk", file)
	copied := w.Alice.Delivered(w.Alice.WithStrategy(tism.Keep).Send(w.Alice.Ctx, ua.Draft{To: []string{"talk"}, Attachments: uatest.Attach("file", file)}))
	w.Bob.MustSync()
	w.A.Stop()
	check.Equal(t, "the copied body", bytes.Equal(w.Bob.Attachments(copied)["file"], file), true)
	_, err := w.Bob.Body(w.Bob.Ctx, left)
	check.Equal(t, "the other is out of reach", err != nil, true)
}
