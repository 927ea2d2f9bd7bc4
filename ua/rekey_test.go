package ua_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

func (d *device) rotateOut(stolen *device) {
	d.t.Helper()
	d.Close()
	d.Agent = must(ua.RevokeAndRotate(d.ctx, d.dir, stolen.DeviceName(), d.phrase, d.options()))(d.t)
}

func (d *device) rekey(phrase keys.Phrase) {
	d.t.Helper()
	d.Close()
	d.phrase, d.Agent = phrase, must(ua.Rekey(d.ctx, d.dir, phrase, d.options()))(d.t)
	d.sync()
}

func (d *device) ring() keyring.Ring {
	d.t.Helper()
	return must(keyring.Read(filepath.Join(d.dir, "keyring"), nil))(d.t)
}

// hear syncs until the device has the welcome that follows someone's rotation.
func (d *device) hear(from *device) {
	d.t.Helper()
	tatest.Eventually(d.t, "the queue is empty", func() bool {
		from.sync()
		return tatest.Operate(from.server, wire.Report, wire.Nothing{}).Queued == 0
	})
	d.sync()
}

// befriend has the two give each other mailboxes, and use them.
func (w *world) befriend() (fromAlice, fromBob tism.ID) {
	fromAlice = w.alice.send("Hello", w.bob.address())
	fromBob = w.bob.send("Hi", w.alice.address())
	w.alice.sync()
	w.bob.sync()
	return fromAlice, fromBob
}

func TestNothingIsLostInRotations(t *testing.T) {
	w := newWorld(t)
	bob := w.bob
	hello, hi := w.befriend()
	file := noise(400_000)
	large := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{bob.address()}, Subject: "Large", Attachments: attach("f", file)}))
	doomed := w.alice.send("Doomed", bob.address())
	bob.sync()
	password := must(bob.AddPassword("mutt"))(t)
	bob.ok(errors.Join(bob.CreateFolder("Work"), bob.Move("Work", large), bob.SetFlag(ua.Flagged, true, hello), bob.Block("eve@a.example")))
	bob.sync()
	asleep := bob.another()

	inbox, sent := []string{"Hello"}, []string{"Hi"}
	for _, round := range []string{"2", "3", "4"} {
		stolen := bob.another()
		w.alice.send("Before "+round, bob.address())
		bob.rotateOut(stolen)
		w.alice.hear(bob)
		w.alice.send("After "+round, bob.address())
		bob.send("Answer "+round, w.alice.address())
		inbox, sent = append(inbox, "Before "+round, "After "+round), append(sent, "Answer "+round)
	}
	equal(t, "generation", bob.Generation(), 4)
	bob.ok(bob.Remove(doomed))
	bob.sync()
	asleep.rekey(bob.phrase)

	for _, d := range []*device{bob, asleep, bob.another(), bob.recovered()} {
		d.has(ua.Inbox, inbox...)
		d.has(ua.Sent, sent...)
		d.has("Work", "Large")
		d.has(ua.Refused)
		equal(t, "attachment", bytes.Equal(d.attachments(large)["f"], file), true)
		equal(t, "flagged", d.message(hello).Has(ua.Flagged), true)
		equal(t, "trust in what he sent", d.message(hi).Trust, ua.Verified)
		equal(t, "contacts", len(must(d.Contacts())(t)), 2)
		listed := must(d.Passwords())(t)
		equal(t, "passwords", len(listed) == 1 && listed[0].Label == "mutt" && listed[0].Void, true)
		_, err := d.Login(d.ctx, "bob", password)
		equal(t, "an old password", err, ua.ErrLogin)
	}
	password = must(bob.AddPassword("mutt"))(t)
	bob.sync()
	asleep.sync()
	must(asleep.Login(asleep.ctx, "bob", password))(t).Close()

	w.alice.sync()
	for _, d := range []*device{w.alice, w.alice.recovered()} {
		d.has(ua.Inbox, sent...)
		for _, m := range d.list(ua.Inbox) {
			equal(t, "trust in "+m.Subject, m.Trust, ua.Verified)
		}
	}
}

func TestADeviceThatWasOfflineKeepsWhatItDid(t *testing.T) {
	w := newWorld(t)
	hello, _ := w.befriend()
	stolen, away := w.bob.another(), w.bob.another()
	script := join(t, w.b, must(w.bob.AddSendOnlyDevice(w.bob.ctx))(t))
	script.send("Early", w.alice.address())
	w.b.Door.Cut()
	away.ok(errors.Join(away.CreateFolder("Trip"), away.Move("Trip", hello)))
	equal(t, "flushing", errors.Is(away.Flush(away.ctx), ua.ErrOffline), true)
	away.ok(away.SetFlag(ua.Flagged, true, hello))
	written, logged := away.start("Written", w.alice.address()), script.start("Logged", w.alice.address())
	away.start("Note", away.address())
	w.b.Door.Heal()
	w.bob.rotateOut(stolen)
	w.alice.hear(w.bob)

	for _, d := range []*device{away, script} {
		err := d.Sync(d.ctx)
		equal(t, "told what to do", errors.Is(err, wire.Denied) && strings.Contains(err.Error(), "ums device rekey"), true)
		_, err = ua.Rekey(d.ctx, d.dir, keys.NewPhrase(), d.options())
		equal(t, "another phrase", errors.Is(err, wire.Denied), true)
		d.rekey(w.bob.phrase)
	}
	equal(t, "still only sends", script.SendOnly(), true)
	away.delivered(written, nil)
	script.delivered(logged, nil)
	w.alice.has(ua.Inbox, "Hi", "Early", "Written", "Logged")
	for _, d := range []*device{away, w.bob, w.bob.recovered()} {
		d.has("Trip", "Hello")
		d.has(ua.Inbox, "Note")
		d.sync()
		var sent []string
		for _, m := range d.list(ua.Sent) {
			sent = append(sent, m.Subject)
		}
		same(t, "sent", slices.Sorted(slices.Values(sent)), []string{"Early", "Hi", "Logged", "Note", "Written"})
		equal(t, "flagged", d.message(hello).Has(ua.Flagged), true)
	}
}

func TestMailOnItsWayFollowsTheNewCard(t *testing.T) {
	w := newWorld(t)
	w.befriend()
	carol, stolen := join(t, w.a, w.a.AddUser("carol")), w.bob.another()
	carol.send("First", w.bob.address())
	tablet := w.alice.another()
	w.peering.Cut()
	toMailbox, toInbox := w.alice.start("To his mailbox", w.bob.address()), carol.start("To his inbox", w.bob.address())
	fromBob := w.bob.start("From bob", w.alice.address())
	w.bob.rotateOut(stolen)
	w.peering.Heal()

	w.alice.delivered(toMailbox, nil)
	carol.delivered(toInbox, nil)
	w.bob.delivered(fromBob, nil)
	w.bob.has(ua.Inbox, "Hello", "First", "To his mailbox", "To his inbox")
	w.alice.sync()
	tablet.sync()
	for _, d := range []*device{w.alice, tablet} {
		equal(t, "messages, with no bounce", len(d.list(ua.All)), 2)
		for delivery, err := range d.Outbox() {
			d.ok(err)
			equal(t, "status", delivery.Status, wire.Delivered)
		}
	}
}

func TestASenderWhoseDeviceIsAwayIsToldOfAClosedMailbox(t *testing.T) {
	w := newWorld(t)
	w.befriend()
	stolen, tablet := w.bob.another(), w.alice.another()
	w.peering.Cut()
	sent := w.alice.start("Queued", w.bob.address())
	w.bob.rotateOut(stolen)
	w.peering.Heal()
	tatest.Eventually(t, "the other device has a report", func() bool { tablet.sync(); return len(tablet.list(ua.Inbox)) == 2 })
	tablet.sync()
	equal(t, "failed on both", errors.Is(w.alice.await(sent, nil).Err(), wire.Closed), true)
	equal(t, "one report", len(w.alice.list(ua.Inbox)), 2)
}

func TestWhatTheStolenKeysCanStillDo(t *testing.T) {
	w := newWorld(t)
	hello, hi := w.befriend()
	stolen, mallory := w.bob.another(), join(t, w.b, w.b.AddUser("mallory"))
	accomplice, link := stolen.another(), must(stolen.AddDevice(stolen.ctx))(t)
	old, _ := stolen.Dishonest()
	running := must(ua.Open(w.bob.dir, w.bob.options()))(t)
	defer running.Close()
	w.bob.rotateOut(stolen)
	w.alice.hear(w.bob)

	for _, a := range []*ua.Agent{stolen.Agent, accomplice.Agent, running} {
		equal(t, "shut out", errors.Is(a.Sync(stolen.ctx), wire.Denied), true)
	}
	_, err := ua.Rekey(stolen.ctx, stolen.dir, w.bob.phrase, stolen.options())
	equal(t, "a revoked device with the phrase", errors.Is(err, wire.Denied), true)
	_, _, err = ua.Join(stolen.ctx, t.TempDir(), link, stolen.options())
	equal(t, "its join link", errors.Is(err, wire.Expired), true)

	// Everything that the server has had since is for targets whose keys it lacks.
	_, server := w.bob.Dishonest()
	read := func() (events []wire.Event) {
		for request, more := (wire.SyncRequest{}), true; more; {
			feed := must(wire.Sync.Call(w.bob.ctx, server, request))(t)
			events, request.Cursor, more = append(events, feed.Events...), feed.Cursor, feed.More
		}
		return slices.DeleteFunc(events, func(e wire.Event) bool { return e.Item == nil })
	}
	before := read()
	known := map[target.ID]bool{}
	for _, e := range before {
		known[e.Item.Entry.Target] = known[e.Item.Entry.Target] || stolen.Holds(e.Item.Entry.Target)
	}
	w.alice.send("Secret", w.bob.address())
	mallory.send("From a stranger", w.bob.address())
	w.bob.send("Secret answer", w.alice.address())
	w.bob.sync()
	since := read()[len(before):]
	equal(t, "there are new entries", len(since) >= 4, true)
	for _, e := range since {
		equal(t, "has the keys of a new entry", stolen.Holds(e.Item.Entry.Target), false)
	}

	// It cannot have old mail deleted through another account.
	_, oldInbox, _ := replica.FirstTargets(stolen.ring().Account)
	equal(t, "has the keys of an old entry", known[oldInbox.ID], true)
	at := slices.IndexFunc(before, func(e wire.Event) bool { return e.Item.TISM != nil && e.Item.TISM.ID() == hello })
	removal := must(oldInbox.Remove([]target.EntryID{before[at].Item.Entry.ID()}, tism.At(w.b.Now())))(t)
	_, through := mallory.Dishonest()
	reply := must(wire.Submit.Call(mallory.ctx, through, []wire.Post{{Item: removal[0], Home: "b.example", Memo: []byte{0}}}))(t)
	equal(t, "a removal", reply.Outcomes[0].Status, wire.Failed)

	// What it signs is not verified, by those who know or by the user.
	dave := join(t, w.a, w.a.AddUser("dave"))
	dave.inject(w.alice, "Pay me", old, old)
	mallory.inject(w.bob, "From myself", old, old)
	w.alice.has(ua.Requests, "Pay me")
	w.bob.has(ua.Requests, "From myself")
	w.bob.has(ua.Inbox, "Hello", "Secret", "From a stranger")
	equal(t, "trust", w.alice.list(ua.Requests)[0].Trust, ua.Superseded)
	equal(t, "trust", w.bob.list(ua.Requests)[0].Trust, ua.Superseded)
	equal(t, "trust in older mail", w.alice.message(hi).Trust, ua.Verified)
}

func TestTheOldStateLogIsNotBelieved(t *testing.T) {
	w := newWorld(t)
	hello, _ := w.befriend()
	stolen := w.bob.another()
	w.bob.rotateOut(stolen)
	// Restore obeys no rule of admission, as a dishonest server would not.
	stolen.ok(stolen.Move(ua.Trash, hello))
	password := must(stolen.AddPassword("thief"))(t)
	_, server := w.bob.Dishonest()
	records := stolen.Unposted()
	equal(t, "has records", len(records) > 0, true)
	must(wire.Restore.Call(w.bob.ctx, server, records))(t)
	for _, d := range []*device{w.bob, w.bob.recovered()} {
		d.has(ua.Inbox, "Hello")
		_, err := d.Login(d.ctx, "bob", password)
		equal(t, "its password", err, ua.ErrLogin)
	}
}

func TestARotationThatIsCutOffAnywhereCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	bob := w.bob
	hello, _ := w.befriend()
	bob.ok(bob.Move(ua.Archive, hello))
	stolen := bob.another()
	name, interrupted := stolen.DeviceName(), 0
	stolen.Close()
	bob.Close()
	for allowed := int64(2000); ; allowed += 4000 {
		w.b.Door.CutAfter(allowed)
		agent, err := ua.RevokeAndRotate(bob.ctx, bob.dir, name, bob.phrase, bob.options())
		if w.b.Door.Heal(); err == nil {
			bob.Agent = agent
			break
		}
		if interrupted++; interrupted > 200 {
			t.Fatal(err)
		}
		if interrupted%4 == 0 {
			w.b.Restart()
		}
	}
	equal(t, "was interrupted", interrupted > 5, true)
	bob.rotateOut(stolen)
	equal(t, "generation", bob.Generation(), 2)
	w.alice.hear(bob)
	w.alice.send("After", bob.address())
	for _, d := range []*device{bob, bob.recovered()} {
		d.has(ua.Archive, "Hello")
		d.has(ua.Inbox, "After")
	}
}

func TestARotationOutlivesItsDeviceAndALostKeyringWrite(t *testing.T) {
	w := newWorld(t)
	hello, _ := w.befriend()
	w.bob.ok(w.bob.Move(ua.Archive, hello))
	stolen, path := w.bob.another(), filepath.Join(w.bob.dir, "keyring")
	old := must(os.ReadFile(path))(t)
	w.bob.ok(w.bob.OnlyReplaceKeys(w.bob.ctx, stolen.DeviceName(), w.bob.phrase))
	equal(t, "refused with its old keys", errors.Is(w.bob.Sync(w.bob.ctx), wire.Denied), true)

	again := w.bob.recovered()
	again.has(ua.Archive, "Hello")
	w.alice.hear(again)
	w.alice.send("After", w.bob.address())
	w.bob.rotateOut(stolen)
	w.bob.ok(os.WriteFile(path, old, 0o600))
	_, err := ua.Open(w.bob.dir, w.bob.options())
	equal(t, "opening with an old keyring", errors.Is(err, wire.Denied), true)
	w.bob.rotateOut(stolen)
	equal(t, "generation", w.bob.Generation(), 2)
	w.bob.has(ua.Inbox, "After")
}

func TestARestoredServerIsGivenTheNewKeysAgain(t *testing.T) {
	w := newWorld(t)
	hello, _ := w.befriend()
	stolen := w.bob.another()
	restore := backUp(t, w.b)
	w.bob.rotateOut(stolen)
	w.alice.hear(w.bob)
	w.alice.send("After", w.bob.address())
	w.bob.ok(w.bob.Move(ua.Archive, hello))
	w.bob.sync()

	restore()
	w.bob.sync()
	equal(t, "still revoked", errors.Is(stolen.Sync(stolen.ctx), wire.Denied), true)
	w.alice.send("Since", w.bob.address())
	again := w.bob.recovered()
	equal(t, "generation", again.Generation(), 2)
	again.has(ua.Inbox, "After", "Since")
	again.has(ua.Archive, "Hello")
}

func TestOnlyTheRootKeyReplacesKeys(t *testing.T) {
	w := newWorld(t)
	hello, _ := w.befriend()
	other := w.bob.another()
	_, server := w.bob.Dishonest()
	seen := must(wire.Sync.Call(w.bob.ctx, server, wire.SyncRequest{}))(t).Cursor
	renew := func(phrase keys.Phrase) error {
		renewal := must(w.bob.Renewal(phrase))(t)
		renewal.Copied = &seen
		_, err := wire.Renew.Call(w.bob.ctx, server, renewal)
		return err
	}
	equal(t, "another root", errors.Is(renew(keys.NewPhrase()), wire.Denied), true)
	other.ok(other.Move(ua.Archive, hello))
	other.sync()
	equal(t, "with a record left behind", errors.Is(renew(w.bob.phrase), wire.Unavailable), true)
	_, err := ua.RevokeAndRotate(w.bob.ctx, w.bob.dir, other.DeviceName(), keys.NewPhrase(), w.bob.options())
	equal(t, "another phrase", errors.Is(err, wire.Denied), true)
	_, err = ua.RevokeAndRotate(w.bob.ctx, w.bob.dir, w.bob.DeviceName(), w.bob.phrase, w.bob.options())
	equal(t, "this device", errors.Is(err, wire.Invalid), true)
	other.has(ua.Archive, "Hello")
}
