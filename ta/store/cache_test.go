package store_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/cachebook"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	year = 365 * day
	// smallCache holds about two dozen of the sample's large bodies.
	smallCache = 24 * sample.Large
)

func newCacheRig(t *testing.T) *rig { return newRig(t, func(c *store.Config) { c.Cache = smallCache }) }

// browser follows a foreign target of its own choosing.
type browser struct {
	*user
	far    *sample.Target
	items  []target.Item
	bodies []sample.Message
}

func (r *rig) browser(name keys.Name, bodies int) *browser {
	b := &browser{user: r.settledUser(name), far: sample.NewTarget(elsewhere, tism.Pull, forever)}
	do(r, b.follow(b.far, year))
	for range bodies {
		m := b.Write(sample.Large, r.now())
		b.items, b.bodies = append(b.items, b.Post(b.far, m, r.now())), append(b.bodies, m)
	}
	return b
}

// try carries out a command that only a full cache may refuse.
func try[R any](r *rig, command store.Command[R]) bool {
	r.t.Helper()
	_, err := store.Do(r.Store, command)
	if err != nil && !errors.Is(err, wire.Full) {
		r.t.Fatalf("%T: %v", command, err)
	}
	if cached := inspect(r, func(tx *tables.Tx) int64 { return tx.Used(tables.CachePayer) }); cached > r.config.Cache {
		r.t.Fatalf("%d bytes are in a cache of %d", cached, r.config.Cache)
	}
	return err == nil
}

// browse reads the list and every body, and returns how many of those have room.
func (b *browser) browse() (leased int) {
	try(b.rig, copies.Merge{Items: b.items})
	sample.Equal(b.rig.t, "renewing", copies.UseFollowed(b.rig.Store, b.name), nil)
	for _, m := range b.bodies {
		if _, absent := b.rig.Body(m.ID()); absent == nil && try(b.rig, copies.LeaseCache{TISM: m.ID(), Tenant: tables.AccountTenant(b.name)}) {
			leased++
		}
	}
	return leased
}

func (b *browser) cacheBody() {
	sample.Equal(b.rig.t, "bodies leased", b.browse(), 1)
	b.rig.receive(b.bodies[0])
}

func TestUseKeepsACopyAndDisuseDropsIt(t *testing.T) {
	r := newCacheRig(t)
	alice := r.browser("alice", 1)
	own, body := alice.note(alice.Own), alice.bodies[0].ID()
	r.take(own)
	alice.cacheBody()
	for range 3 {
		r.pass(5 * day)
		sample.Equal(t, "renewing", errors.Join(copies.UseList(r.Store, "alice", alice.far.ID), copies.UseBody(r.Store, "alice", body)), nil)
	}
	sample.Equal(t, "the body is kept while it is read", r.Bodies.Has(body), true)
	r.pass(5 * day)
	sample.Equal(t, "renewing", copies.UseList(r.Store, "alice", alice.far.ID), nil)
	r.pass(3 * day)
	sample.Equal(t, "the body is kept unread", r.Bodies.Has(body), false)
	sample.SameIDs(t, "the list in use", r.listed(alice.far), alice.items...)
	r.pass(5 * day)
	sample.SameIDs(t, "the list unread", r.listed(alice.far))
	sample.Equal(t, "cached", check.Sure(reports.Overview(r.Store)).Cached, 0)
	sample.SameIDs(t, "what was confirmed", r.listed(alice.Own), own)
	alice.cacheBody()
}

func TestALeaseThatEndsTakesNoConfirmedBody(t *testing.T) {
	r := newCacheRig(t)
	alice := r.browser("alice", 1)
	alice.cacheBody()
	kept := alice.Post(alice.newTarget(tism.Keep, forever), alice.bodies[0], r.now())
	r.take(kept)
	r.pass(2 * cachebook.Term)
	sample.SameIDs(t, "the cached list", r.listed(alice.far))
	sample.Equal(t, "the body is kept", r.Bodies.Has(alice.bodies[0].ID()), true)
}

func TestARemovalTakesACachedBodyAtOnce(t *testing.T) {
	r := newCacheRig(t)
	alice := r.browser("alice", 1)
	alice.cacheBody()
	do(r, copies.Merge{Items: []target.Item{alice.far.Removal(r.now(), alice.items[0])}})
	sample.Equal(t, "the body is kept", r.Bodies.Has(alice.bodies[0].ID()), false)
	refused(r, wire.NotFound, copies.LeaseCache{TISM: alice.bodies[0].ID()})
}

// stuff caches notes of the browser's until one is refused, which it returns.
func (b *browser) stuff() target.Item {
	for range 1000 {
		item := b.note(b.far)
		if !try(b.rig, copies.Merge{Items: []target.Item{item}}) {
			return item
		}
		b.items = append(b.items, item)
	}
	b.rig.t.Fatal("the cache takes everything")
	return target.Item{}
}

func newTinyCacheRig(t *testing.T) *rig {
	return newRig(t, func(c *store.Config) { c.Cache = 64 << 10 })
}

func TestChartersAreTheFollowersToPayFor(t *testing.T) {
	r := newTinyCacheRig(t)
	alice := r.browser("alice", 0)
	before := alice.used()
	const follows = 20
	for range follows {
		try(r, alice.follow(sample.NewTarget(elsewhere, tism.Pull, forever), day))
	}
	sample.Equal(t, "charged", alice.used()-before, follows*(tables.FollowWeight+tables.TargetWeight))
	sample.Equal(t, "a post has room", try(r, copies.Merge{Items: []target.Item{alice.note(alice.far)}}), true)
	r.pass(2 * day)
	sample.Equal(t, "charged once the grants have ended", alice.used(), before)
}

func TestARemovalIsCarriedOutInAFullCache(t *testing.T) {
	r := newTinyCacheRig(t)
	alice := r.browser("alice", 0)
	absent := alice.stuff()
	victims := []target.Item{alice.items[0], absent}
	for range 50 {
		victims = append(victims, alice.note(alice.far))
	}
	// It comes behind a post that has no room, and has none itself.
	try(r, copies.Take{Target: alice.far.ID, From: elsewhere, Items: []target.Item{absent, alice.far.Removal(r.now(), victims...)}})
	r.pass(0)
	sample.SameIDs(t, "the list", r.listed(alice.far))
	sample.Equal(t, "it can be cached afresh", try(r, copies.Merge{Items: alice.items[1:2]}), true)
}

func TestAListThatCannotKeepUpGoesWithinADay(t *testing.T) {
	r := newTinyCacheRig(t)
	alice := r.browser("alice", 0)
	alice.stuff()
	r.pass(tables.BehindFor - time.Hour)
	sample.SameIDs(t, "the list meanwhile", r.listed(alice.far), alice.items...)
	sample.Equal(t, "using it", copies.UseFollowed(r.Store, alice.name), nil)
	r.pass(time.Hour)
	sample.SameIDs(t, "the list", r.listed(alice.far))
}

func TestAFormerHomesListStaysOnlyIfItFits(t *testing.T) {
	for name, cache := range map[string]int64{"fits": roomy, "does not fit": tism.MaxSmall} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(c *store.Config) { c.Cache = cache })
			alice := r.browser("alice", 0)
			r.mirror(alice.far)
			items := []target.Item{alice.bulky(alice.far), alice.bulky(alice.far)}
			r.take(items...)
			dropped := alice.far.Amend(func(terms *target.Terms) { terms.Mirrors = nil })
			do(r, keeping.Learn{Charter: dropped})
			do(r, keeping.Leave{Charter: dropped})
			if r.pass(0); cache < roomy {
				items = nil
			}
			sample.SameIDs(t, "the list", r.listed(alice.far), items...)
		})
	}
}

func TestAGreedyReaderShutsNobodyOut(t *testing.T) {
	r := newCacheRig(t)
	greedy, modest := r.browser("greedy", 30), r.browser("modest", 3)
	if got := greedy.browse(); got < 12 || got > 15 {
		t.Fatalf("an idle cache gave room for %d bodies at once, and not five eighths of 24", got)
	}
	for range 3 {
		r.pass(day)
		greedy.browse()
	}
	// The greedy one always asks first, and always has more waiting. The reserved
	// rate brings a little over one body a day.
	got := 0
	for range 6 {
		r.pass(day)
		greedy.browse()
		got = modest.browse()
	}
	sample.SameIDs(t, "the modest list", r.listed(modest.far), modest.items...)
	sample.Equal(t, "the modest bodies", got, 3)
}

func TestGreedyReadersEndWithEqualShares(t *testing.T) {
	r := newCacheRig(t)
	early, late := r.browser("early", 24), r.browser("late", 24)
	early.browse()
	var first, second int
	for i := range 20 {
		r.pass(2 * day)
		if a, b := early.browse(), late.browse(); i >= 10 {
			first, second = first+a, second+b
		}
	}
	t.Logf("on average they held %.1f and %.1f bodies", float64(first)/10, float64(second)/10)
	if second < 50 || 4*first > 5*second || 4*second > 5*first {
		t.Error("the shares are far from equal")
	}
}

func TestTheCacheStaysBoundedAndSound(t *testing.T) {
	r, chance := newRig(t, func(c *store.Config) { c.Cache = smallCache / 3 }), rand.New(rand.NewPCG(4, 4))
	browsers := []*browser{r.browser("a", 5), r.browser("b", 5), r.browser("c", 2)}
	for step := range 120 {
		switch b := browsers[chance.IntN(len(browsers))]; chance.IntN(8) {
		case 0:
			try(r, copies.Merge{Items: []target.Item{b.far.Removal(r.now(), b.items[chance.IntN(len(b.items))])}})
		case 1, 2:
			b.items = append(b.items, b.bulky(b.far))
		case 3, 4:
			r.pass(time.Duration(chance.Int64N(int64(4 * day))))
		default:
			b.browse()
		}
		if step%10 == 0 {
			if found := r.check(); found.Faults > 0 {
				t.Fatalf("step %d: %q", step, found.Damage)
			}
			r.reopen(func(*store.Config) {})
		}
	}
	r.pass(year)
	r.pass(2 * cachebook.Term)
	sample.Equal(t, "cached", check.Sure(reports.Overview(r.Store)).Cached, 0)
	sample.Equal(t, "deadlines", r.deadlines(), 0)
}

func TestTheCheckKnowsTheCachesTables(t *testing.T) {
	for name, spoil := range map[string]func(*tables.Tx, target.ID){
		"no lease":    func(tx *tables.Tx, id target.ID) { kv.Table[kv.Mark]("cache-lists").Delete(tx.Tx, id[:]) },
		"wrong count": func(tx *tables.Tx, id target.ID) { tx.Tally(id, 1) },
		"no pool":     func(tx *tables.Tx, _ target.ID) { kv.Table[kv.Mark]("cache-pool").Delete(tx.Tx, tables.OnlyRow) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newCacheRig(t)
			alice := r.browser("alice", 1)
			alice.browse()
			do(r, improvised(func(tx *tables.Tx) error { spoil(tx, alice.far.ID); return nil }))
			r.damaged = true
			sample.Equal(t, "the check finds it", r.check().Faults > 0, true)
		})
	}
}
