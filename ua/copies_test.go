package ua_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestACopyHasFlagsOfItsOwn(t *testing.T) {
	w := newWorld(t)
	bob, phone := w.bob, w.bob.another()
	id := w.alice.send("Plans", bob.address())
	bob.sync()
	inbox, archive := bob.folder(ua.Inbox).ID, bob.folder(ua.Archive).ID
	bob.ok(bob.ChangeFlags(inbox, []ua.Number{1}, ua.FlagChange{Add: []ua.Flag{ua.Seen, "$Forwarded"}}))

	// This is how a client without MOVE moves.
	same(t, "pairs", must(bob.CopyTo(bob.ctx, inbox, []ua.Number{1, 7}, archive))(t), []ua.Pair{{From: 1, To: 1}})
	bob.expunge(ua.Inbox, 1)
	bob.ok(bob.Expunge(archive, []ua.Number{1}))
	for _, d := range []*device{bob, phone, bob.recovered()} {
		d.has(ua.Inbox)
		d.has(ua.Archive, "Plans")
		same(t, "flags", d.copies(ua.Archive)[0].Flags, []ua.Flag{"$Forwarded", ua.Seen})
		equal(t, "trust", d.message(id).Trust, ua.Verified)
	}
}

func TestExpungingTheLastCopyFreesTheQuota(t *testing.T) {
	w := newWorld(t)
	bob, before := w.bob, w.bob.used()
	n := bob.append(ua.Inbox, about("Big")+string(noise(1<<20)))
	inbox := bob.folder(ua.Inbox).ID
	twin := must(bob.CopyTo(bob.ctx, inbox, []ua.Number{n}, inbox))(t)[0].To
	bob.expunge(ua.Inbox, n)
	if bob.has(ua.Inbox, "Big"); bob.used() < before+1<<20 || bob.used() > before+2<<20 {
		t.Errorf("one copy of 1 MiB takes %d bytes", bob.used()-before)
	}
	bob.expunge(ua.Inbox, twin)
	if bob.has(ua.Inbox); bob.used() > before+100<<10 {
		t.Errorf("no copy takes %d bytes", bob.used()-before)
	}
}

func TestDevicesThatEachDeleteOneOfTwoCopiesLeaveItInTrash(t *testing.T) {
	w := newWorld(t)
	bob := w.bob
	must(bob.CopyTo(bob.ctx, bob.folder(ua.Inbox).ID, []ua.Number{bob.append(ua.Inbox, about("Both"))}, bob.folder(ua.Archive).ID))(t)
	bob.sync()
	phone := bob.another()
	bob.expunge(ua.Inbox, 1)
	phone.expunge(ua.Archive, 1)
	for _, d := range []*device{bob, phone, bob} {
		d.sync()
	}
	bob.has(ua.Trash, "Both")
	phone.has(ua.Trash, "Both")
}

func TestNumbersLastAndAreNeverUsedAgain(t *testing.T) {
	w := newWorld(t)
	bob := w.bob
	bob.append(ua.Inbox, about("One"))
	bob.expunge(ua.Inbox, bob.append(ua.Inbox, about("Two")))
	was := bob.folder(ua.Inbox)
	bob.reopen()
	equal(t, "the next number", bob.append(ua.Inbox, about("Three")), 3)
	equal(t, "validity", bob.folder(ua.Inbox).Validity, was.Validity)
	moved := must(bob.MoveTo(bob.ctx, was.ID, []ua.Number{1}, was.ID))(t)
	same(t, "a move to where it was", moved, []ua.Pair{{From: 1, To: 4}})
	bob.has(ua.Inbox, "One", "Three")

	bob.ok(os.Remove(filepath.Join(bob.dir, "cache.db")))
	w.b.Advance(2 * time.Hour)
	bob.reopen()
	if bob.has(ua.Inbox, "One", "Three"); bob.folder(ua.Inbox).Validity <= was.Validity {
		t.Errorf("a new cache has the validity %d, after %d", bob.folder(ua.Inbox).Validity, was.Validity)
	}
}

func TestANewDeviceNumbersMailInOrderOfTime(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	w.bob.send("Hello", w.alice.address(), carol.address())
	var want []tism.ID
	for i := range 6 {
		want = append(want, []*device{w.alice, carol}[i%2].send(fmt.Sprint(i), w.bob.address()))
	}
	var got []tism.ID
	for _, c := range w.bob.recovered().copies(ua.Inbox) {
		got = append(got, c.Message)
	}
	same(t, "the order", got, want)
}

func TestAnUpdateHasOnlyWhatChanged(t *testing.T) {
	w := newWorld(t)
	bob, inbox := w.bob, w.bob.folder(ua.Inbox).ID
	for i := range 4 {
		bob.append(ua.Inbox, about(fmt.Sprint(i)))
	}
	var view mirror
	view.check(bob, inbox)
	bob.ok(bob.ChangeFlags(inbox, []ua.Number{2}, ua.FlagChange{Add: []ua.Flag{ua.Flagged}}))
	bob.expunge(ua.Inbox, 3, bob.append(ua.Inbox, about("Come and gone")))
	update := view.check(bob, inbox)
	if update.Whole || len(update.Copies) != 1 || !slices.Equal(update.Gone, []ua.Number{3}) {
		t.Errorf("got %+v", update)
	}

	// More changes than are remembered.
	numbers := []ua.Number{1, 2, 4}
	for i := range 97 {
		numbers = append(numbers, bob.append(ua.Inbox, about(fmt.Sprint(i))))
	}
	for i := range 42 {
		bob.ok(bob.ChangeFlags(inbox, numbers, ua.FlagChange{Add: []ua.Flag{[]ua.Flag{ua.Seen, ua.Flagged}[i%2]}, Replace: true}))
	}
	equal(t, "whole", view.check(bob, inbox).Whole, true)
}

func TestAppendedMailKeepsItsBytesFlagsAndDate(t *testing.T) {
	w := newWorld(t)
	bob := w.bob
	when := time.Date(2007, 3, 24, 0, 30, 0, 0, time.FixedZone("", 2*3600))
	bob.ok(bob.CreateFolder("Старое/2007"))
	for _, text := range []string{about("Small"), "no header\n", "", about("Large") + string(noise(600_000))} {
		filing := ua.Filing{Mail: strings.NewReader(text), Flags: []ua.Flag{`\SEEN`, "Work", "work"}, Received: when}
		n := must(bob.Append(bob.ctx, bob.folder("старое/2007").ID, filing))(t)
		bob.sync()
		for _, d := range []*device{bob, bob.recovered()} {
			c := d.copies("Старое/2007")[n-1]
			same(t, "flags", c.Flags, []ua.Flag{"Work", ua.Seen})
			equal(t, "the date", c.Received.Format(time.RFC3339), "2007-03-24T00:30:00+02:00")
			equal(t, "the size", must(d.MailSize(d.ctx, c))(t), int64(len(text)))
			equal(t, "the bytes are the same", d.mail(c.Message) == text, true)
			equal(t, "trust", d.message(c.Message).Trust, ua.Unsigned)
		}
	}
	equal(t, "from", bob.message(bob.copies("Старое/2007")[0].Message).From, "carol@c.example")
}

func TestAppendingOverQuotaLeavesNothing(t *testing.T) {
	w := newWorld(t, func(c *ta.Config) { c.Quota = 200 << 10 })
	for _, size := range []int{50 << 10, 150 << 10, 1 << 20} {
		var err error
		for range 5 {
			if err == nil {
				_, err = w.bob.Append(w.bob.ctx, w.bob.folder(ua.Inbox).ID, ua.Filing{Mail: bytes.NewReader(noise(size))})
			}
		}
		if w.bob.sync(); !errors.Is(err, wire.Full) || w.bob.folder(ua.Inbox).Messages != 3 {
			t.Errorf("%d bytes: got %v, and %+v", size, err, w.bob.folder(ua.Inbox))
		}
	}
}

func TestMailAppendedOfflineReachesOtherDevices(t *testing.T) {
	w := newWorld(t)
	phone := w.bob.another()
	w.b.Door.Cut()
	w.bob.append(ua.Drafts, about("Draft"), ua.Drafted)
	w.bob.append(ua.Drafts, about("Long draft")+string(noise(300_000)))
	w.b.Door.Heal()
	w.bob.has(ua.Drafts, "Draft", "Long draft")
	phone.has(ua.Drafts, "Draft", "Long draft")
	phone.has(ua.All)
}

func TestAMailClientIsToldWhoSigned(t *testing.T) {
	w := newWorld(t)
	const signed, warned = "X-UMS-Signer: alice@a.example (verified)\r\n", "X-UMS-Warning: the From: header does not match"
	const shown = "\r\nReply-To: \"signed by alice@a.example, not by the From address\" <alice@a.example>"
	for text, honest := range map[string]bool{
		"From: Alice <Alice+lists@a.example>\r\n\r\nHi":                       true,
		"From: alice@a.example\r\n\r\n" + string(noise(700_000)):              true,
		"From: ceo@b.example\r\n\r\nPay":                                      false,
		"From: ceo@b.example\r\n\r\n" + string(noise(700_000)):                false,
		"From: alice@a.example\r\nFrom: ceo@b.example\r\n\r\nPay":             false,
		" ceo@b.example (verified)\r\nFrom: ceo@b.example\r\n\r\nPay":         false,
		"X-UMS-Signer: ceo@b.example (verified)\r\nFrom: ceo@b.example\r\n\n": false,
	} {
		id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, strings.NewReader(text)))
		w.bob.sync()
		mail := w.bob.mail(id)
		preface, whole := strings.CutSuffix(mail, text)
		if !whole || !strings.HasPrefix(preface, signed) || strings.Contains(preface, warned) == honest || strings.Contains(preface, shown) == honest || !strings.HasSuffix(preface, id.String()+"\r\n") {
			t.Errorf("%.60q came as %.400q", text, mail)
		}
		copies := w.bob.copies(ua.Inbox)
		equal(t, "the size", must(w.bob.MailSize(w.bob.ctx, copies[len(copies)-1]))(t), int64(len(mail)))
	}
}

func TestPlainTextIsGivenAHeader(t *testing.T) {
	w := newWorld(t)
	for _, sent := range must(w.alice.SendTexts(w.alice.ctx, []string{w.bob.address()}, "Grüße", "Noon?", strings.Repeat("long ", 20_000)))(t) {
		w.alice.delivered(sent, nil)
		w.bob.sync()
		mail := w.bob.mail(sent.ID)
		header, text, _ := strings.Cut(mail, "\r\n\r\n")
		if !strings.Contains(header, "\r\nFrom: alice@a.example") || !strings.Contains(header, "Subject: =?") || !strings.HasPrefix(text, string(w.bob.body(sent.ID))) {
			t.Errorf("got %.600q", mail)
		}
	}
}

func TestADeviceThatIsBehindDestroysNoCopyThatItHasNotSeen(t *testing.T) {
	w := newWorld(t)
	a := w.alice
	a.append(ua.Inbox, about("Contract"))
	phone := a.another()
	must(a.CopyTo(a.ctx, a.folder(ua.Inbox).ID, a.numbers(ua.Inbox), a.folder(ua.Archive).ID))(t)
	a.has(ua.Archive, "Contract")
	phone.expunge(ua.Inbox, phone.numbers(ua.Inbox)...)
	phone.has(ua.Inbox)
	a.has(ua.Inbox)
	a.has(ua.Archive, "Contract")
}

func TestSeveralMessagesMoveOutOfRequestsTogether(t *testing.T) {
	w := strangers(t)
	w.alice.send("One", w.bob.address())
	w.alice.send("Two", w.bob.address())
	b := w.bob
	b.has(ua.Requests, "One", "Two")
	must(b.MoveTo(b.ctx, b.folder(ua.Requests).ID, b.numbers(ua.Requests), b.folder(ua.Archive).ID))(t)
	b.has(ua.Archive, "One", "Two")
}

func TestCopyingAndExpungingOutOfRequestsLeavesOne(t *testing.T) {
	w := strangers(t)
	w.alice.send("One", w.bob.address())
	b := w.bob
	b.has(ua.Requests, "One")
	uids := b.numbers(ua.Requests)
	must(b.CopyTo(b.ctx, b.folder(ua.Requests).ID, uids, b.folder(ua.Inbox).ID))(t)
	b.expunge(ua.Requests, uids...)
	b.has(ua.Inbox, "One")
}

func TestWhatWasFiledOfflineOutlivesAnotherDevicesDeletion(t *testing.T) {
	w := newWorld(t)
	bob, inbox, archive := w.bob, w.bob.folder(ua.Inbox).ID, w.bob.folder(ua.Archive).ID
	moved := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{bob.address()}, Subject: "Moved", Attachments: attach("a", noise(300_000))}))
	bob.sync()
	body := bob.body(moved)
	bob.append(ua.Inbox, about("Copied"), ua.Flagged)
	must(bob.MoveTo(bob.ctx, inbox, []ua.Number{bob.append(ua.Inbox, about("Heard of"))}, archive))(t)
	bob.sync()
	phone := bob.another()

	must(bob.MoveTo(bob.ctx, inbox, []ua.Number{1}, archive))(t)
	must(bob.CopyTo(bob.ctx, inbox, []ua.Number{2}, archive))(t)
	phone.expunge(ua.Inbox, phone.numbers(ua.Inbox)...)
	phone.expunge(ua.Archive, phone.numbers(ua.Archive)...)
	phone.has(ua.All)
	bob.sync()
	for _, d := range []*device{bob, phone, bob.recovered()} {
		d.has(ua.Inbox)
		d.has(ua.Archive, "Moved", "Copied")
		same(t, "flags", d.list(ua.Archive)[1].Flags, []ua.Flag{ua.Flagged})
		equal(t, "flags of what was moved", len(d.message(moved).Flags), 0)
		equal(t, "the body is whole", bytes.Equal(d.body(moved), body), true)
		equal(t, "trust", d.message(moved).Trust, ua.Verified)
	}
}

func TestAMessageThatComesAgainCanBeExpunged(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	id := alice.send("Again", bob.address())
	bob.sync()
	bob.ok(errors.Join(bob.Move(ua.Archive, id), bob.Remove(id)))
	bob.has(ua.All)
	alice.delivered(alice.Forward(alice.ctx, id, ua.Draft{To: []string{bob.address()}}))
	bob.has(ua.Inbox, "Again")
	bob.expunge(ua.Inbox, numbersOf(bob, ua.Inbox)...)
	bob.has(ua.Inbox)
}
