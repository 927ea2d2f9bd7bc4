package moving_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/uatest"
)

func TestTargetsKeepTheirOtherHomes(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	alice.Convene(target.Room, "mirrored", ua.TargetOptions{Mirrors: []keys.Domain{"b.example", "c.example"}, Quorum: 3}, bob)
	alice.Convene(target.Group, "away", ua.TargetOptions{}, bob)
	alice.Convene(target.Room, "rotated", ua.TargetOptions{}, bob)
	check.Must(alice.SetTarget("away", target.Change{Home: "b.example"}))(t)
	alice.MustSync()
	posted := sendLarge(bob, "before", "mirrored")
	bob.Deliver("before", "away")
	bob.Deliver("before", "rotated")
	check.Must(alice.Rotate(alice.Ctx, "rotated"))(t)
	bob.MustSync()

	alice.RelocateTo(w.C, "ally")
	awaitEmpty(t, w.A)
	w.A.Stop()
	for name, want := range map[string]string{"mirrored": "[c.example b.example] 2", "away": "[b.example] 1", "rotated": "[c.example] 1"} {
		terms := check.Must(alice.Target(alice.Ctx, name))(t).Terms
		check.Equal(t, name, fmt.Sprint(terms.Homes(), terms.Quorum), want)
		bob.Deliver("after", name)
	}
	fresh := alice.Recovered()
	for _, name := range []ua.Folder{"mirrored", "away", "rotated"} {
		fresh.AwaitSubjects(name, "before", "after")
	}
	wantLarge(fresh, posted)
}

func TestWhatChangesIsSaidFirst(t *testing.T) {
	w := newWorld(t)
	alice := w.Alice
	apart := tatest.Start(t, "d.example")
	tatest.Connect(w.A, apart)
	alice.Deliver("hello", uatest.Join(t, apart, apart.AddUser("dave")).Addr())
	alice.Convene(target.Room, "staff", ua.TargetOptions{Audience: target.Colleagues})
	alice.Convene(target.Blog, "notes", ua.TargetOptions{Audience: target.Anyone})
	w.Bob.Convene(target.Forum, "hall", ua.TargetOptions{}, alice)
	sendLarge(alice, "large", "hall")
	_, _, err := alice.AddHook(alice.Ctx, "staff", "")
	check.OK(t, err)
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "help"}, Members: []keys.Name{"alice"}})

	var o ua.Outlook
	alice.Agent = check.Must(alice.Relocate(alice.Ctx, w.C.AddUser("ally"), func(said ua.Outlook) error { o = said; return nil }))(t)
	check.Equal(t, "outlook", fmt.Sprint(o.Public, o.Org, o.Hooked, o.Uncopied, o.Addresses, o.Unreached), "[notes] [staff] [staff] [hall] [help@a.example] [d.example]")
	carol := uatest.Join(t, w.C, w.C.AddUser("carol"))
	check.Is(t, "a new colleague", check.Err(carol.OpenInvite(carol.Ctx, "staff")), wire.NotFound)
	hook := check.Must(alice.Hooks())(t)[0]
	tatest.Operate(w.C, wire.FindHook, hook.ID)
	check.Is(t, "the hook at the old server", check.Err(wire.FindHook.Call(t.Context(), w.A, hook.ID)), wire.NotFound)
}

func TestAnImportIsStillKnownAfterAMove(t *testing.T) {
	w := newWorld(t)
	bring := func() {
		importer := check.Must(w.Alice.Importer())(t)
		check.OK(t, importer.Add(t.Context(), intake.Message{Name: "old", Folder: "archive", Mail: strings.NewReader(uatest.FromAlice)}))
		check.OK(t, importer.Finish(t.Context()))
	}
	bring()
	w.Alice.RelocateTo(w.C, "ally")
	bring()
	w.Alice.Has("archive", "Plans")
}

func TestKeysAreReplacedBeforeAndAfterAMove(t *testing.T) {
	w := newWorld(t)
	alice := w.Alice
	phone, first, second := alice.Another(), alice.Another(), alice.Another()
	rotate := func(stolen *uatest.Device) {
		alice.Close()
		alice.Agent = check.Must(ua.RevokeAndRotate(alice.Ctx, alice.Dir, stolen.DeviceName(), alice.Phrase, alice.Options()))(t)
	}
	w.Bob.Deliver("first", alice.Addr())
	rotate(first)
	alice.RelocateTo(w.C, "ally")
	if err := check.Err(phone.Rejoin(phone.Ctx)); !errors.Is(err, wire.Denied) || !strings.Contains(err.Error(), "rekey") {
		t.Errorf("an outdated device follows with %v", err)
	}
	rotate(second)
	w.Bob.Deliver("second", alice.Addr())

	phone.Close()
	phone.Agent = check.Must(ua.Rekey(phone.Ctx, phone.Dir, alice.Phrase, phone.Options()))(t)
	check.Equal(t, "address", phone.Address(), "ally@c.example")
	phone.Has(ua.Inbox, "first", "second")
	awaitEmpty(t, w.A)
}

// A revoked device has the owner key of the inbox, and an account at another server.
func TestOldKeysCannotRedirectTheOldAddress(t *testing.T) {
	w := newWorld(t)
	stolen := check.Must(keyring.Read(w.Alice.Dir+"/keyring", nil))(t)
	w.Alice.RelocateTo(w.C, "ally")
	check.Eventually(t, "the old server has given the targets up", func() bool { return account(w.A, "alice").Used < 4096 })

	_, inbox, _ := replica.FirstTargets(stolen.Account)
	terms := replica.MailboxTerms("a.example")
	terms.Serial, terms.Mirrors = 9, []keys.Domain{"b.example"}
	line := check.Must(w.B.Dial(check.Must(keyring.Read(w.Bob.Dir+"/keyring", nil))(t).Signer().Public()))(t)
	defer line.Close()
	_, err := wire.Proclaim.Call(t.Context(), line, wire.ProclaimRequest{Charter: check.Must(inbox.Enact(terms))(t)})
	check.Is(t, "the false policy", err, wire.Denied)
	w.Bob.Deliver("hello", "alice@a.example")
	w.Alice.Has(ua.Inbox, "hello")
}
