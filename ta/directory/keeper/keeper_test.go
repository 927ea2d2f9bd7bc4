package keeper_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
	"example.org/ums/ua/uatest"
)

const (
	day                = 24 * time.Hour
	space record.Space = "test"
)

var owner = keys.Secret{1}.Signer()

// site is a server, as its keeper's users see it.
type site struct {
	*tatest.Server
	t *testing.T
}

func alone(t *testing.T, options ...func(*ta.Config)) site {
	t.Parallel()
	s := site{tatest.Start(t, "a.example", options...), t}
	s.AddUser("alice")
	return s
}

func small(c *ta.Config) { c.Directory = recordbook.MinSize }

func (s site) keeper() *keeper.Keeper { return s.Agent().Directory() }

func (s site) status() wire.DirectoryStatus {
	return tatest.Operate(s.Server, wire.Report, wire.Nothing{}).Directory
}

func (s site) order(key, value string, ttl time.Duration) wire.RecordOrder {
	slot := record.Slot{Key: space.Key(key), Form: record.Signed, Nonce: record.NewNonce()}
	return wire.RecordOrder{Record: record.Content{Slot: slot, Value: []byte(value), Keeper: s.keeper().Key()}.Sign(owner), TTL: ttl}
}

// change signs an order's record anew, for this site to keep.
func (s site) change(order wire.RecordOrder, change func(*record.Content)) wire.RecordOrder {
	content := order.Record.Content
	content.Keeper = s.keeper().Key()
	change(&content)
	order.Record = content.Sign(owner)
	return order
}

func (s site) removal(of wire.RecordOrder) wire.RecordOrder {
	return s.change(wire.RecordOrder{Record: of.Record}, func(c *record.Content) { c.Value, c.Serial, c.Removed = nil, c.Serial+1, true })
}

func (s site) try(account keys.Name, order wire.RecordOrder) error {
	return check.Err(s.keeper().Put(s.t.Context(), account, order))
}

// insist repeats what finds no quorum in time, as on a slow machine anything may.
func (s site) insist(do func() error) {
	s.t.Helper()
	check.Eventually(s.t, "a quorum answers", func() bool {
		err := do()
		if errors.Is(err, wire.Unavailable) {
			s.t.Log(err)
			return false
		}
		check.OK(s.t, err)
		return true
	})
}

func (s site) put(order wire.RecordOrder) wire.RecordOrder {
	s.t.Helper()
	s.insist(func() error { return s.try("alice", order) })
	return order
}

func (s site) keep(order wire.RecordOrder) wire.RecordOrder {
	s.t.Helper()
	order.Keep = true
	return s.put(order)
}

func (s site) values(key string) string {
	s.t.Helper()
	var values []string
	s.insist(func() error {
		found, err := s.keeper().Get(s.t.Context(), record.Query{Key: space.Key(key), Form: record.Signed})
		for _, l := range found {
			values = append(values, string(l.Record.Value))
		}
		return err
	})
	return strings.Join(slices.Sorted(slices.Values(values)), " ")
}

func (s site) has(key, want string) {
	s.t.Helper()
	check.Equal(s.t, fmt.Sprintf("%s at %s", key, s.Config.Domain), s.values(key), want)
}

func (s site) comesToHave(key, want string) {
	s.t.Helper()
	check.Eventually(s.t, fmt.Sprintf("%s is %q", key, want), func() bool { return s.values(key) == want })
}

func (s site) kept() []wire.KeptRecord {
	return check.Must(s.keeper().Kept("alice", record.Slot{}))(s.t)
}

// awaitRenewal returns once all that is kept for alice has over half of its life left.
func (s site) awaitRenewal() {
	s.t.Helper()
	check.Eventually(s.t, "all is renewed", func() bool {
		return !slices.ContainsFunc(s.kept(), func(k wire.KeptRecord) bool { return k.Expires.Sub(tism.At(s.Now())) <= k.TTL/2 })
	})
}

func TestWhatIsKeptIsRenewedBeforeItExpiresAndTheRestIsGone(t *testing.T) {
	s := alone(t)
	s.put(s.order("k", "once", day))
	lasting := s.keep(s.order("k", "kept", day))
	s.Advance(13 * time.Hour)
	s.awaitRenewal()
	s.Restart()
	s.Advance(13 * time.Hour)
	s.has("k", "kept")

	s.Stop()
	s.Advance(30 * day)
	s.Restart()
	s.comesToHave("k", "kept")
	check.OK(t, s.keeper().Release("bob", lasting.Record.Slot))
	check.Equal(t, "orders after another's release", len(s.kept()), 1)
	check.OK(t, s.keeper().Release("alice", lasting.Record.Slot))
	s.has("k", "kept")
	s.Advance(2 * day)
	s.has("k", "")
	s.Restart()
	check.Equal(t, "what is left", s.status().Kept, 0)
}

func TestExpiredRecordsLeaveTheDisk(t *testing.T) {
	s := alone(t, func(c *ta.Config) { c.Reconcile = 100 * time.Millisecond })
	s.put(s.order("k", "once", day))
	s.put(s.removal(s.put(s.order("k", "removed", day))))
	s.Advance(day)
	check.Eventually(t, "only the removal is left", func() bool { return s.status().Records == 1 })
	s.Advance(record.Memory)
	check.Eventually(t, "nothing is left", func() bool { return s.status().Records == 0 })
	check.Equal(t, "room in use", s.status().Used, 0)
}

func TestRenewalEndsAtTheRecordsOwnBound(t *testing.T) {
	s := alone(t)
	s.keep(s.change(s.order("k", "v", day), func(c *record.Content) { c.Until = tism.At(s.Now().Add(2 * day)) }))
	s.Advance(2 * day)
	check.Eventually(t, "the order is dropped", func() bool { return len(s.kept()) == 0 })
	s.has("k", "")
}

func TestALaterRecordTakesOverItsSlot(t *testing.T) {
	s := alone(t)
	version := func(of wire.RecordOrder, serial tism.Time, value string) wire.RecordOrder {
		return s.change(of, func(c *record.Content) { c.Serial, c.Value = serial, []byte(value) })
	}
	first := s.keep(version(s.order("k", "", day), 1, "first"))
	check.OK(t, s.keeper().Keep("alice", version(first, 2, "second")))
	s.comesToHave("k", "second")
	check.Is(t, "keeping the first again", s.try("alice", first), wire.Exists)
	first.Keep = false
	check.Is(t, "a replay by another", s.try("bob", first), directory.ErrReplaced)
	check.Is(t, "a replayed removal", s.try("alice", s.removal(version(first, 0, ""))), directory.ErrReplaced)
	check.Equal(t, "orders after that", len(s.kept()), 1)
	s.put(version(first, 3, "third"))
	check.Equal(t, "orders after one that is not kept", len(s.kept()), 0)
	s.has("k", "third")
}

func TestForgedReplayedAndExpiredRecordsAreRefused(t *testing.T) {
	s := alone(t)
	good := s.put(s.order("k", "good", day))
	forged, theft, foreign := good, s.removal(good), good
	forged.Record.Value = []byte("evil")
	theft.Record.Signature = theft.Record.Sign(keys.Secret{2}.Signer()).Signature
	foreign.Record = record.Content{Slot: good.Record.Slot, Keeper: owner.Public()}.Sign(owner)
	for name, c := range map[string]struct {
		order wire.RecordOrder
		want  error
	}{
		"a changed value":      {forged, wire.Invalid},
		"a removal by another": {theft, wire.Invalid},
		"another keeper's":     {foreign, wire.Denied},
		"an expired one":       {s.change(s.order("k", "old", day), func(c *record.Content) { c.Until = tism.At(s.Now()) }), wire.Expired},
	} {
		check.Is(t, name, s.try("bob", c.order), c.want)
		check.Is(t, name+", to keep", s.keeper().Keep("alice", c.order), c.want)
	}
	s.has("k", "good")
	s.put(s.removal(good))
	s.put(s.change(s.removal(good), func(c *record.Content) { c.Serial = 9 }))
	check.Is(t, "an earlier removal", s.try("alice", s.removal(good)), nil)
	check.Is(t, "a replay", s.try("alice", good), directory.ErrReplaced)
	s.has("k", "")
}

func TestAKeeperStopsAtARemovalByAnother(t *testing.T) {
	s := alone(t)
	check.OK(t, s.try("bob", s.removal(s.keep(s.order("k", "v", day)))))
	s.Advance(day)
	check.Eventually(t, "the order is dropped", func() bool { return len(s.kept()) == 0 })
	s.Advance(record.Memory)
	s.has("k", "")
}

func TestASharedRecordLapsesOnceItsRemovalCouldBeForgotten(t *testing.T) {
	s := alone(t)
	shared := s.order("k", "shared", day)
	shared.Shared = true
	s.keep(shared)
	s.keep(s.order("k", "own", 2*day))
	s.Advance(6 * day)
	s.awaitRenewal()
	s.has("k", "own shared")
	s.Stop()
	s.Advance(record.Memory)
	s.Restart()
	// The shared one was due first, so it has had its turn when the other is renewed twice.
	s.comesToHave("k", "own")
	s.Advance(2 * day)
	s.comesToHave("k", "own")
	check.Equal(t, "orders that its owner sees", len(s.kept()), 2)
}

func TestPublishingReplacesAndWithdraws(t *testing.T) {
	s := alone(t)
	publish := func(topic string, pairs ...string) {
		values := map[record.Key][]byte{}
		for pair := range slices.Chunk(pairs, 2) {
			values[space.Key(pair[0])] = []byte(pair[1])
		}
		check.OK(t, s.keeper().Publish(topic, values, day))
	}
	publish("list/cats", "cats", "1", "pets", "cats")
	publish("list/dogs", "pets", "dogs")
	s.comesToHave("pets", "cats dogs")
	s.comesToHave("cats", "1")
	restore := uatest.BackUp(t, s.Server)
	publish("list/cats", "cats", "2")
	s.comesToHave("pets", "dogs")
	s.comesToHave("cats", "2")

	query := record.Query{Key: space.Key("cats"), Form: record.Signed, Signer: s.keeper().Key()}
	before := check.Must(s.keeper().Get(t.Context(), query))(t)[0]
	publish("list/cats", "cats", "2")
	s.Advance(2 * day)
	s.comesToHave("cats", "2")
	check.Equal(t, "a repeat signs nothing new", check.Must(s.keeper().Get(t.Context(), query))(t)[0].Record.Serial, before.Record.Serial)

	publish("list/cats")
	s.comesToHave("cats", "")
	check.Eventually(t, "its topic is gone", func() bool {
		return slices.Equal(check.Must(s.keeper().Topics("list/"))(t), []string{"list/dogs"})
	})
	// With its clock put back, what it signs is older than that removal.
	s.Advance(-30 * time.Minute)
	publish("list/cats", "cats", "3")
	s.comesToHave("cats", "3")
	restore()
	s.comesToHave("cats", "1")
	check.Is(t, "a large value", s.keeper().Publish("x", map[record.Key][]byte{{}: make([]byte, record.MaxValue+1)}, day), wire.TooLarge)
}

// flood puts large values under keys of their own until one is refused for want of room.
func (s site) flood(account keys.Name, ttl time.Duration) (last wire.RecordOrder) {
	s.t.Helper()
	for range 100 {
		order := s.order(fmt.Sprint(record.NewNonce()), strings.Repeat("x", record.MaxValue), ttl)
		if err := s.try(account, order); err != nil {
			check.Is(s.t, "the end of the flood", err, wire.Full)
			return last
		}
		last = order
	}
	s.t.Fatal("nothing bounds a flood")
	return last
}

// outlastFlood shows that a modest put gets its turn before any more of a flood does.
func outlastFlood(flooder, modest site, pass func(time.Duration)) {
	t, value := modest.t, strings.Repeat("m", record.MaxValue)
	removed := flooder.flood("mallory", record.MaxTTL)
	modest.put(modest.order("short", "lived", time.Hour))
	for try := 0; modest.try("alice", modest.order("long", value, record.MaxTTL)) != nil; try++ {
		if try == 5 {
			t.Fatal("the modest put is starved")
		}
		pass(8 * time.Hour)
		check.Equal(t, "the flood has gone first", flooder.flood("mallory", record.MaxTTL).TTL != 0, false)
	}
	check.Equal(t, "it is there", modest.values("long") != "", true)
	check.Is(t, "a removal amid the flood", flooder.try("mallory", flooder.removal(removed)), nil)
}

func TestAFloodingAccountDoesNotStarveAModestOne(t *testing.T) {
	s := alone(t, small)
	outlastFlood(s, s, s.Advance)
}
