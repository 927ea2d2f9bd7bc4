package ua_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestWhatWasFiledOfflineOutlivesItsTarget(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Mailbox, "orders", alice)
	unheard, heard, deleted := alice.Deliver("unheard", "orders"), alice.Deliver("heard", "orders"), alice.Deliver("deleted", "orders")
	alice.Deliver("left there", "orders")
	bob.MustSync()
	bob.OK(bob.Move(ua.Archive, heard, deleted))
	bob.MustSync()
	phone := bob.Another()

	bob.OK(bob.Move(ua.Archive, unheard))
	phone.OK(phone.Remove(deleted))
	check.Equal(t, "kept", check.Must(phone.DestroyTarget(phone.Ctx, "orders"))(t), 1)
	phone.MustSync()
	bob.MustSync()
	for _, d := range []*uatest.Device{bob, phone, bob.Recovered()} {
		d.Has(ua.Archive, "unheard", "heard")
		d.Has(ua.All, "unheard", "heard")
	}
}

func TestNoDeviceRescuesWhatWasRetractedFromTwoTargets(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Room, "his", alice)
	gathering(alice, target.Room, "hers")
	id := alice.Deliver("regretted", "his", "hers")
	alice.Has("his", "regretted")
	phone := alice.Another()
	phone.OK(phone.Move(ua.Archive, id))
	alice.Delivered(alice.Retract(alice.Ctx, id))
	alice.Has(ua.All)
	phone.Has(ua.Archive)
}

func TestAPostThatWasFiledOfflineOutlivesAnotherDevicesExpunge(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(bob, target.Group, "group", alice)
	unheard, heard := bob.Deliver("unheard", "group"), bob.Deliver("heard", "group")
	bob.Deliver("dull", "group")
	alice.Has("group", "unheard", "heard", "dull")
	alice.OK(alice.Move(ua.Archive, heard))
	alice.MustSync()
	phone := alice.Another()

	alice.OK(alice.Move(ua.Archive, unheard))
	phone.MustExpunge("group", phone.Numbers("group")...)
	phone.MustExpunge(ua.Archive, phone.Numbers(ua.Archive)...)
	phone.Has(ua.All)
	alice.MustSync()
	for _, d := range []*uatest.Device{alice, phone, alice.Recovered()} {
		d.Has(ua.Archive, "unheard")
		d.Has(ua.All, "unheard")
	}
}
