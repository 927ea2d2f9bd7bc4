package aliases_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAliasesOutliveNewKeysAndNotARevokedDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := join(t, w.B, "carol")
	plan(w.Bob, "news", ua.AliasPlan{To: []string{carol.Addr()}, Via: []string{w.Alice.Addr()}})
	plan(w.Alice, "help", ua.AliasPlan{To: []string{carol.Addr()}, Via: []string{w.Bob.Addr()}})
	stolen := w.Alice.Another()
	w.Alice.Close()
	w.Alice.Agent = check.Must(ua.RevokeAndRotate(w.Alice.Ctx, w.Alice.Dir, stolen.DeviceName(), w.Alice.Phrase, w.Alice.Options()))(t)
	check.Equal(t, "the revoked device is refused", trySet(stolen, "help", w.Bob.Addr()) != nil, true)
	check.Equal(t, "the keys that sign it", tatest.Operate(w.A, wire.Aliases, "")[0].Alias.Owner.Generation, 2)
	check.Same(t, "its legs", check.Must(w.Alice.Aliases(w.Alice.Ctx))(t)[0].To, []string{carol.Addr()})

	pass(w.Bob, carol.Deliver("her alias", help))
	pass(w.Alice, carol.Deliver("her service", "news@b.example"))
	carol.Has(ua.Inbox, "her alias", "her service")
}

func TestAnAliasFollowsItsTargetsRotation(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "desk", ua.TargetOptions{}))(t)
	check.Same(t, "what it opens", set(w.Alice, "help", "desk").Opens, []string{"desk"})
	w.Bob.Deliver("before", help)
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "desk"))(t)
	w.Alice.MustSync()
	w.Bob.Deliver("after", help)
	w.Alice.Has("desk", "before", "after")
}

func TestAnAliasMovesWithItsOwner(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"}).AwaitRing()
	b, a, c := tree[0], tree[1], tree[2]
	tatest.Connect(a, c)
	alice, bob, carol := join(t, a, "alice"), join(t, b, "bob"), join(t, b, "carol")
	set(alice, "help", alice.Addr())
	bob.Deliver("before", help)
	alice.RelocateTo(c, "ally")
	check.Equal(t, "its keeper", tatest.Operate(c, wire.Aliases, "")[0].Alias.Keeper(), c.Agent().Link().Key)
	bob.Deliver("after", help)
	alice.Has(ua.Inbox, "before", "after")

	check.Equal(t, "its address", set(alice, "help", carol.Addr()).Address, help)
	bob.Deliver("re-pointed", help)
	a.Stop()
	bob.Deliver("with the old server gone", help)
	set(alice, "help", alice.Addr())
	bob.Deliver("re-pointed again", help)
	carol.Has(ua.Inbox, "re-pointed", "with the old server gone")
	alice.Has(ua.Inbox, "before", "after", "re-pointed again")
}

func TestAnAliasIsRescuedByThePhrase(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"}).AwaitRing()
	b, a, c := tree[0], tree[1], tree[2]
	alice, bob := join(t, a, "alice"), join(t, b, "bob")
	set(alice, "help", alice.Addr())
	a.Stop()
	alice.Agent = check.Must(alice.RelocateAlone(alice.Ctx, c.AddUser("ally"), alice.Phrase, func(ua.Outlook) error { return nil }))(t)
	alice.MustSync()
	check.Eventually(t, "it leads to her new address", func() bool {
		hop, err := bob.ResolveAlias(bob.Ctx, help)
		return err == nil && hop.Next[0].Label == "ally@c.example"
	})
}
