package ua_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/uatest"
)

func rotateOut(d *uatest.Device, stolen *uatest.Device) {
	d.T.Helper()
	d.Close()
	d.Agent = check.Must(ua.RevokeAndRotate(d.Ctx, d.Dir, stolen.DeviceName(), d.Phrase, d.Options()))(d.T)
}

func rekey(d *uatest.Device, phrase keys.Phrase) {
	d.T.Helper()
	d.Close()
	d.Phrase, d.Agent = phrase, check.Must(ua.Rekey(d.Ctx, d.Dir, phrase, d.Options()))(d.T)
	d.MustSync()
}

func ring(d *uatest.Device) keyring.Ring {
	d.T.Helper()
	return check.Must(keyring.Read(filepath.Join(d.Dir, "keyring"), nil))(d.T)
}

// hear syncs until the device has the welcome that follows someone's rotation.
func hear(d *uatest.Device, from *uatest.Device) {
	d.T.Helper()
	check.Eventually(d.T, "the queue is empty", func() bool {
		from.MustSync()
		return tatest.Operate(from.Server, wire.Report, wire.Nothing{}).Queued == 0
	})
	d.MustSync()
}

// befriend has the two give each other mailboxes, and use them.
func befriend(w *uatest.World) (fromAlice, fromBob tism.ID) {
	fromAlice = w.Alice.Deliver("Hello", w.Bob.Addr())
	fromBob = w.Bob.Deliver("Hi", w.Alice.Addr())
	w.Alice.MustSync()
	w.Bob.MustSync()
	return fromAlice, fromBob
}

func TestNothingIsLostInRotations(t *testing.T) {
	w := uatest.NewWorld(t)
	bob := w.Bob
	hello, hi := befriend(w)
	file := uatest.Noise(400_000)
	large := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{bob.Addr()}, Subject: "Large", Attachments: uatest.Attach("f", file)}))
	doomed := w.Alice.Deliver("Doomed", bob.Addr())
	bob.MustSync()
	password := check.Must(bob.AddPassword("mutt"))(t)
	bob.OK(errors.Join(bob.CreateFolder("Work"), bob.Move("Work", large), bob.SetFlag(ua.Flagged, true, hello), bob.Block("eve@a.example")))
	bob.MustSync()
	asleep := bob.Another()

	inbox, sent := []string{"Hello"}, []string{"Hi"}
	for _, round := range []string{"2", "3", "4"} {
		stolen := bob.Another()
		w.Alice.Deliver("Before "+round, bob.Addr())
		rotateOut(bob, stolen)
		hear(w.Alice, bob)
		w.Alice.Deliver("After "+round, bob.Addr())
		bob.Deliver("Answer "+round, w.Alice.Addr())
		inbox, sent = append(inbox, "Before "+round, "After "+round), append(sent, "Answer "+round)
	}
	check.Equal(t, "generation", bob.Generation(), 4)
	bob.OK(bob.Remove(doomed))
	bob.MustSync()
	rekey(asleep, bob.Phrase)

	for _, d := range []*uatest.Device{bob, asleep, bob.Another(), bob.Recovered()} {
		d.Has(ua.Inbox, inbox...)
		d.Has(ua.Sent, sent...)
		d.Has("Work", "Large")
		d.Has(ua.Refused)
		check.Equal(t, "attachment", bytes.Equal(d.Attachments(large)["f"], file), true)
		check.Equal(t, "flagged", d.MustMessage(hello).Has(ua.Flagged), true)
		check.Equal(t, "trust in what he sent", d.MustMessage(hi).Trust, ua.Verified)
		check.Equal(t, "contacts", len(check.Must(d.Contacts())(t)), 2)
		listed := check.Must(d.Passwords())(t)
		check.Equal(t, "passwords", len(listed) == 1 && listed[0].Label == "mutt" && listed[0].Void, true)
		_, err := d.Login(d.Ctx, "bob", password)
		check.Equal(t, "an old password", err, ua.ErrLogin)
	}
	password = check.Must(bob.AddPassword("mutt"))(t)
	bob.MustSync()
	asleep.MustSync()
	check.Must(asleep.Login(asleep.Ctx, "bob", password))(t).Close()

	w.Alice.MustSync()
	for _, d := range []*uatest.Device{w.Alice, w.Alice.Recovered()} {
		d.Has(ua.Inbox, sent...)
		for _, m := range d.MustList(ua.Inbox) {
			check.Equal(t, "trust in "+m.Subject, m.Trust, ua.Verified)
		}
	}
}

func TestADeviceThatWasOfflineKeepsWhatItDid(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, _ := befriend(w)
	stolen, away := w.Bob.Another(), w.Bob.Another()
	script := uatest.Join(t, w.B, check.Must(w.Bob.AddSendOnlyDevice(w.Bob.Ctx))(t))
	script.Deliver("Early", w.Alice.Addr())
	w.B.Door.Cut()
	away.OK(errors.Join(away.CreateFolder("Trip"), away.Move("Trip", hello)))
	check.Equal(t, "flushing", errors.Is(away.Flush(away.Ctx), ua.ErrOffline), true)
	away.OK(away.SetFlag(ua.Flagged, true, hello))
	written, logged := away.Start("Written", w.Alice.Addr()), script.Start("Logged", w.Alice.Addr())
	away.Start("Note", away.Addr())
	w.B.Door.Heal()
	rotateOut(w.Bob, stolen)
	hear(w.Alice, w.Bob)

	for _, d := range []*uatest.Device{away, script} {
		err := d.Sync(d.Ctx)
		check.Equal(t, "told what to do", errors.Is(err, wire.Denied) && strings.Contains(err.Error(), "ums device rekey"), true)
		_, err = ua.Rekey(d.Ctx, d.Dir, keys.NewPhrase(), d.Options())
		check.Equal(t, "another phrase", errors.Is(err, wire.Denied), true)
		rekey(d, w.Bob.Phrase)
	}
	check.Equal(t, "still only sends", script.SendOnly(), true)
	away.Delivered(written, nil)
	script.Delivered(logged, nil)
	w.Alice.Has(ua.Inbox, "Hi", "Early", "Written", "Logged")
	for _, d := range []*uatest.Device{away, w.Bob, w.Bob.Recovered()} {
		d.Has("Trip", "Hello")
		d.Has(ua.Inbox, "Note")
		d.MustSync()
		var sent []string
		for _, m := range d.MustList(ua.Sent) {
			sent = append(sent, m.Subject)
		}
		check.Same(t, "sent", slices.Sorted(slices.Values(sent)), []string{"Early", "Hi", "Logged", "Note", "Written"})
		check.Equal(t, "flagged", d.MustMessage(hello).Has(ua.Flagged), true)
	}
}

func TestMailOnItsWayFollowsTheNewCard(t *testing.T) {
	w := uatest.NewWorld(t)
	befriend(w)
	carol, stolen := uatest.Join(t, w.A, w.A.AddUser("carol")), w.Bob.Another()
	carol.Deliver("First", w.Bob.Addr())
	tablet := w.Alice.Another()
	w.Peering.Cut()
	toMailbox, toInbox := w.Alice.Start("To his mailbox", w.Bob.Addr()), carol.Start("To his inbox", w.Bob.Addr())
	fromBob := w.Bob.Start("From bob", w.Alice.Addr())
	rotateOut(w.Bob, stolen)
	w.Peering.Heal()

	w.Alice.Delivered(toMailbox, nil)
	carol.Delivered(toInbox, nil)
	w.Bob.Delivered(fromBob, nil)
	w.Bob.Has(ua.Inbox, "Hello", "First", "To his mailbox", "To his inbox")
	w.Alice.MustSync()
	tablet.MustSync()
	for _, d := range []*uatest.Device{w.Alice, tablet} {
		check.Equal(t, "messages, with no bounce", len(d.MustList(ua.All)), 2)
		for delivery, err := range d.Outbox() {
			d.OK(err)
			check.Equal(t, "status", delivery.Status, wire.Delivered)
		}
	}
}

func TestASenderWhoseDeviceIsAwayIsToldOfAClosedMailbox(t *testing.T) {
	w := uatest.NewWorld(t)
	befriend(w)
	stolen, tablet := w.Bob.Another(), w.Alice.Another()
	w.Peering.Cut()
	sent := w.Alice.Start("Queued", w.Bob.Addr())
	rotateOut(w.Bob, stolen)
	w.Peering.Heal()
	check.Eventually(t, "the other device has a report", func() bool { tablet.MustSync(); return len(tablet.MustList(ua.Inbox)) == 2 })
	tablet.MustSync()
	check.Equal(t, "failed on both", errors.Is(w.Alice.MustAwait(sent, nil).Err(), wire.Closed), true)
	check.Equal(t, "one report", len(w.Alice.MustList(ua.Inbox)), 2)
}

func TestWhatTheStolenKeysCanStillDo(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, hi := befriend(w)
	stolen, mallory := w.Bob.Another(), uatest.Join(t, w.B, w.B.AddUser("mallory"))
	accomplice, link := stolen.Another(), check.Must(stolen.AddDevice(stolen.Ctx))(t)
	old, _ := stolen.Dishonest()
	running := check.Must(ua.Open(w.Bob.Dir, w.Bob.Options()))(t)
	defer running.Close()
	rotateOut(w.Bob, stolen)
	hear(w.Alice, w.Bob)

	for _, a := range []*ua.Agent{stolen.Agent, accomplice.Agent, running} {
		check.Equal(t, "shut out", errors.Is(a.Sync(stolen.Ctx), wire.Denied), true)
	}
	_, err := ua.Rekey(stolen.Ctx, stolen.Dir, w.Bob.Phrase, stolen.Options())
	check.Equal(t, "a revoked device with the phrase", errors.Is(err, wire.Denied), true)
	_, _, err = ua.Join(stolen.Ctx, t.TempDir(), link, stolen.Options())
	check.Equal(t, "its join link", errors.Is(err, wire.Expired), true)

	// Everything that the server has had since is for targets whose keys it lacks.
	_, server := w.Bob.Dishonest()
	read := func() (events []wire.Event) {
		for request, more := (wire.SyncRequest{}), true; more; {
			feed := check.Must(wire.Sync.Call(w.Bob.Ctx, server, request))(t)
			events, request.Cursor, more = append(events, feed.Events...), feed.Cursor, feed.More
		}
		return slices.DeleteFunc(events, func(e wire.Event) bool { return e.Item == nil })
	}
	before := read()
	known := map[target.ID]bool{}
	for _, e := range before {
		known[e.Item.Entry.Target] = known[e.Item.Entry.Target] || stolen.Holds(e.Item.Entry.Target)
	}
	w.Alice.Deliver("Secret", w.Bob.Addr())
	mallory.Deliver("From a stranger", w.Bob.Addr())
	w.Bob.Deliver("Secret answer", w.Alice.Addr())
	w.Bob.MustSync()
	since := read()[len(before):]
	check.Equal(t, "there are new entries", len(since) >= 4, true)
	for _, e := range since {
		check.Equal(t, "has the keys of a new entry", stolen.Holds(e.Item.Entry.Target), false)
	}

	// It cannot have old mail deleted through another account.
	_, oldInbox, _ := replica.FirstTargets(ring(stolen).Account)
	check.Equal(t, "has the keys of an old entry", known[oldInbox.ID], true)
	at := slices.IndexFunc(before, func(e wire.Event) bool { return e.Item.TISM != nil && e.Item.TISM.ID() == hello })
	removal := check.Must(oldInbox.Remove([]target.EntryID{before[at].Item.Entry.ID()}, tism.At(w.B.Now())))(t)
	_, through := mallory.Dishonest()
	reply := check.Must(wire.Submit.Call(mallory.Ctx, through, []wire.Post{{Item: removal[0], Home: "b.example", Memo: []byte{0}}}))(t)
	check.Equal(t, "a removal", reply.Outcomes[0].Status, wire.Failed)

	// What it signs is not verified, by those who know or by the user.
	dave := uatest.Join(t, w.A, w.A.AddUser("dave"))
	inject(dave, w.Alice, "Pay me", old, old)
	inject(mallory, w.Bob, "From myself", old, old)
	w.Alice.Has(ua.Requests, "Pay me")
	w.Bob.Has(ua.Requests, "From myself")
	w.Bob.Has(ua.Inbox, "Hello", "Secret", "From a stranger")
	check.Equal(t, "trust", w.Alice.MustList(ua.Requests)[0].Trust, ua.Superseded)
	check.Equal(t, "trust", w.Bob.MustList(ua.Requests)[0].Trust, ua.Superseded)
	check.Equal(t, "trust in older mail", w.Alice.MustMessage(hi).Trust, ua.Verified)
}

func TestTheOldStateLogIsNotBelieved(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, _ := befriend(w)
	stolen := w.Bob.Another()
	rotateOut(w.Bob, stolen)
	// Restore obeys no rule of admission, as a dishonest server would not.
	stolen.OK(stolen.Move(ua.Trash, hello))
	password := check.Must(stolen.AddPassword("thief"))(t)
	_, server := w.Bob.Dishonest()
	records := stolen.Unposted()
	check.Equal(t, "has records", len(records) > 0, true)
	check.Must(wire.Restore.Call(w.Bob.Ctx, server, records))(t)
	for _, d := range []*uatest.Device{w.Bob, w.Bob.Recovered()} {
		d.Has(ua.Inbox, "Hello")
		_, err := d.Login(d.Ctx, "bob", password)
		check.Equal(t, "its password", err, ua.ErrLogin)
	}
}

func TestARotationThatIsCutOffAnywhereCanBeRepeated(t *testing.T) {
	w := uatest.NewWorld(t)
	bob := w.Bob
	hello, _ := befriend(w)
	bob.OK(bob.Move(ua.Archive, hello))
	stolen := bob.Another()
	name, interrupted := stolen.DeviceName(), 0
	stolen.Close()
	bob.Close()
	for allowed := int64(2000); ; allowed += 4000 {
		w.B.Door.CutAfter(allowed)
		agent, err := ua.RevokeAndRotate(bob.Ctx, bob.Dir, name, bob.Phrase, bob.Options())
		if w.B.Door.Heal(); err == nil {
			bob.Agent = agent
			break
		}
		if interrupted++; interrupted > 200 {
			t.Fatal(err)
		}
		if interrupted%4 == 0 {
			w.B.Restart()
		}
	}
	check.Equal(t, "was interrupted", interrupted > 5, true)
	rotateOut(bob, stolen)
	check.Equal(t, "generation", bob.Generation(), 2)
	hear(w.Alice, bob)
	w.Alice.Deliver("After", bob.Addr())
	for _, d := range []*uatest.Device{bob, bob.Recovered()} {
		d.Has(ua.Archive, "Hello")
		d.Has(ua.Inbox, "After")
	}
}

func TestARotationOutlivesItsDeviceAndALostKeyringWrite(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, _ := befriend(w)
	w.Bob.OK(w.Bob.Move(ua.Archive, hello))
	stolen, path := w.Bob.Another(), filepath.Join(w.Bob.Dir, "keyring")
	old := check.Must(os.ReadFile(path))(t)
	w.Bob.OK(w.Bob.OnlyReplaceKeys(w.Bob.Ctx, stolen.DeviceName(), w.Bob.Phrase))
	check.Equal(t, "refused with its old keys", errors.Is(w.Bob.Sync(w.Bob.Ctx), wire.Denied), true)

	again := w.Bob.Recovered()
	again.Has(ua.Archive, "Hello")
	hear(w.Alice, again)
	w.Alice.Deliver("After", w.Bob.Addr())
	rotateOut(w.Bob, stolen)
	w.Bob.OK(os.WriteFile(path, old, 0o600))
	_, err := ua.Open(w.Bob.Dir, w.Bob.Options())
	check.Equal(t, "opening with an old keyring", errors.Is(err, wire.Denied), true)
	rotateOut(w.Bob, stolen)
	check.Equal(t, "generation", w.Bob.Generation(), 2)
	w.Bob.Has(ua.Inbox, "After")
}

func TestARestoredServerIsGivenTheNewKeysAgain(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, _ := befriend(w)
	stolen := w.Bob.Another()
	restore := uatest.BackUp(t, w.B)
	rotateOut(w.Bob, stolen)
	hear(w.Alice, w.Bob)
	w.Alice.Deliver("After", w.Bob.Addr())
	w.Bob.OK(w.Bob.Move(ua.Archive, hello))
	w.Bob.MustSync()

	restore()
	w.Bob.MustSync()
	check.Equal(t, "still revoked", errors.Is(stolen.Sync(stolen.Ctx), wire.Denied), true)
	w.Alice.Deliver("Since", w.Bob.Addr())
	again := w.Bob.Recovered()
	check.Equal(t, "generation", again.Generation(), 2)
	again.Has(ua.Inbox, "After", "Since")
	again.Has(ua.Archive, "Hello")
}

func TestOnlyTheRootKeyReplacesKeys(t *testing.T) {
	w := uatest.NewWorld(t)
	hello, _ := befriend(w)
	other := w.Bob.Another()
	_, server := w.Bob.Dishonest()
	seen := check.Must(wire.Sync.Call(w.Bob.Ctx, server, wire.SyncRequest{}))(t).Cursor
	renew := func(phrase keys.Phrase) error {
		renewal := check.Must(w.Bob.Renewal(phrase))(t)
		renewal.Copied = &seen
		_, err := wire.Renew.Call(w.Bob.Ctx, server, renewal)
		return err
	}
	check.Equal(t, "another root", errors.Is(renew(keys.NewPhrase()), wire.Denied), true)
	other.OK(other.Move(ua.Archive, hello))
	other.MustSync()
	check.Equal(t, "with a record left behind", errors.Is(renew(w.Bob.Phrase), wire.Unavailable), true)
	_, err := ua.RevokeAndRotate(w.Bob.Ctx, w.Bob.Dir, other.DeviceName(), keys.NewPhrase(), w.Bob.Options())
	check.Equal(t, "another phrase", errors.Is(err, wire.Denied), true)
	_, err = ua.RevokeAndRotate(w.Bob.Ctx, w.Bob.Dir, w.Bob.DeviceName(), w.Bob.Phrase, w.Bob.Options())
	check.Equal(t, "this device", errors.Is(err, wire.Invalid), true)
	other.Has(ua.Archive, "Hello")
}
