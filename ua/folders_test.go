package ua_test

import (
	"errors"
	"testing"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// made syncs, and returns the names of the folders that are not standard.
func (d *device) made() (names []ua.Folder) {
	d.t.Helper()
	d.sync()
	for _, f := range must(d.Folders())(d.t)[8:] {
		names = append(names, f.Name)
	}
	return names
}

func TestRenamingAFolderKeepsItsNumbers(t *testing.T) {
	w := newWorld(t)
	bob, phone := w.bob, w.bob.another()
	bob.ok(errors.Join(bob.CreateFolder("Work"), bob.CreateFolder("Work/Old"), bob.CreateFolder("Workshop")))
	bob.append("work/old", about("Plans"))
	was := bob.folder("Work/Old")
	bob.ok(bob.RenameFolder("WORK", "Jobs/Last"))
	bob.ok(bob.CreateFolder("Work"))
	bob.append("Work", about("New"))
	for _, d := range []*device{bob, phone} {
		same(t, "folders", d.made(), []ua.Folder{"Jobs/Last", "Jobs/Last/Old", "Work", "Workshop"})
		d.has("Jobs/Last")
		d.has("Jobs/Last/Old", "Plans")
		d.has("Work", "New")
	}
	if now := bob.folder("Jobs/Last/Old"); now.Validity != was.Validity || now.Next != was.Next {
		t.Errorf("%+v became %+v", was, now)
	}
	bob.ok(bob.RenameFolder("work", "WORK"))
	bob.ok(bob.RenameFolder("Jobs", "Past"))
	same(t, "folders", bob.made(), []ua.Folder{"Past/Last", "Past/Last/Old", "WORK", "Workshop"})
}

func TestRenamingTheInboxMovesItsMail(t *testing.T) {
	bob := newWorld(t).bob
	bob.append(ua.Inbox, about("Old"))
	bob.ok(bob.RenameFolder("INBOX", "2026"))
	bob.has(ua.Inbox)
	bob.has("2026", "Old")
}

func TestWhatCannotBeDoneToAFolder(t *testing.T) {
	bob := newWorld(t).bob
	bob.ok(errors.Join(bob.CreateFolder("a/x"), bob.CreateFolder("b/x")))
	must(bob.NewTarget(target.Mailbox, "orders", ua.TargetOptions{}))(t)
	for i, c := range []struct{ got, want error }{
		{bob.CreateFolder("A/X"), wire.Exists},
		{bob.CreateFolder("Sent"), wire.Exists},
		{bob.CreateFolder("a//b"), wire.Invalid},
		{bob.RenameFolder("a", "b"), wire.Exists},
		{bob.RenameFolder("a/x", "orders"), wire.Exists},
		{bob.RenameFolder("inbox", "Inbox"), wire.Exists},
		{bob.RenameFolder("c", "d"), wire.NotFound},
		{bob.RenameFolder("sent", "d"), wire.Denied},
		{bob.DeleteFolder("orders"), wire.Denied},
		{bob.DeleteFolder("a"), wire.NotFound},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
	same(t, "folders", bob.made(), []ua.Folder{"a/x", "b/x", "orders"})
}

func TestADeletedFolderComesBackOnlyForMailPutThereMeanwhile(t *testing.T) {
	bob := newWorld(t).bob
	bob.ok(bob.CreateFolder("Taxes"))
	bob.append("Taxes", about("Old"))
	bob.sync()
	phone, was := bob.another(), bob.folder("Taxes")
	bob.ok(bob.DeleteFolder("Taxes"))
	if _, err := bob.Look(was.ID, ua.Revision{}); !errors.Is(err, wire.NotFound) || len(bob.made()) > 0 {
		t.Errorf("a deleted folder gave %v", err)
	}
	phone.append("Taxes", about("New"))
	bob.has("Taxes", "New")
	phone.has("Taxes", "New")
	if bob.folder("Taxes").Validity <= was.Validity {
		t.Error("the folder has its old validity, and new numbers")
	}
}

func TestTwoFoldersGivenOneNameBothShow(t *testing.T) {
	bob := newWorld(t).bob
	bob.ok(errors.Join(bob.CreateFolder("a"), bob.CreateFolder("b"), bob.Flush(bob.ctx)))
	phone := bob.another()
	bob.ok(errors.Join(bob.RenameFolder("a", "c"), bob.Flush(bob.ctx), phone.RenameFolder("b", "c"), phone.Flush(bob.ctx)))
	same(t, "folders", bob.made(), []ua.Folder{"c", "c (2)"})
	same(t, "folders", phone.made(), []ua.Folder{"c", "c (2)"})
}

func TestOnlyAFolderThatAClientMadeStartsUnsubscribed(t *testing.T) {
	bob := newWorld(t).bob
	bob.append(ua.Inbox, about("Bill"))
	bob.ok(errors.Join(bob.CreateFolder("Hidden"), bob.Move("Bills", bob.list(ua.Inbox)[0].ID), bob.Subscribe("Gone", true), bob.Subscribe(ua.Refused, false)))
	bob.sync()
	same(t, "subscriptions", must(bob.another().Subscriptions())(t)[6:], []ua.Folder{ua.Trash, "Bills", "Gone"})
}

func TestDeletingAFolderSparesWhatAnotherDeviceMovedOut(t *testing.T) {
	w := newWorld(t)
	a := w.alice
	a.ok(a.CreateFolder("Project"))
	a.append("Project", about("Contract"))
	a.sync()
	phone := a.another()
	must(a.MoveTo(a.ctx, a.folder("Project").ID, numbersOf(a, "Project"), a.folder(ua.Archive).ID))(t)
	a.has(ua.Archive, "Contract") // The server has the move.
	phone.ok(phone.DeleteFolder("Project"))
	phone.sync()
	a.has(ua.Archive, "Contract")
}

func TestMailFindsAFolderWhoseNameFoldsOddly(t *testing.T) {
	w := newWorld(t)
	for _, name := range []ua.Folder{"ᏣᎳᎩ", "Straße", "İş", "ΐ", "ǰ", "ᾴ", "ß\u0301"} {
		w.alice.ok(w.alice.CreateFolder(name))
		w.alice.append(name, about("x"))
		equal(t, string(name), w.alice.folder(name).Messages, 1)
	}
}
