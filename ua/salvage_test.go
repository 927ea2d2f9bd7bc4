package ua_test

import (
	"testing"

	"example.org/ums/target"
	"example.org/ums/ua"
)

func TestWhatWasFiledOfflineOutlivesItsTarget(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Mailbox, "orders", alice)
	unheard, heard, deleted := alice.send("unheard", "orders"), alice.send("heard", "orders"), alice.send("deleted", "orders")
	alice.send("left there", "orders")
	bob.sync()
	bob.ok(bob.Move(ua.Archive, heard, deleted))
	bob.sync()
	phone := bob.another()

	bob.ok(bob.Move(ua.Archive, unheard))
	phone.ok(phone.Remove(deleted))
	equal(t, "kept", must(phone.DestroyTarget(phone.ctx, "orders"))(t), 1)
	phone.sync()
	bob.sync()
	for _, d := range []*device{bob, phone, bob.recovered()} {
		d.has(ua.Archive, "unheard", "heard")
		d.has(ua.All, "unheard", "heard")
	}
}

func TestNoDeviceRescuesWhatWasRetractedFromTwoTargets(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Room, "his", alice)
	alice.gathering(target.Room, "hers")
	id := alice.send("regretted", "his", "hers")
	alice.has("his", "regretted")
	phone := alice.another()
	phone.ok(phone.Move(ua.Archive, id))
	alice.delivered(alice.Retract(alice.ctx, id))
	alice.has(ua.All)
	phone.has(ua.Archive)
}

func TestAPostThatWasFiledOfflineOutlivesAnotherDevicesExpunge(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	bob.gathering(target.Group, "group", alice)
	unheard, heard := bob.send("unheard", "group"), bob.send("heard", "group")
	bob.send("dull", "group")
	alice.has("group", "unheard", "heard", "dull")
	alice.ok(alice.Move(ua.Archive, heard))
	alice.sync()
	phone := alice.another()

	alice.ok(alice.Move(ua.Archive, unheard))
	phone.expunge("group", numbersOf(phone, "group")...)
	phone.expunge(ua.Archive, numbersOf(phone, ua.Archive)...)
	phone.has(ua.All)
	alice.sync()
	for _, d := range []*device{alice, phone, alice.recovered()} {
		d.has(ua.Archive, "unheard")
		d.has(ua.All, "unheard")
	}
}
