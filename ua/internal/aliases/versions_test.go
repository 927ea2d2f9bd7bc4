package aliases_test

import (
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAReplayedVersionHoldsMailBack(t *testing.T) {
	w := uatest.NewWorld(t)
	old, next := join(t, w.B, "old"), join(t, w.B, "next")
	set(w.Alice, "help", old.Addr())
	restore := uatest.BackUp(t, w.A)
	check.Eventually(t, "it is back", func() bool { return trySet(w.Alice, "help", next.Addr()) == nil })
	w.Bob.Deliver("first", help)
	restore()

	sent := w.Bob.Start("second", help)
	check.Equal(t, "its status", sent.Status(), wire.Local)
	check.Eventually(t, "the replay is named", func() bool {
		w.Bob.MustSync()
		for d, err := range w.Bob.Outbox() {
			w.Bob.OK(err)
			if d.Reason != nil && strings.Contains(d.Reason.Error(), "its owner has replaced") {
				return true
			}
		}
		return false
	})
	check.Eventually(t, "its owner mends it", func() bool { return check.Err(w.Alice.Aliases(w.Alice.Ctx)) == nil })
	w.Bob.Delivered(sent, nil)
	next.Has(ua.Inbox, "first", "second")
	old.Has(ua.Inbox)
}

func TestASyncGivesARestoredServerTheLatestVersion(t *testing.T) {
	w := uatest.NewWorld(t)
	old, next := join(t, w.B, "old"), join(t, w.B, "next")
	set(w.Alice, "help", old.Addr())
	restore := uatest.BackUp(t, w.A)
	check.Eventually(t, "it is back", func() bool { return trySet(w.Alice, "help", next.Addr()) == nil })
	w.Alice.MustSync()
	w.Bob.Deliver("first", help)
	restore()

	w.Bob.Start("second", help)
	check.Eventually(t, "it leads to the new address", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		next.MustSync()
		return len(next.MustList(ua.Inbox)) == 2
	})
	old.Has(ua.Inbox)
}

func TestForgedAndReplayedRecordsInTheDirectoryAreIgnored(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"}).AwaitRing()
	b, a, c := tree[0], tree[1], tree[2]
	alice, bob, eve := join(t, a, "alice"), join(t, b, "bob"), join(t, c, "eve")
	set(alice, "help", eve.Addr())
	old := tatest.Operate(a, wire.Aliases, "")[0].Alias
	set(alice, "help", bob.Addr())

	rogue, keeper := keys.Secret{9}.Signer(), c.Agent().Directory()
	account, identity := eve.Phrase.Root().Account(1)
	forged := alias.Alias{Deed: alias.Claim{Address: help, Root: identity.Root}.Grant(rogue), Pointing: old.Pointing}
	forged.Owner, forged.Serial = identity, tism.MaxTime
	forged.Pointing = forged.Sign(account.Voice().Signer())
	// Whoever has a revoked device has this key too.
	stolen := old
	stolen.Serial = tism.MaxTime
	account, _ = alice.Phrase.Root().Account(1)
	stolen.Pointing = stolen.Sign(account.Voice().Signer())
	for _, value := range [][]byte{codec.Encode(forged), codec.Encode(stolen), codec.Encode(old), []byte("noise")} {
		content := record.Content{Slot: record.Slot{Key: alias.Key(help), Form: record.Signed, Nonce: record.NewNonce()}, Value: value, Keeper: keeper.Key()}
		check.Must(keeper.Put(t.Context(), "", wire.RecordOrder{Record: content.Sign(rogue), TTL: time.Hour}))(t)
	}
	a.Stop()
	eve.Deliver("for its owner's choice", help)
	eve.Has(ua.Inbox)
	bob.MustSync()
	check.Equal(t, "what Bob has", len(bob.MustList(ua.Inbox))+len(bob.MustList(ua.Requests)), 1)
}
