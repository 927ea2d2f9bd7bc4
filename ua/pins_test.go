package ua_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// replaceBob gives b.example to someone who has another person under Bob's name.
func (w *world) replaceBob() *device {
	w.b.Stop()
	other := tatest.Start(w.bob.t, "b.example")
	tatest.Connect(w.a, other)
	return join(w.bob.t, other, other.AddUser("bob"))
}

func (d *device) stopsAtChangedKey(to *device) {
	d.t.Helper()
	_, err := d.Send(d.ctx, ua.Draft{To: []string{to.address()}, Subject: "Secret"})
	if _, changed := errors.AsType[*ua.KeyChangedError](err); !changed {
		d.t.Fatalf("sending gave %v", err)
	}
}

func TestAComparedKeyBeatsOneThatAnotherDeviceMetEarlier(t *testing.T) {
	w := newWorld(t)
	phone := w.alice.another()
	must(phone.Contact(phone.ctx, w.bob.Address()))(t)
	other := w.replaceBob()
	w.alice.ok(w.alice.Compare(w.alice.ctx, other.Address(), other.Root().Fingerprint()))
	for _, d := range []*device{w.alice, phone, w.alice} {
		d.sync()
		equal(t, "pin", must(d.Contact(d.ctx, other.Address()))(t).Root, other.Root())
	}
}

func TestDevicesThatMetDifferentKeysStopUntilTheUserChooses(t *testing.T) {
	w := newWorld(t)
	phone := w.alice.another()
	must(phone.Contact(phone.ctx, w.bob.Address()))(t)
	other := w.replaceBob()
	w.alice.send("Hello", other.address())
	phone.sync()
	w.alice.stopsAtChangedKey(other)
	phone.stopsAtChangedKey(other)

	phone.ok(phone.Compare(phone.ctx, other.Address(), other.Root().Fingerprint()))
	phone.sync()
	w.alice.send("Again", other.address())
	other.has(ua.Inbox, "Hello", "Again")
}

func TestAnotherDevicesWordDoesNotBeatThePin(t *testing.T) {
	w := newWorld(t)
	phone := w.alice.another()
	w.alice.ok(w.alice.Compare(w.alice.ctx, w.bob.Address(), w.bob.Root().Fingerprint()))
	id := w.replaceBob().send("Pay me", w.alice.address())
	// The phone has not heard of the pin when it opens the message.
	for _, d := range []*device{phone, w.alice, phone} {
		d.sync()
	}
	equal(t, "trust", w.alice.message(id).Trust, ua.KeyChanged)
	equal(t, "trust on the phone", phone.message(id).Trust, ua.KeyChanged)
}

func TestAChangedKeyStopsMailUntilItIsTrusted(t *testing.T) {
	w := newWorld(t)
	old := w.bob.send("From the real Bob", w.alice.address())
	w.alice.has(ua.Inbox, "From the real Bob")
	w.alice.ok(w.alice.Compare(w.alice.ctx, w.bob.Address(), strings.ToUpper(w.bob.Root().Fingerprint())))

	newBob := w.replaceBob()
	claim := newBob.send("It is me", w.alice.address())
	w.alice.has(ua.Requests, "It is me")
	equal(t, "trust", w.alice.message(claim).Trust, ua.KeyChanged)

	w.alice.stopsAtChangedKey(newBob)
	equal(t, "comparing fails", w.alice.Compare(w.alice.ctx, w.bob.Address(), newBob.Root().Fingerprint()) != nil, true)

	equal(t, "trusted key", must(w.alice.Trust(w.alice.ctx, w.bob.Address()))(t), newBob.Root())
	w.alice.send("Welcome back", w.bob.address())
	newBob.has(ua.Inbox, "Welcome back")
	for _, alice := range []*device{w.alice, w.alice.recovered()} {
		alice.has(ua.Inbox, "From the real Bob", "It is me")
		equal(t, "trust in the old", alice.message(old).Trust, ua.Verified)
		equal(t, "trust in the new", alice.message(claim).Trust, ua.Verified)
		equal(t, "still compared", must(alice.Contacts())(t)[0].Compared, false)
	}
}

func TestAMailboxGoneWithItsServerIsForgotten(t *testing.T) {
	w := newWorld(t)
	w.bob.send("Hello", w.alice.address())
	w.alice.sync()
	newBob := w.replaceBob()

	// Sealed to the key that she knows, so the newcomer could not have read it.
	equal(t, "status", w.alice.await(w.alice.start("Secret", w.bob.address()), nil).Status(), wire.Failed)
	w.alice.stopsAtChangedKey(newBob)
	newBob.has(ua.All)
}
