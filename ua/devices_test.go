package ua_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestARecoveredDeviceHasEverything(t *testing.T) {
	w := newWorld(t)
	kept, filed, deleted := w.alice.send("Kept", w.bob.address()), w.alice.send("Filed", w.bob.address()), w.alice.send("Deleted", w.bob.address())
	w.bob.send("Mine", w.alice.address())
	w.bob.ok(errors.Join(w.bob.Move("Taxes/2026", filed), w.bob.SetFlag(ua.Flagged, true, kept), w.bob.SetFlag("$Later", true, filed),
		w.bob.SetFlag(ua.Seen, true, kept, filed), w.bob.SetFlag(ua.Seen, false, filed), w.bob.Remove(deleted), w.bob.Block("pest@a.example")))
	must(w.bob.NewTarget(target.Mailbox, "orders", ua.TargetOptions{}))(t)
	w.bob.sync()

	again := w.bob.recovered()
	again.has(ua.All, "Kept", "Filed")
	same(t, "flags", again.message(filed).Flags, []ua.Flag{"$Later"})
	same(t, "received", again.list(ua.All), w.bob.list(ua.All))
	same(t, "sent", again.list(ua.Sent), w.bob.list(ua.Sent))
	same(t, "contacts", must(again.Contacts())(t), must(w.bob.Contacts())(t))
	same(t, "all that is listed", again.shown(), w.bob.shown())
	same(t, "targets", must(again.Targets())(t), must(w.bob.Targets())(t))
}

func TestRecoveryNeedsTheRightPhrase(t *testing.T) {
	w := newWorld(t)
	d := newDevice(t, w.b)
	_, err := ua.Recover(d.ctx, d.dir, w.b.Agent().Link(), "bob", keys.NewPhrase(), d.options())
	equal(t, "denied", errors.Is(err, wire.Denied), true)
	d.Agent = must(ua.Recover(d.ctx, d.dir, w.b.Agent().Link(), "bob", w.bob.phrase, d.options()))(t)
	equal(t, "name", d.DeviceName(), "device-2")
}

func TestDevicesAgreeAfterChangesMadeApart(t *testing.T) {
	w := newWorld(t)
	one, two := w.alice.send("One", w.bob.address()), w.alice.send("Two", w.bob.address())
	phone := w.bob.another()
	w.bob.sync()
	w.bob.ok(errors.Join(w.bob.Move("Early", one), w.bob.SetFlag(ua.Flagged, true, one), w.bob.Move("Early", two)))
	phone.ok(errors.Join(phone.Move("Late", one), phone.SetFlag(ua.Seen, true, one), phone.Remove(two)))
	phone.sync()
	for _, d := range []*device{w.bob, phone} {
		d.has("Early")
		d.has("Late", "One")
	}
	same(t, "flags", phone.message(one).Flags, []ua.Flag{ua.Flagged, ua.Seen})
}

func TestTheStateLogStaysShort(t *testing.T) {
	w := newWorld(t)
	id := w.alice.send("One", w.bob.address())
	w.bob.sync()
	sleeper := w.bob.another()
	const changes = 301
	for i := range changes {
		w.bob.ok(w.bob.SetFlag(ua.Flagged, i%2 == 0, id))
		w.bob.ok(w.bob.Flush(w.bob.ctx))
	}
	if live := tatest.Operate(w.b, wire.Check, wire.Nothing{}).TISMs; live > changes/2 {
		t.Errorf("%d records are kept after %d changes to one flag", live, changes)
	}
	for _, d := range []*device{sleeper, w.bob.recovered()} {
		d.has(ua.Inbox, "One")
		equal(t, "flagged", d.message(id).Has(ua.Flagged), true)
	}
}

func TestARevokedDeviceIsCutOff(t *testing.T) {
	w := newWorld(t)
	phone := w.bob.another()
	link := must(phone.AddDevice(phone.ctx))(t)
	w.bob.ok(w.bob.Revoke(w.bob.ctx, phone.DeviceName()))
	w.alice.send("After", w.bob.address())

	if err := phone.Sync(phone.ctx); !errors.Is(err, wire.Denied) || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("syncing gave %v", err)
	}
	equal(t, "messages", len(phone.list(ua.Inbox)), 0)
	for _, to := range []string{w.alice.address(), w.bob.address()} {
		sent, err := phone.Send(phone.ctx, ua.Draft{To: []string{to}})
		equal(t, "sending is denied", errors.Is(errors.Join(err, sent.Err()), wire.Denied), true)
	}
	_, _, err := ua.Join(t.Context(), t.TempDir(), link, ua.Options{})
	equal(t, "its link is void", errors.Is(err, wire.Expired), true)
	w.bob.has(ua.Inbox, "After")
}

func TestASendOnlyDeviceSendsAndReadsNothing(t *testing.T) {
	w := newWorld(t)
	w.bob.send("Private", w.alice.address())
	cron := join(t, w.a, must(w.alice.AddSendOnlyDevice(w.alice.ctx))(t))
	id := cron.send("Report", w.bob.address())
	w.bob.has(ua.Inbox, "Report")
	equal(t, "trust", w.bob.message(id).Trust, ua.Verified)
	w.alice.has(ua.Sent, "Report")

	cron.sync()
	for _, err := range cron.List(ua.Inbox, 0) {
		equal(t, "listing", err, ua.ErrSendOnly)
	}
	_, err := cron.AddDevice(cron.ctx)
	equal(t, "adding a device", errors.Is(err, wire.Denied), true)
}

func TestAnInterruptedJoinCanBeRepeated(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	link, d := server.AddUser("alice"), newDevice(t, server)
	// The cut moves through the exchange, until it falls after the end.
	for carried := int64(1); d.Agent == nil; carried += 150 {
		server.Door.CutAfter(carried)
		agent, phrase, err := ua.Join(d.ctx, d.dir, link, d.options())
		if server.Door.Heal(); err == nil {
			d.Agent, d.phrase = agent, *phrase
		} else if !errors.Is(err, ua.ErrOffline) {
			t.Fatal(err)
		}
	}
	equal(t, "root", d.recovered().Root(), d.Root())

	_, _, err := ua.Join(d.ctx, t.TempDir(), link, d.options())
	equal(t, "a second use", errors.Is(err, wire.Expired), true)
	if _, _, err := ua.Join(d.ctx, d.dir, server.AddUser("bob"), d.options()); err == nil || !strings.Contains(err.Error(), "has an account already") {
		t.Errorf("joining over an account gave %v", err)
	}
	must(ua.Open(d.dir, d.options()))(t).Close()
}

func TestTheProfileIsPrivateAndOutlivesItsCache(t *testing.T) {
	w := newWorld(t)
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{w.bob.address()}, Subject: "Rhubarb", Attachments: attach("rhubarb", noise(100_000))}))
	w.bob.sync()
	w.bob.ok(errors.Join(w.bob.Move("Rhubarb", id), w.bob.SetFlag("rhubarb", true, id), w.bob.Flush(w.bob.ctx)))
	w.bob.body(id)
	w.bob.ok(filepath.WalkDir(w.bob.dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		if text := strings.ToLower(string(must(os.ReadFile(path))(t))); strings.Contains(text, "rhubarb") || strings.Contains(text, "alice@") {
			t.Errorf("%s has plain text", path)
		}
		if runtime.GOOS != "windows" {
			equal(t, "mode of "+path, must(file.Info())(t).Mode(), 0o600)
		}
		return nil
	}))

	w.bob.Close()
	w.bob.ok(os.Remove(filepath.Join(w.bob.dir, "cache.db")))
	w.bob.Agent = must(ua.Open(w.bob.dir, w.bob.options()))(t)
	w.bob.has("rhubarb", "Rhubarb")
}

func TestAPhraseThatCouldNotBeShownIsShownByTheNextJoin(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	link, d := server.AddUser("alice"), newDevice(t, server)
	options := d.options()
	options.Founded = func(_ *ua.Agent, phrase keys.Phrase) error {
		d.phrase = phrase
		return io.ErrShortWrite
	}
	_, _, err := ua.Join(d.ctx, d.dir, link, options)
	equal(t, "failure", err, io.ErrShortWrite)
	agent, phrase, err := ua.Join(d.ctx, d.dir, link, d.options())
	d.ok(err)
	d.Agent = agent
	equal(t, "the same phrase", *phrase, d.phrase)
	equal(t, "the phrase is on disk", bytes.Contains(must(os.ReadFile(filepath.Join(d.dir, "keyring")))(t), phrase[:]), false)
}

func TestALargeStateIsReplacedByASnapshotInSteps(t *testing.T) {
	w := newWorld(t)
	sent := must(w.bob.SendTexts(w.bob.ctx, []string{w.bob.address()}, "", make([]string, 70)...))(t)
	var ids []tism.ID
	for _, each := range sent {
		ids = append(ids, each.ID)
	}
	// 70 flags on each make more fields than one step of a snapshot takes.
	for i := range 70 {
		w.bob.ok(w.bob.SetFlag(ua.Flag(fmt.Sprint("k", i)), true, ids...))
	}
	w.bob.sync()
	if found := tatest.Operate(w.b, wire.Check, wire.Nothing{}); found.Entries-found.TISMs <= len(ids) {
		t.Errorf("no record was removed: %+v", found)
	}
	same(t, "messages", w.bob.recovered().list(ua.Sent), w.bob.list(ua.Sent))
}
