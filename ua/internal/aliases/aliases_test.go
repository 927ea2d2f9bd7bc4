package aliases_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const help = "help@a.example"

func join(t *testing.T, s *tatest.Server, name keys.Name) *uatest.Device {
	t.Helper()
	return uatest.Join(t, s, s.AddUser(name))
}

func set(d *uatest.Device, name string, to ...string) ua.Alias {
	d.T.Helper()
	return plan(d, name, ua.AliasPlan{To: to})
}

func plan(d *uatest.Device, name string, p ua.AliasPlan) ua.Alias {
	d.T.Helper()
	a := check.Must(d.SetAlias(d.Ctx, name, p))(d.T)
	d.MustSync()
	return a
}

func trySet(d *uatest.Device, name string, to ...string) error {
	return check.Err(d.SetAlias(d.Ctx, name, ua.AliasPlan{To: to}))
}

func trySend(d *uatest.Device, subject string, to ...string) (ua.Outgoing, error) {
	return d.Send(d.Ctx, ua.Draft{To: to, Subject: subject, Text: strings.NewReader(subject)})
}

func refused(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %v with %q", err, kind, words)
	}
}

func TestNamesAreNotSharedWithAnythingElse(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := join(t, w.A, "carol")
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"carol"}})
	w.A.AddUser("dana")
	set(w.Alice, "help", w.Bob.Addr())
	for name, kind := range map[string]wire.Kind{
		"alice": wire.Exists, "dana": wire.Exists, "sales": wire.Exists, "help": wire.Exists,
		"postmaster": wire.Denied, "Abuse": wire.Denied, "mailer-daemon": wire.Denied, "x@b.example": wire.Denied, "no name": wire.Invalid,
	} {
		check.Is(t, name, trySet(carol, name, w.Bob.Addr()), kind)
	}
	check.Is(t, "a colleague's removal", check.Err(carol.RemoveAlias(carol.Ctx, "help")), wire.NotFound)
	refused(t, check.Err(wire.AddUser.Call(t.Context(), w.A, wire.AddUserRequest{Name: "help"})), wire.Exists, "umsd alias rm")
	refused(t, check.Err(wire.Share.Call(t.Context(), w.A, wire.Shared{Alias: wire.Alias{Name: "help"}, Members: []keys.Name{"carol"}})), wire.Exists, "umsd alias rm")

	w.A.Prepare(func(a *ta.Agent) { a.SetRelay(nil, 0, true) })
	check.Eventually(t, "it is back", func() bool { return trySet(w.Alice, "help", carol.Addr()) == nil })
	check.Eventually(t, "a new name is refused", func() bool { return errors.Is(trySet(carol, "erin", carol.Addr()), wire.Denied) })
}

func TestAnotherOwnerStopsMailUntilTrusted(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := join(t, w.A, "carol")
	set(w.Alice, "help", w.Alice.Addr())
	w.Bob.Deliver("first", help)
	changed := func() {
		t.Helper()
		_, is := errors.AsType[*ua.KeyChangedError](check.Err(trySend(w.Bob, "stopped", help)))
		check.Equal(t, "the key has changed", is, true)
		check.Must(w.Bob.Trust(w.Bob.Ctx, help))(t)
	}

	tatest.Operate(w.A, wire.DropAlias, help)
	set(carol, "help", carol.Addr())
	changed()
	w.Bob.Deliver("second", help)
	carol.Has(ua.Inbox, "second")
	check.Equal(t, "what Alice has left", len(check.Must(w.Alice.Aliases(w.Alice.Ctx))(t)), 0)

	tatest.Operate(w.A, wire.DropAlias, help)
	user := join(t, w.A, "help")
	changed()
	w.Bob.Deliver("third", help)
	user.Has(ua.Inbox, "third")
}

func TestAFormerAliasIsASharedAddressOnlyByTheSendersLeave(t *testing.T) {
	w := uatest.NewWorld(t)
	set(w.Alice, "help", w.Bob.Addr())
	w.Bob.Deliver("first", help)
	tatest.Operate(w.A, wire.DropAlias, help)
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "help"}, Members: []keys.Name{"alice"}})
	refused(t, check.Err(trySend(w.Bob, "stopped", help)), wire.NotFound, "ums contact unseal")
	w.Bob.OK(w.Bob.Unseal(help))
	w.Bob.Deliver("second", help)
	w.Bob.Deliver("third", help)
	w.Alice.Has(ua.Inbox, "second", "third")
}

func TestNoMailForAnAliasGoesToTheInternet(t *testing.T) {
	w := uatest.NewWorld(t)
	internet := uatest.OpenInternet(t, w.B)
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{"alice"}})
	plan(w.Alice, "help", ua.AliasPlan{To: []string{"sales@a.example"}, Any: true})
	set(w.Alice, "both", "sales@a.example", w.Bob.Addr())
	refused(t, trySet(w.Bob, "out", "nobody@a.example"), wire.NotFound, "only sealed")

	w.Peering.Cut()
	waiting := w.Bob.Start("during an outage", help)
	check.Equal(t, "its status", waiting.Status(), wire.Local)
	w.Peering.Heal()
	w.Bob.Delivered(waiting, nil)
	w.Alice.Has(ua.Inbox, "during an outage")

	tatest.Operate(w.A, wire.Unshare, wire.Alias{Name: "sales"})
	stranger := join(t, w.B, "stranger")
	refused(t, check.Err(trySend(stranger, "its leg has gone", help)), wire.NotFound, "can be reached; sales@a.example")
	partly := stranger.MustAwait(trySend(stranger, "one leg has gone", "both@a.example"))
	refused(t, partly.Err(), wire.NotFound, "sales@a.example")
	w.Bob.Has(ua.Inbox, "one leg has gone")

	check.Must(w.Alice.RemoveAlias(w.Alice.Ctx, "help"))(t)
	refused(t, check.Err(trySend(join(t, w.B, "new"), "removed", help)), wire.NotFound, "removed by its owner")
	tatest.Operate(w.A, wire.DropAlias, "both@a.example")
	refused(t, check.Err(trySend(stranger, "taken away", "both@a.example")), wire.NotFound, "sealed before")
	internet.Carried(t)
}

func TestALegThatTheSenderHasBlockedGetsNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := join(t, w.A, "carol")
	set(w.Alice, "help", carol.Addr(), w.Alice.Addr())
	w.Bob.OK(w.Bob.Block(carol.Address()))
	refused(t, w.Bob.MustAwait(trySend(w.Bob, "not for Carol", help)).Err(), wire.Invalid, "you have blocked carol@a.example")
	w.Alice.Has(ua.Inbox, "not for Carol")
	carol.Has(ua.Inbox)
}

func TestInternetMailReachesUsersHereOrIsRefused(t *testing.T) {
	w := uatest.NewWorld(t)
	internet, carol := uatest.OpenInternet(t, w.A), join(t, w.A, "carol")
	check.Eventually(t, "it is back", func() bool { return trySet(w.Alice, "inner", carol.Addr()) == nil })
	check.Is(t, "its refusal", set(w.Alice, "help", "inner@a.example", carol.Addr(), w.Alice.Addr()).Refusal, nil)
	internet.Bring(t, "Help+x@a.example", uatest.About("to all"), false)
	plan(w.Alice, "desk", ua.AliasPlan{To: []string{w.Bob.Addr(), carol.Addr(), w.Alice.Addr()}, Any: true})
	internet.Bring(t, "desk@a.example", uatest.About("to one"), false)
	carol.Has(ua.Inbox, "to all", "to one")
	w.Alice.Has(ua.Inbox, "to all")

	for name, p := range map[string]ua.AliasPlan{
		"far": {To: []string{carol.Addr(), w.Bob.Addr()}}, "checked": {To: []string{carol.Addr()}, Via: []string{w.Alice.Addr()}},
	} {
		refused(t, plan(w.Alice, name, p).Refusal, wire.Unsupported, "write to it with ums")
		refused(t, check.Err(internet.Find(t.Context(), name+"@a.example", 0)), wire.Unsupported, name+"@a.example takes no internet mail")
	}
}

func TestLongAndWideChainsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice, bob := join(t, s, "alice"), join(t, s, "bob")
	link := func(i int) string { return fmt.Sprintf("n%d@a.example", i) }
	set(alice, link(1), bob.Addr())
	for i := 2; i <= 8; i++ {
		set(alice, link(i), link(i-1))
	}
	alice.Deliver("through eight", link(8))
	refused(t, trySet(alice, link(9), link(8)), wire.TooLarge, link(9)+" -> "+link(8))
	// Its last link cannot know what leads to it.
	set(bob, "n0", bob.Addr())
	set(alice, link(1), link(0))
	refused(t, check.Err(trySend(alice, "through nine", link(8))), wire.TooLarge, link(1)+" -> "+link(0))

	var legs []string
	for i := range 33 {
		legs = append(legs, fmt.Sprintf("u%d@a.example", i))
	}
	refused(t, trySet(alice, "wide", legs...), wire.TooLarge, "32 legs")
	// Each of these leads to all before it, so the ways through them double.
	legs = []string{bob.Addr(), alice.Addr()}
	for i := range 7 {
		name := fmt.Sprintf("w%d@a.example", i)
		check.OK(t, trySet(alice, name, legs...))
		legs = append(legs, name)
	}
	refused(t, trySet(alice, "wide", legs...), wire.TooLarge, "wide@a.example leads to more")
	bob.Has(ua.Inbox, "through eight")
}
