package people_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// replaceBob gives b.example to someone who has another person under Bob's name.
func replaceBob(w *uatest.World) *uatest.Device {
	w.B.Stop()
	other := tatest.Start(w.Bob.T, "b.example")
	tatest.Connect(w.A, other)
	return uatest.Join(w.Bob.T, other, other.AddUser("bob"))
}

func stopsAtChangedKey(d *uatest.Device, to *uatest.Device) {
	d.T.Helper()
	_, err := d.Send(d.Ctx, ua.Draft{To: []string{to.Addr()}, Subject: "Secret"})
	if _, changed := errors.AsType[*ua.KeyChangedError](err); !changed {
		d.T.Fatalf("sending gave %v", err)
	}
}

func TestAComparedKeyBeatsOneThatAnotherDeviceMetEarlier(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Alice.Another()
	check.Must(phone.Contact(phone.Ctx, w.Bob.Address()))(t)
	other := replaceBob(w)
	w.Alice.OK(w.Alice.Compare(w.Alice.Ctx, other.Address(), other.Root().Fingerprint()))
	for _, d := range []*uatest.Device{w.Alice, phone, w.Alice} {
		d.MustSync()
		check.Equal(t, "pin", check.Must(d.Contact(d.Ctx, other.Address()))(t).Root, other.Root())
	}
}

func TestDevicesThatMetDifferentKeysStopUntilTheUserChooses(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Alice.Another()
	check.Must(phone.Contact(phone.Ctx, w.Bob.Address()))(t)
	other := replaceBob(w)
	w.Alice.Deliver("Hello", other.Addr())
	phone.MustSync()
	stopsAtChangedKey(w.Alice, other)
	stopsAtChangedKey(phone, other)

	phone.OK(phone.Compare(phone.Ctx, other.Address(), other.Root().Fingerprint()))
	phone.MustSync()
	w.Alice.Deliver("Again", other.Addr())
	other.Has(ua.Inbox, "Hello", "Again")
}

func TestAnotherDevicesWordDoesNotBeatThePin(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Alice.Another()
	w.Alice.OK(w.Alice.Compare(w.Alice.Ctx, w.Bob.Address(), w.Bob.Root().Fingerprint()))
	id := replaceBob(w).Deliver("Pay me", w.Alice.Addr())
	// The phone has not heard of the pin when it opens the message.
	for _, d := range []*uatest.Device{phone, w.Alice, phone} {
		d.MustSync()
	}
	check.Equal(t, "trust", w.Alice.MustMessage(id).Trust, ua.KeyChanged)
	check.Equal(t, "trust on the phone", phone.MustMessage(id).Trust, ua.KeyChanged)
}

func TestAChangedKeyStopsMailUntilItIsTrusted(t *testing.T) {
	w := uatest.NewWorld(t)
	old := w.Bob.Deliver("From the real Bob", w.Alice.Addr())
	w.Alice.Has(ua.Inbox, "From the real Bob")
	w.Alice.OK(w.Alice.Compare(w.Alice.Ctx, w.Bob.Address(), strings.ToUpper(w.Bob.Root().Fingerprint())))

	newBob := replaceBob(w)
	claim := newBob.Deliver("It is me", w.Alice.Addr())
	w.Alice.Has(ua.Requests, "It is me")
	check.Equal(t, "trust", w.Alice.MustMessage(claim).Trust, ua.KeyChanged)

	stopsAtChangedKey(w.Alice, newBob)
	check.Equal(t, "comparing fails", w.Alice.Compare(w.Alice.Ctx, w.Bob.Address(), newBob.Root().Fingerprint()) != nil, true)

	check.Equal(t, "trusted key", check.Must(w.Alice.Trust(w.Alice.Ctx, w.Bob.Address()))(t), newBob.Root())
	w.Alice.Deliver("Welcome back", w.Bob.Addr())
	newBob.Has(ua.Inbox, "Welcome back")
	for _, alice := range []*uatest.Device{w.Alice, w.Alice.Recovered()} {
		alice.Has(ua.Inbox, "From the real Bob", "It is me")
		check.Equal(t, "trust in the old", alice.MustMessage(old).Trust, ua.Verified)
		check.Equal(t, "trust in the new", alice.MustMessage(claim).Trust, ua.Verified)
		check.Equal(t, "still compared", check.Must(alice.Contacts())(t)[0].Compared, false)
	}
}

func TestAMailboxGoneWithItsServerIsForgotten(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Deliver("Hello", w.Alice.Addr())
	w.Alice.MustSync()
	newBob := replaceBob(w)

	// Sealed to the key that she knows, so the newcomer could not have read it.
	check.Equal(t, "status", w.Alice.MustAwait(w.Alice.Start("Secret", w.Bob.Addr()), nil).Status(), wire.Failed)
	stopsAtChangedKey(w.Alice, newBob)
	newBob.Has(ua.All)
}

func TestOnlyTheKeyThatWasSeenIsTrusted(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob.Address()
	pinned := func() keys.Public { return check.Must(alice.KnownContact(bob))(t).Root }
	check.Equal(t, "the key shown", check.Must(alice.ShownKey(alice.Ctx, bob))(t), w.Bob.Root())
	check.Equal(t, "the pin after a look", pinned(), keys.Public{})
	alice.OK(alice.AddContact(alice.Ctx, bob))

	newBob := replaceBob(w)
	check.Equal(t, "trusting another fails", alice.TrustOnly(alice.Ctx, bob, alice.Root().Fingerprint()) != nil, true)
	check.Equal(t, "the pin after that", pinned(), w.Bob.Root())
	alice.OK(alice.TrustOnly(alice.Ctx, bob, "“"+strings.ReplaceAll(newBob.Root().Fingerprint(), "-", "\u00a0–\n")+"”"))
	check.Equal(t, "the pin in the end", pinned(), newBob.Root())
}
