package enrol_test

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

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestARecoveredDeviceHasEverything(t *testing.T) {
	w := uatest.NewWorld(t)
	kept, filed, deleted := w.Alice.Deliver("Kept", w.Bob.Addr()), w.Alice.Deliver("Filed", w.Bob.Addr()), w.Alice.Deliver("Deleted", w.Bob.Addr())
	w.Bob.Deliver("Mine", w.Alice.Addr())
	w.Bob.OK(errors.Join(w.Bob.Move("Taxes/2026", filed), w.Bob.SetFlag(ua.Flagged, true, kept), w.Bob.SetFlag("$Later", true, filed),
		w.Bob.SetFlag(ua.Seen, true, kept, filed), w.Bob.SetFlag(ua.Seen, false, filed), w.Bob.Remove(deleted), w.Bob.Block("pest@a.example")))
	check.Must(w.Bob.NewTarget(target.Mailbox, "orders", ua.TargetOptions{}))(t)
	w.Bob.MustSync()

	again := w.Bob.Recovered()
	again.Has(ua.All, "Kept", "Filed")
	check.Same(t, "flags", again.MustMessage(filed).Flags, []ua.Flag{"$Later"})
	check.Same(t, "received", again.MustList(ua.All), w.Bob.MustList(ua.All))
	check.Same(t, "sent", again.MustList(ua.Sent), w.Bob.MustList(ua.Sent))
	check.Same(t, "contacts", check.Must(again.Contacts())(t), check.Must(w.Bob.Contacts())(t))
	check.Same(t, "all that is listed", again.Summary(), w.Bob.Summary())
	check.Same(t, "targets", check.Must(again.Targets())(t), check.Must(w.Bob.Targets())(t))
}

func TestRecoveryNeedsTheRightPhrase(t *testing.T) {
	w := uatest.NewWorld(t)
	d := uatest.NewDevice(t, w.B)
	_, err := ua.Recover(d.Ctx, d.Dir, w.B.Agent().Link(), "bob", keys.NewPhrase(), d.Options())
	check.Equal(t, "denied", errors.Is(err, wire.Denied), true)
	d.Agent = check.Must(ua.Recover(d.Ctx, d.Dir, w.B.Agent().Link(), "bob", w.Bob.Phrase, d.Options()))(t)
	check.Equal(t, "name", d.DeviceName(), "device-2")
}

func TestDevicesAgreeAfterChangesMadeApart(t *testing.T) {
	w := uatest.NewWorld(t)
	one, two := w.Alice.Deliver("One", w.Bob.Addr()), w.Alice.Deliver("Two", w.Bob.Addr())
	phone := w.Bob.Another()
	w.Bob.MustSync()
	w.Bob.OK(errors.Join(w.Bob.Move("Early", one), w.Bob.SetFlag(ua.Flagged, true, one), w.Bob.Move("Early", two)))
	phone.OK(errors.Join(phone.Move("Late", one), phone.SetFlag(ua.Seen, true, one), phone.Remove(two)))
	phone.MustSync()
	for _, d := range []*uatest.Device{w.Bob, phone} {
		d.Has("Early")
		d.Has("Late", "One")
	}
	check.Same(t, "flags", phone.MustMessage(one).Flags, []ua.Flag{ua.Flagged, ua.Seen})
}

func TestTheStateLogStaysShort(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Deliver("One", w.Bob.Addr())
	w.Bob.MustSync()
	sleeper := w.Bob.Another()
	const changes = 301
	for i := range changes {
		w.Bob.OK(w.Bob.SetFlag(ua.Flagged, i%2 == 0, id))
		w.Bob.OK(w.Bob.Flush(w.Bob.Ctx))
	}
	if live := tatest.Operate(w.B, wire.Check, wire.Nothing{}).TISMs; live > changes/2 {
		t.Errorf("%d records are kept after %d changes to one flag", live, changes)
	}
	for _, d := range []*uatest.Device{sleeper, w.Bob.Recovered()} {
		d.Has(ua.Inbox, "One")
		check.Equal(t, "flagged", d.MustMessage(id).Has(ua.Flagged), true)
	}
}

func TestARevokedDeviceIsCutOff(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Bob.Another()
	link := check.Must(phone.AddDevice(phone.Ctx))(t)
	w.Bob.OK(w.Bob.Revoke(w.Bob.Ctx, phone.DeviceName()))
	w.Alice.Deliver("After", w.Bob.Addr())

	if err := phone.Sync(phone.Ctx); !errors.Is(err, wire.Denied) || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("syncing gave %v", err)
	}
	check.Equal(t, "messages", len(phone.MustList(ua.Inbox)), 0)
	for _, to := range []string{w.Alice.Addr(), w.Bob.Addr()} {
		sent, err := phone.Send(phone.Ctx, ua.Draft{To: []string{to}})
		check.Equal(t, "sending is denied", errors.Is(errors.Join(err, sent.Err()), wire.Denied), true)
	}
	_, _, err := ua.Join(t.Context(), t.TempDir(), link, ua.Options{})
	check.Equal(t, "its link is void", errors.Is(err, wire.Expired), true)
	w.Bob.Has(ua.Inbox, "After")
}

func TestASendOnlyDeviceSendsAndReadsNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Deliver("Private", w.Alice.Addr())
	cron := uatest.Join(t, w.A, check.Must(w.Alice.AddSendOnlyDevice(w.Alice.Ctx))(t))
	id := cron.Deliver("Report", w.Bob.Addr())
	w.Bob.Has(ua.Inbox, "Report")
	check.Equal(t, "trust", w.Bob.MustMessage(id).Trust, ua.Verified)
	w.Alice.Has(ua.Sent, "Report")

	cron.MustSync()
	for _, err := range cron.List(ua.Inbox, 0) {
		check.Equal(t, "listing", err, ua.ErrSendOnly)
	}
	_, err := cron.AddDevice(cron.Ctx)
	check.Equal(t, "adding a device", errors.Is(err, wire.Denied), true)
}

func TestAnInterruptedJoinCanBeRepeated(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	link, d := server.AddUser("alice"), uatest.NewDevice(t, server)
	// The cut moves through the exchange, until it falls after the end.
	for carried := int64(1); d.Agent == nil; carried += 150 {
		server.Door.CutAfter(carried)
		agent, phrase, err := ua.Join(d.Ctx, d.Dir, link, d.Options())
		if server.Door.Heal(); err == nil {
			d.Agent, d.Phrase = agent, *phrase
		} else if !errors.Is(err, ua.ErrOffline) {
			t.Fatal(err)
		}
	}
	check.Equal(t, "root", d.Recovered().Root(), d.Root())

	_, _, err := ua.Join(d.Ctx, t.TempDir(), link, d.Options())
	check.Equal(t, "a second use", errors.Is(err, wire.Expired), true)
	if _, _, err := ua.Join(d.Ctx, d.Dir, server.AddUser("bob"), d.Options()); err == nil || !strings.Contains(err.Error(), "has an account already") {
		t.Errorf("joining over an account gave %v", err)
	}
	check.Must(ua.Open(d.Dir, d.Options()))(t).Close()
}

func TestTheProfileIsPrivateAndOutlivesItsCache(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{w.Bob.Addr()}, Subject: "Rhubarb", Attachments: uatest.Attach("rhubarb", uatest.Noise(100_000))}))
	w.Bob.MustSync()
	w.Bob.OK(errors.Join(w.Bob.Move("Rhubarb", id), w.Bob.SetFlag("rhubarb", true, id), w.Bob.Flush(w.Bob.Ctx)))
	w.Bob.MustBody(id)
	w.Bob.OK(filepath.WalkDir(w.Bob.Dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		if text := strings.ToLower(string(check.Must(os.ReadFile(path))(t))); strings.Contains(text, "rhubarb") || strings.Contains(text, "alice@") {
			t.Errorf("%s has plain text", path)
		}
		if runtime.GOOS != "windows" {
			check.Equal(t, "mode of "+path, check.Must(file.Info())(t).Mode(), 0o600)
		}
		return nil
	}))

	w.Bob.Close()
	w.Bob.OK(os.Remove(filepath.Join(w.Bob.Dir, "cache.db")))
	w.Bob.Agent = check.Must(ua.Open(w.Bob.Dir, w.Bob.Options()))(t)
	w.Bob.Has("rhubarb", "Rhubarb")
}

func TestAPhraseThatCouldNotBeShownIsShownByTheNextJoin(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	link, d := server.AddUser("alice"), uatest.NewDevice(t, server)
	options := d.Options()
	options.Founded = func(_ *ua.Agent, phrase keys.Phrase) error {
		d.Phrase = phrase
		return io.ErrShortWrite
	}
	_, _, err := ua.Join(d.Ctx, d.Dir, link, options)
	check.Equal(t, "failure", err, io.ErrShortWrite)
	agent, phrase, err := ua.Join(d.Ctx, d.Dir, link, d.Options())
	d.OK(err)
	d.Agent = agent
	check.Equal(t, "the same phrase", *phrase, d.Phrase)
	check.Equal(t, "the phrase is on disk", bytes.Contains(check.Must(os.ReadFile(filepath.Join(d.Dir, "keyring")))(t), phrase[:]), false)
}

func TestALargeStateIsReplacedByASnapshotInSteps(t *testing.T) {
	w := uatest.NewWorld(t)
	sent := check.Must(w.Bob.SendTexts(w.Bob.Ctx, []string{w.Bob.Addr()}, "", make([]string, 70)...))(t)
	var ids []tism.ID
	for _, each := range sent {
		ids = append(ids, each.ID)
	}
	// 70 flags on each make more fields than one step of a snapshot takes.
	for i := range 70 {
		w.Bob.OK(w.Bob.SetFlag(ua.Flag(fmt.Sprint("k", i)), true, ids...))
	}
	w.Bob.MustSync()
	if found := tatest.Operate(w.B, wire.Check, wire.Nothing{}); found.Entries-found.TISMs <= len(ids) {
		t.Errorf("no record was removed: %+v", found)
	}
	check.Same(t, "messages", w.Bob.Recovered().MustList(ua.Sent), w.Bob.MustList(ua.Sent))
}
