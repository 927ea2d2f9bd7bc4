package folder_test

import (
	"errors"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// made syncs, and returns the names of the folders that are not standard.
func made(d *uatest.Device) (names []ua.Folder) {
	d.T.Helper()
	d.MustSync()
	for _, f := range check.Must(d.Folders())(d.T)[8:] {
		names = append(names, f.Name)
	}
	return names
}

func TestRenamingAFolderKeepsItsNumbers(t *testing.T) {
	w := uatest.NewWorld(t)
	bob, phone := w.Bob, w.Bob.Another()
	bob.OK(errors.Join(bob.CreateFolder("Work"), bob.CreateFolder("Work/Old"), bob.CreateFolder("Workshop")))
	bob.MustAppend("work/old", uatest.About("Plans"))
	was := bob.MustFolder("Work/Old")
	bob.OK(bob.RenameFolder("WORK", "Jobs/Last"))
	bob.OK(bob.CreateFolder("Work"))
	bob.MustAppend("Work", uatest.About("New"))
	for _, d := range []*uatest.Device{bob, phone} {
		check.Same(t, "folders", made(d), []ua.Folder{"Jobs/Last", "Jobs/Last/Old", "Work", "Workshop"})
		d.Has("Jobs/Last")
		d.Has("Jobs/Last/Old", "Plans")
		d.Has("Work", "New")
	}
	if now := bob.MustFolder("Jobs/Last/Old"); now.Validity != was.Validity || now.Next != was.Next {
		t.Errorf("%+v became %+v", was, now)
	}
	bob.OK(bob.RenameFolder("work", "WORK"))
	bob.OK(bob.RenameFolder("Jobs", "Past"))
	check.Same(t, "folders", made(bob), []ua.Folder{"Past/Last", "Past/Last/Old", "WORK", "Workshop"})
}

func TestRenamingTheInboxMovesItsMail(t *testing.T) {
	bob := uatest.NewWorld(t).Bob
	bob.MustAppend(ua.Inbox, uatest.About("Old"))
	bob.OK(bob.RenameFolder("INBOX", "2026"))
	bob.Has(ua.Inbox)
	bob.Has("2026", "Old")
}

func TestWhatCannotBeDoneToAFolder(t *testing.T) {
	bob := uatest.NewWorld(t).Bob
	bob.OK(errors.Join(bob.CreateFolder("a/x"), bob.CreateFolder("b/x")))
	check.Must(bob.NewTarget(target.Mailbox, "orders", ua.TargetOptions{}))(t)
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
	check.Same(t, "folders", made(bob), []ua.Folder{"a/x", "b/x", "orders"})
}

func TestADeletedFolderComesBackOnlyForMailPutThereMeanwhile(t *testing.T) {
	bob := uatest.NewWorld(t).Bob
	bob.OK(bob.CreateFolder("Taxes"))
	bob.MustAppend("Taxes", uatest.About("Old"))
	bob.MustSync()
	phone, was := bob.Another(), bob.MustFolder("Taxes")
	bob.OK(bob.DeleteFolder("Taxes"))
	if _, err := bob.Look(was.ID, ua.Revision{}); !errors.Is(err, wire.NotFound) || len(made(bob)) > 0 {
		t.Errorf("a deleted folder gave %v", err)
	}
	phone.MustAppend("Taxes", uatest.About("New"))
	bob.Has("Taxes", "New")
	phone.Has("Taxes", "New")
	if bob.MustFolder("Taxes").Validity <= was.Validity {
		t.Error("the folder has its old validity, and new numbers")
	}
}

func TestTwoFoldersGivenOneNameBothShow(t *testing.T) {
	bob := uatest.NewWorld(t).Bob
	bob.OK(errors.Join(bob.CreateFolder("a"), bob.CreateFolder("b"), bob.Flush(bob.Ctx)))
	phone := bob.Another()
	bob.OK(errors.Join(bob.RenameFolder("a", "c"), bob.Flush(bob.Ctx), phone.RenameFolder("b", "c"), phone.Flush(bob.Ctx)))
	check.Same(t, "folders", made(bob), []ua.Folder{"c", "c (2)"})
	check.Same(t, "folders", made(phone), []ua.Folder{"c", "c (2)"})
}

func TestOnlyAFolderThatAClientMadeStartsUnsubscribed(t *testing.T) {
	bob := uatest.NewWorld(t).Bob
	bob.MustAppend(ua.Inbox, uatest.About("Bill"))
	bob.OK(errors.Join(bob.CreateFolder("Hidden"), bob.Move("Bills", bob.MustList(ua.Inbox)[0].ID), bob.Subscribe("Gone", true), bob.Subscribe(ua.Refused, false)))
	bob.MustSync()
	check.Same(t, "subscriptions", check.Must(bob.Another().Subscriptions())(t)[6:], []ua.Folder{ua.Trash, "Bills", "Gone"})
}

func TestDeletingAFolderSparesWhatAnotherDeviceMovedOut(t *testing.T) {
	w := uatest.NewWorld(t)
	a := w.Alice
	a.OK(a.CreateFolder("Project"))
	a.MustAppend("Project", uatest.About("Contract"))
	a.MustSync()
	phone := a.Another()
	check.Must(a.MoveTo(a.Ctx, a.MustFolder("Project").ID, a.Numbers("Project"), a.MustFolder(ua.Archive).ID))(t)
	a.Has(ua.Archive, "Contract") // The server has the move.
	phone.OK(phone.DeleteFolder("Project"))
	phone.MustSync()
	a.Has(ua.Archive, "Contract")
}

func TestMailFindsAFolderWhoseNameFoldsOddly(t *testing.T) {
	w := uatest.NewWorld(t)
	for _, name := range []ua.Folder{"ᏣᎳᎩ", "Straße", "İş", "ΐ", "ǰ", "ᾴ", "ß\u0301"} {
		w.Alice.OK(w.Alice.CreateFolder(name))
		w.Alice.MustAppend(name, uatest.About("x"))
		check.Equal(t, string(name), w.Alice.MustFolder(name).Messages, 1)
	}
}
