package ua_test

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// hosts makes a target, and has guests accept its usual invite.
func (d *device) hosts(kind target.Kind, name string, options ua.TargetOptions, guests ...*device) target.Invite {
	d.t.Helper()
	must(d.NewTarget(kind, name, options))(d.t)
	invite := must(d.Invite(d.ctx, name, target.Rights{}))(d.t)
	for _, guest := range guests {
		must(guest.Accept(guest.ctx, invite, ""))(d.t)
	}
	return invite
}

func (d *device) answers(id tism.ID) ua.Outgoing {
	d.t.Helper()
	sent := d.await(d.Reply(d.ctx, id, ua.Draft{Text: strings.NewReader("Quite.")}))
	d.ok(sent.Err())
	return sent
}

func (d *device) postsFile(subject, to string, file []byte) tism.ID {
	d.t.Helper()
	return d.delivered(d.Send(d.ctx, ua.Draft{To: []string{to}, Subject: subject, Attachments: attach("file", file)}))
}

// largeFiles counts the files of the profile that are at least as large as size,
// but for its database.
func (d *device) largeFiles(size int) (count int) {
	d.t.Helper()
	d.ok(filepath.WalkDir(d.dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || filepath.Dir(path) == d.dir {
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
	w := newWorld(t)
	w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice)
	first := w.alice.send("Disk", "ops")
	w.bob.has("ops", "Disk")
	answer := w.bob.answers(first)
	equal(t, "where it went", answer.Deliveries[0].To, "ops")
	for _, d := range []*device{w.alice, w.bob, w.alice.another()} {
		d.has("ops", "Disk", "Re: Disk")
		d.has(ua.Sent)
		d.has(ua.Inbox)
	}
	equal(t, "her own post is seen", w.alice.message(first).Has(ua.Seen), true)
	equal(t, "his is", w.alice.message(answer.ID).Has(ua.Seen), false)

	line := w.alice.delivered(must(w.alice.SendTexts(w.alice.ctx, []string{"ops"}, "", "hello"))(t)[0], nil)
	w.bob.sync()
	answer = w.bob.answers(line)
	w.bob.sync()
	equal(t, "a line's answer is in its thread", bytes.Contains(w.bob.body(answer.ID), []byte(line.String()+"@ums.invalid")), true)
}

func TestAnAnswerGoesToTheAuthorUnlessThereIsAConversation(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Blog, "notes", ua.TargetOptions{}, w.alice)
	w.bob.hosts(target.Mailbox, "orders", ua.TargetOptions{}, w.alice)
	w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice)
	note, order, private := w.bob.send("Note", "notes"), w.alice.send("Rake", "orders"), w.bob.send("Private", w.alice.address())
	w.alice.sync()
	w.alice.delivered(w.alice.Forward(w.alice.ctx, private, ua.Draft{To: []string{"ops"}}))
	w.alice.has("ops", "Private")
	w.bob.sync()
	equal(t, "a reader's", w.alice.answers(note).Deliveries[0].To, w.bob.address())
	equal(t, "to an order", w.bob.answers(order).Deliveries[0].To, w.alice.address())
	equal(t, "to private mail", w.alice.answers(private).Deliveries[0].To, w.bob.address())
	equal(t, "after private mail", w.bob.answers(private).Deliveries[0].To, w.alice.address())
}

func TestAPostThatBouncesIsKeptInSent(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Room, "shut", ua.TargetOptions{}, w.alice)
	w.bob.hosts(target.Room, "brief", ua.TargetOptions{ExpireAt: w.b.Now().Add(time.Hour)}, w.alice)
	w.alice.send("Early", "brief")
	w.bob.ok(w.bob.CloseTarget("shut"))
	w.bob.sync()
	w.a.Advance(2 * time.Hour)
	w.b.Advance(2 * time.Hour)
	equal(t, "closed", errors.Is(w.alice.await(w.alice.start("Late", "shut"), nil).Err(), wire.Closed), true)
	equal(t, "expired", errors.Is(w.alice.await(w.alice.start("Later", "brief"), nil).Err(), wire.Expired), true)
	w.alice.has(ua.Sent, "Late", "Later")
	w.alice.has("brief")
}

func TestAKindRefusesWhatDoesNotFit(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Pager, "pager", ua.TargetOptions{}, w.alice)
	fax := w.bob.hosts(target.Fax, "fax", ua.TargetOptions{}).Link()
	send := func(to, media string, size int) error {
		file := attach("file", noise(size))
		file[0].MediaType = media
		sent, err := w.alice.Send(w.alice.ctx, ua.Draft{To: []string{to}, Subject: media, Attachments: file})
		if err != nil {
			return err
		}
		return w.alice.await(sent, nil).Err()
	}
	equal(t, "a long page", errors.Is(send("pager", "", 5000), wire.TooLarge), true)
	equal(t, "sound by fax", errors.Is(send(fax, "audio/ogg", 100), wire.Invalid), true)
	equal(t, "a like name", errors.Is(send(fax, "imagery/png", 100), wire.Invalid), true)
	_, err := w.alice.SendTexts(w.alice.ctx, []string{fax}, "", "words")
	equal(t, "text by fax", errors.Is(err, wire.Invalid), true)
	w.alice.ok(send(fax, "image/tiff", 100_000))
	w.bob.has("fax", "image/tiff")
}

func TestARetractionReachesEveryDevice(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice)
	file, phone := noise(200_000), w.bob.another()
	hers, spam, his := w.alice.postsFile("Blunder", "ops", file), w.alice.send("Spam", "ops"), w.bob.send("Stays", "ops")
	all := []*device{w.alice, w.bob, phone}
	for _, d := range all {
		d.has("ops", "Blunder", "Spam", "Stays")
		d.ok(d.Read(d.ctx, hers, letter.Visitor{}))
		equal(t, "files before", d.largeFiles(len(file)), 1)
	}
	phone.ok(phone.Move("saved", spam))
	_, err := w.alice.Retract(w.alice.ctx, his)
	equal(t, "another's post", errors.Is(err, wire.Invalid), true)
	w.alice.delivered(w.alice.Retract(w.alice.ctx, hers))
	w.bob.delivered(w.bob.Retract(w.bob.ctx, spam))
	for _, d := range all {
		d.has("ops", "Stays")
		for sent, err := range d.Outbox() {
			equal(t, "a subject in the outbox", must(sent, err)(t).Subject == "Blunder", false)
		}
		equal(t, "files after", d.largeFiles(len(file)), 0)
		for _, id := range []tism.ID{hers, spam} {
			_, err := d.Message(id)
			equal(t, "gone", errors.Is(err, wire.NotFound), true)
		}
	}
}

func TestOnlyARetractableTargetLetsAuthorsRetract(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Room, "minutes", ua.TargetOptions{Retractable: new(false)}, w.alice)
	post, mail := w.alice.send("Said", "minutes"), w.alice.send("Mail", w.bob.address())
	w.alice.sync()
	for _, id := range []tism.ID{post, mail} {
		_, err := w.alice.Retract(w.alice.ctx, id)
		equal(t, "refused", errors.Is(err, wire.Invalid), true)
	}
}

func TestAnOwnersDeletionLeavesThePostForTheOthers(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice)
	id := w.alice.send("Disk", "ops")
	w.bob.sync()
	w.bob.ok(w.bob.Remove(id))
	w.bob.has("ops")
	w.bob.another().has("ops")
	w.alice.has("ops", "Disk")
}

func TestLeavingAndComingBack(t *testing.T) {
	w := newWorld(t)
	invite, file := w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice), noise(200_000)
	chatter, plan, mail := w.bob.send("Chatter", "ops"), w.bob.postsFile("Plan", "ops", file), w.bob.send("Mail", w.alice.address())
	w.alice.sync()
	w.alice.ok(errors.Join(w.alice.Move("plans", plan), w.alice.Move("ops", mail)))
	w.alice.sync()
	phone := w.alice.another()
	equal(t, "kept", must(w.alice.Leave(w.alice.ctx, "ops"))(t), 1)
	w.bob.send("After", "ops")
	for _, d := range []*device{w.alice, phone} {
		d.has("plans", "Plan")
		d.has("ops", "Mail")
		equal(t, "targets", len(must(d.Targets())(t)), 0)
		equal(t, "the kept file", bytes.Equal(d.attachments(plan)["file"], file), true)
		_, err := d.Message(chatter)
		equal(t, "gone", errors.Is(err, wire.NotFound), true)
	}
	must(w.alice.Accept(w.alice.ctx, invite, "again"))(t)
	w.alice.has("again", "Chatter", "Plan", "After")
	phone.has("again", "Chatter", "Plan", "After")
	_, err := w.bob.Leave(w.bob.ctx, "ops")
	equal(t, "an owner is refused", err != nil, true)
}

func TestDestroyingEmptiesATargetForAllAndFreesItsName(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Room, "ops", ua.TargetOptions{}, w.alice)
	w.alice.postsFile("Disk", "ops", noise(200_000))
	w.alice.has("ops", "Disk")
	_, err := w.alice.DestroyTarget(w.alice.ctx, "ops")
	equal(t, "by a member", errors.Is(err, target.ErrNotOwner), true)
	must(w.bob.DestroyTarget(w.bob.ctx, "ops"))(t)
	must(w.bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	w.bob.has("ops")
	w.alice.has("ops")
	equal(t, "files", w.alice.largeFiles(200_000), 0)
}

func TestAMessagesOwnStrategyOutlivesItsSendersServer(t *testing.T) {
	w := newWorld(t)
	w.bob.hosts(target.Forum, "talk", ua.TargetOptions{}, w.alice)
	file := noise(200_000)
	left := w.alice.postsFile("Left", "talk", file)
	copied := w.alice.delivered(w.alice.WithStrategy(tism.Keep).Send(w.alice.ctx, ua.Draft{To: []string{"talk"}, Attachments: attach("file", file)}))
	w.bob.sync()
	w.a.Stop()
	equal(t, "the copied body", bytes.Equal(w.bob.attachments(copied)["file"], file), true)
	_, err := w.bob.Body(w.bob.ctx, left)
	equal(t, "the other is out of reach", err != nil, true)
}
