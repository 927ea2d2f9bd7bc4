package aliases_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/uatest"
)

func TestWhatIsLeftOfAnAliasTakesNoMailFromTheNextUserOfItsName(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"}).AwaitRing()
	b, a := tree[0], tree[1]
	alice, bob := join(t, a, "alice"), join(t, b, "bob")
	set(alice, "removed", bob.Addr())
	check.Must(alice.RemoveAlias(alice.Ctx, "removed"))(t)

	// Any member can keep a direct answer, and pass it on to the ring.
	set(alice, "help", bob.Addr())
	keeper := a.Agent().Directory()
	line := check.Must(a.Dial(check.Must(keyring.Read(alice.Dir+"/keyring", nil))(t).Signer().Public()))(t)
	defer line.Close()
	answer := check.Must(wire.FindAlias.Call(t.Context(), line, wire.AliasQuery{Address: help}))(t).Record.Record
	check.Must(keeper.Put(t.Context(), "", wire.RecordOrder{Record: answer, TTL: time.Hour}))(t)
	tatest.Operate(a, wire.DropAlias, help)
	check.Eventually(t, "only the answer is left", func() bool {
		left, err := keeper.Get(t.Context(), record.Query{Key: alias.Key(help), Form: record.Signed})
		return err == nil && len(left) == 1
	})

	users, sender := []*uatest.Device{join(t, a, "removed"), join(t, a, "help")}, join(t, b, "sender")
	a.Stop()
	sent := sender.Start("welcome", users[0].Addr(), users[1].Addr())
	for _, d := range sent.Deliveries {
		check.Equal(t, "the status for "+d.To, d.Status, wire.Local)
	}
	a.Restart()
	sender.Delivered(sent, nil)
	for _, user := range users {
		check.Eventually(t, "it has come", func() bool {
			return user.Sync(user.Ctx) == nil && len(user.MustList(ua.Inbox))+len(user.MustList(ua.Requests)) == 1
		})
	}
}

func TestALegWhoHasMovedGetsOnePost(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := join(t, w.A, "carol")
	set(w.Alice, "help", carol.Addr())
	w.Bob.Deliver("before", help)
	carol.RelocateTo(w.B, "caro")
	w.Bob.Deliver("to her new address", "caro@b.example")
	check.Eventually(t, "once he knows of the move, there is one post", func() bool {
		return w.Bob.Sync(w.Bob.Ctx) == nil && len(w.Bob.Start("to both", help, "caro@b.example").Deliveries) == 1
	})
}

func TestItsOwnerIsToldThatATargetStaysOpen(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "desk", ua.TargetOptions{}))(t)
	check.Must(w.Alice.NewTarget(target.Room, "hall", ua.TargetOptions{}))(t)
	warned := func(name string) bool { return w.Alice.Warned(`can still post straight to "` + name) }
	set(w.Alice, "help", "desk")
	set(w.Alice, "help", "desk", w.Bob.Addr())
	check.Equal(t, "while it leads there", warned("desk"), false)
	plan(w.Alice, "help", ua.AliasPlan{To: []string{"desk"}, Via: []string{w.Bob.Addr()}})
	check.Equal(t, "once a service is in front", warned("desk"), true)
	set(w.Alice, "other", "hall")
	check.Must(w.Alice.RemoveAlias(w.Alice.Ctx, "other"))(t)
	check.Equal(t, "once it is removed", warned("hall"), true)
}

func TestInternetMailWaitsForAnAnycastLegThatMayYetTakeIt(t *testing.T) {
	w := uatest.NewWorld(t)
	internet := uatest.OpenInternet(t, w.A)
	w.A.AddUser("newcomer")
	check.Eventually(t, "it is back", func() bool { return trySet(w.Alice, "help", w.Bob.Addr()) == nil })
	plan(w.Alice, "help", ua.AliasPlan{To: []string{"newcomer@a.example", w.Bob.Addr()}, Any: true})
	check.Is(t, "the answer", check.Err(internet.Find(t.Context(), help, 0)), wire.Unavailable)
}
