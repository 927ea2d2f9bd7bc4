package folder_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestACopyHasFlagsOfItsOwn(t *testing.T) {
	w := uatest.NewWorld(t)
	bob, phone := w.Bob, w.Bob.Another()
	id := w.Alice.Deliver("Plans", bob.Addr())
	bob.MustSync()
	inbox, archive := bob.MustFolder(ua.Inbox).ID, bob.MustFolder(ua.Archive).ID
	bob.OK(bob.ChangeFlags(inbox, []ua.Number{1}, ua.FlagChange{Add: []ua.Flag{ua.Seen, "$Forwarded"}}))

	// This is how a client without MOVE moves.
	check.Same(t, "pairs", check.Must(bob.CopyTo(bob.Ctx, inbox, []ua.Number{1, 7}, archive))(t), []ua.Pair{{From: 1, To: 1}})
	bob.MustExpunge(ua.Inbox, 1)
	bob.OK(bob.Expunge(archive, []ua.Number{1}))
	for _, d := range []*uatest.Device{bob, phone, bob.Recovered()} {
		d.Has(ua.Inbox)
		d.Has(ua.Archive, "Plans")
		check.Same(t, "flags", d.Copies(ua.Archive)[0].Flags, []ua.Flag{"$Forwarded", ua.Seen})
		check.Equal(t, "trust", d.MustMessage(id).Trust, ua.Verified)
	}
}

func TestExpungingTheLastCopyFreesTheQuota(t *testing.T) {
	w := uatest.NewWorld(t)
	bob, before := w.Bob, w.Bob.Used()
	n := bob.MustAppend(ua.Inbox, uatest.About("Big")+string(uatest.Noise(1<<20)))
	inbox := bob.MustFolder(ua.Inbox).ID
	twin := check.Must(bob.CopyTo(bob.Ctx, inbox, []ua.Number{n}, inbox))(t)[0].To
	bob.MustExpunge(ua.Inbox, n)
	if bob.Has(ua.Inbox, "Big"); bob.Used() < before+1<<20 || bob.Used() > before+2<<20 {
		t.Errorf("one copy of 1 MiB takes %d bytes", bob.Used()-before)
	}
	bob.MustExpunge(ua.Inbox, twin)
	if bob.Has(ua.Inbox); bob.Used() > before+100<<10 {
		t.Errorf("no copy takes %d bytes", bob.Used()-before)
	}
}

func TestDevicesThatEachDeleteOneOfTwoCopiesLeaveItInTrash(t *testing.T) {
	w := uatest.NewWorld(t)
	bob := w.Bob
	check.Must(bob.CopyTo(bob.Ctx, bob.MustFolder(ua.Inbox).ID, []ua.Number{bob.MustAppend(ua.Inbox, uatest.About("Both"))}, bob.MustFolder(ua.Archive).ID))(t)
	bob.MustSync()
	phone := bob.Another()
	bob.MustExpunge(ua.Inbox, 1)
	phone.MustExpunge(ua.Archive, 1)
	for _, d := range []*uatest.Device{bob, phone, bob} {
		d.MustSync()
	}
	bob.Has(ua.Trash, "Both")
	phone.Has(ua.Trash, "Both")
}

func TestNumbersLastAndAreNeverUsedAgain(t *testing.T) {
	w := uatest.NewWorld(t)
	bob := w.Bob
	bob.MustAppend(ua.Inbox, uatest.About("One"))
	bob.MustExpunge(ua.Inbox, bob.MustAppend(ua.Inbox, uatest.About("Two")))
	was := bob.MustFolder(ua.Inbox)
	bob.Reopen()
	check.Equal(t, "the next number", bob.MustAppend(ua.Inbox, uatest.About("Three")), 3)
	check.Equal(t, "validity", bob.MustFolder(ua.Inbox).Validity, was.Validity)
	moved := check.Must(bob.MoveTo(bob.Ctx, was.ID, []ua.Number{1}, was.ID))(t)
	check.Same(t, "a move to where it was", moved, []ua.Pair{{From: 1, To: 4}})
	bob.Has(ua.Inbox, "One", "Three")

	bob.OK(os.Remove(filepath.Join(bob.Dir, "cache.db")))
	w.B.Advance(2 * time.Hour)
	bob.Reopen()
	if bob.Has(ua.Inbox, "One", "Three"); bob.MustFolder(ua.Inbox).Validity <= was.Validity {
		t.Errorf("a new cache has the validity %d, after %d", bob.MustFolder(ua.Inbox).Validity, was.Validity)
	}
}

func TestANewDeviceNumbersMailInOrderOfTime(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	w.Bob.Deliver("Hello", w.Alice.Addr(), carol.Addr())
	var want []tism.ID
	for i := range 6 {
		want = append(want, []*uatest.Device{w.Alice, carol}[i%2].Deliver(fmt.Sprint(i), w.Bob.Addr()))
	}
	var got []tism.ID
	for _, c := range w.Bob.Recovered().Copies(ua.Inbox) {
		got = append(got, c.Message)
	}
	check.Same(t, "the order", got, want)
}

func TestAnUpdateHasOnlyWhatChanged(t *testing.T) {
	w := uatest.NewWorld(t)
	bob, inbox := w.Bob, w.Bob.MustFolder(ua.Inbox).ID
	for i := range 4 {
		bob.MustAppend(ua.Inbox, uatest.About(fmt.Sprint(i)))
	}
	var view uatest.Mirror
	view.Check(bob, inbox)
	bob.OK(bob.ChangeFlags(inbox, []ua.Number{2}, ua.FlagChange{Add: []ua.Flag{ua.Flagged}}))
	bob.MustExpunge(ua.Inbox, 3, bob.MustAppend(ua.Inbox, uatest.About("Come and gone")))
	update := view.Check(bob, inbox)
	if update.Whole || len(update.Copies) != 1 || !slices.Equal(update.Gone, []ua.Number{3}) {
		t.Errorf("got %+v", update)
	}

	// More changes than are remembered.
	numbers := []ua.Number{1, 2, 4}
	for i := range 97 {
		numbers = append(numbers, bob.MustAppend(ua.Inbox, uatest.About(fmt.Sprint(i))))
	}
	for i := range 42 {
		bob.OK(bob.ChangeFlags(inbox, numbers, ua.FlagChange{Add: []ua.Flag{[]ua.Flag{ua.Seen, ua.Flagged}[i%2]}, Replace: true}))
	}
	check.Equal(t, "whole", view.Check(bob, inbox).Whole, true)
}

func TestAppendedMailKeepsItsBytesFlagsAndDate(t *testing.T) {
	w := uatest.NewWorld(t)
	bob := w.Bob
	when := time.Date(2007, 3, 24, 0, 30, 0, 0, time.FixedZone("", 2*3600))
	bob.OK(bob.CreateFolder("Старое/2007"))
	for _, text := range []string{uatest.About("Small"), "no header\n", "", uatest.About("Large") + string(uatest.Noise(600_000))} {
		filing := ua.Filing{Mail: strings.NewReader(text), Flags: []ua.Flag{`\SEEN`, "Work", "work"}, Received: when}
		n := check.Must(bob.Append(bob.Ctx, bob.MustFolder("старое/2007").ID, filing))(t)
		bob.MustSync()
		for _, d := range []*uatest.Device{bob, bob.Recovered()} {
			c := d.Copies("Старое/2007")[n-1]
			check.Same(t, "flags", c.Flags, []ua.Flag{"Work", ua.Seen})
			check.Equal(t, "the date", c.Received.Format(time.RFC3339), "2007-03-24T00:30:00+02:00")
			check.Equal(t, "the size", check.Must(d.MailSize(d.Ctx, c))(t), int64(len(text)))
			check.Equal(t, "the bytes are the same", d.MustMail(c.Message) == text, true)
			check.Equal(t, "trust", d.MustMessage(c.Message).Trust, ua.Unsigned)
		}
	}
	check.Equal(t, "from", bob.MustMessage(bob.Copies("Старое/2007")[0].Message).From, "carol@c.example")
}

func TestAppendingOverQuotaLeavesNothing(t *testing.T) {
	w := uatest.NewWorld(t, func(c *ta.Config) { c.Quota = 200 << 10 })
	for _, size := range []int{50 << 10, 150 << 10, 1 << 20} {
		var err error
		for range 5 {
			if err == nil {
				_, err = w.Bob.Append(w.Bob.Ctx, w.Bob.MustFolder(ua.Inbox).ID, ua.Filing{Mail: bytes.NewReader(uatest.Noise(size))})
			}
		}
		if w.Bob.MustSync(); !errors.Is(err, wire.Full) || w.Bob.MustFolder(ua.Inbox).Messages != 3 {
			t.Errorf("%d bytes: got %v, and %+v", size, err, w.Bob.MustFolder(ua.Inbox))
		}
	}
}

func TestMailAppendedOfflineReachesOtherDevices(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Bob.Another()
	w.B.Door.Cut()
	w.Bob.MustAppend(ua.Drafts, uatest.About("Draft"), ua.Drafted)
	w.Bob.MustAppend(ua.Drafts, uatest.About("Long draft")+string(uatest.Noise(300_000)))
	w.B.Door.Heal()
	w.Bob.Has(ua.Drafts, "Draft", "Long draft")
	phone.Has(ua.Drafts, "Draft", "Long draft")
	phone.Has(ua.All)
}

func TestAMailClientIsToldWhoSigned(t *testing.T) {
	w := uatest.NewWorld(t)
	const signed, warned = "X-UMS-Signer: alice@a.example (verified)\r\n", "X-UMS-Warning: the From: header does not match"
	const shown = "\r\nReply-To: \"signed by alice@a.example, not by the From address\" <alice@a.example>"
	for text, honest := range map[string]bool{
		"From: Alice <Alice+lists@a.example>\r\n\r\nHi":                       true,
		"From: alice@a.example\r\n\r\n" + string(uatest.Noise(700_000)):       true,
		"From: ceo@b.example\r\n\r\nPay":                                      false,
		"From: ceo@b.example\r\n\r\n" + string(uatest.Noise(700_000)):         false,
		"From: alice@a.example\r\nFrom: ceo@b.example\r\n\r\nPay":             false,
		" ceo@b.example (verified)\r\nFrom: ceo@b.example\r\n\r\nPay":         false,
		"X-UMS-Signer: ceo@b.example (verified)\r\nFrom: ceo@b.example\r\n\n": false,
	} {
		id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, strings.NewReader(text)))
		w.Bob.MustSync()
		mail := w.Bob.MustMail(id)
		preface, whole := strings.CutSuffix(mail, strings.Replace(text, "X-UMS", "X-Original-X-UMS", 1))
		if !whole || !strings.HasPrefix(preface, signed) || strings.Contains(preface, warned) == honest || strings.Contains(preface, shown) == honest || !strings.HasSuffix(preface, id.String()+"\r\n") {
			t.Errorf("%.60q came as %.400q", text, mail)
		}
		copies := w.Bob.Copies(ua.Inbox)
		check.Equal(t, "the size", check.Must(w.Bob.MailSize(w.Bob.Ctx, copies[len(copies)-1]))(t), int64(len(mail)))
	}
}

func TestPlainTextIsGivenAHeader(t *testing.T) {
	w := uatest.NewWorld(t)
	for _, sent := range check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{w.Bob.Addr()}, "Grüße", "Noon?", strings.Repeat("long ", 20_000)))(t) {
		w.Alice.Delivered(sent, nil)
		w.Bob.MustSync()
		mail := w.Bob.MustMail(sent.ID)
		header, text, _ := strings.Cut(mail, "\r\n\r\n")
		if strings.HasSuffix(header, "base64") {
			text = string(check.Must(base64.StdEncoding.DecodeString(text))(t))
		}
		if !strings.Contains(header, "\r\nFrom: alice@a.example") || !strings.Contains(header, "Subject: =?") || !strings.HasPrefix(text, string(w.Bob.MustBody(sent.ID))) {
			t.Errorf("got %.600q", mail)
		}
	}
}

func TestADeviceThatIsBehindDestroysNoCopyThatItHasNotSeen(t *testing.T) {
	w := uatest.NewWorld(t)
	a := w.Alice
	a.MustAppend(ua.Inbox, uatest.About("Contract"))
	phone := a.Another()
	check.Must(a.CopyTo(a.Ctx, a.MustFolder(ua.Inbox).ID, a.Numbers(ua.Inbox), a.MustFolder(ua.Archive).ID))(t)
	a.Has(ua.Archive, "Contract")
	phone.MustExpunge(ua.Inbox, phone.Numbers(ua.Inbox)...)
	phone.Has(ua.Inbox)
	a.Has(ua.Inbox)
	a.Has(ua.Archive, "Contract")
}

func TestSeveralMessagesMoveOutOfRequestsTogether(t *testing.T) {
	w := uatest.NewStrangers(t)
	w.Alice.Deliver("One", w.Bob.Addr())
	w.Alice.Deliver("Two", w.Bob.Addr())
	b := w.Bob
	b.Has(ua.Requests, "One", "Two")
	check.Must(b.MoveTo(b.Ctx, b.MustFolder(ua.Requests).ID, b.Numbers(ua.Requests), b.MustFolder(ua.Archive).ID))(t)
	b.Has(ua.Archive, "One", "Two")
}

func TestCopyingAndExpungingOutOfRequestsLeavesOne(t *testing.T) {
	w := uatest.NewStrangers(t)
	w.Alice.Deliver("One", w.Bob.Addr())
	b := w.Bob
	b.Has(ua.Requests, "One")
	uids := b.Numbers(ua.Requests)
	check.Must(b.CopyTo(b.Ctx, b.MustFolder(ua.Requests).ID, uids, b.MustFolder(ua.Inbox).ID))(t)
	b.MustExpunge(ua.Requests, uids...)
	b.Has(ua.Inbox, "One")
}

func TestWhatWasFiledOfflineOutlivesAnotherDevicesDeletion(t *testing.T) {
	w := uatest.NewWorld(t)
	bob, inbox, archive := w.Bob, w.Bob.MustFolder(ua.Inbox).ID, w.Bob.MustFolder(ua.Archive).ID
	moved := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{bob.Addr()}, Subject: "Moved", Attachments: uatest.Attach("a", uatest.Noise(300_000))}))
	bob.MustSync()
	body := bob.MustBody(moved)
	bob.MustAppend(ua.Inbox, uatest.About("Copied"), ua.Flagged)
	check.Must(bob.MoveTo(bob.Ctx, inbox, []ua.Number{bob.MustAppend(ua.Inbox, uatest.About("Heard of"))}, archive))(t)
	bob.MustSync()
	phone := bob.Another()

	check.Must(bob.MoveTo(bob.Ctx, inbox, []ua.Number{1}, archive))(t)
	check.Must(bob.CopyTo(bob.Ctx, inbox, []ua.Number{2}, archive))(t)
	phone.MustExpunge(ua.Inbox, phone.Numbers(ua.Inbox)...)
	phone.MustExpunge(ua.Archive, phone.Numbers(ua.Archive)...)
	phone.Has(ua.All)
	bob.MustSync()
	for _, d := range []*uatest.Device{bob, phone, bob.Recovered()} {
		d.Has(ua.Inbox)
		d.Has(ua.Archive, "Moved", "Copied")
		check.Same(t, "flags", d.MustList(ua.Archive)[1].Flags, []ua.Flag{ua.Flagged})
		check.Equal(t, "flags of what was moved", len(d.MustMessage(moved).Flags), 0)
		check.Equal(t, "the body is whole", bytes.Equal(d.MustBody(moved), body), true)
		check.Equal(t, "trust", d.MustMessage(moved).Trust, ua.Verified)
	}
}

func TestAMessageThatComesAgainCanBeExpunged(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	id := alice.Deliver("Again", bob.Addr())
	bob.MustSync()
	bob.OK(errors.Join(bob.Move(ua.Archive, id), bob.Remove(id)))
	bob.Has(ua.All)
	alice.Delivered(alice.Forward(alice.Ctx, id, ua.Draft{To: []string{bob.Addr()}}))
	bob.Has(ua.Inbox, "Again")
	bob.MustExpunge(ua.Inbox, bob.Numbers(ua.Inbox)...)
	bob.Has(ua.Inbox)
}
