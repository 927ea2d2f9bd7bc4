package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestTheFeedComesInPagesInOrderOfArrival(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	m, start := bob.Write(sample.Small, r.now()), alice.sync(wire.Cursor{}).Cursor
	var all, hers []target.Item
	for i := range 2 * wire.MaxItems {
		to := []*sample.Target{alice.Inbox, bob.Inbox, alice.Own}[i%3]
		item := bob.Post(to, m, r.now()+tism.Time(1000-i))
		if all = append(all, item); to != bob.Inbox {
			hers = append(hers, item)
		}
	}
	r.take(all...)

	first := check.Sure(reading.Feed(r.Store, alice.device, wire.SyncRequest{Cursor: start}))
	sample.Equal(t, "events in the first page", len(first.Events), wire.MaxItems)
	sample.Equal(t, "more", first.More, true)
	rest := alice.sync(first.Cursor)
	sample.Equal(t, "her entries, in order", slices.Equal(append(entriesIn(first), entriesIn(rest)...), sample.IDs(hers...)), true)
	sample.Equal(t, "events after the end", len(alice.sync(rest.Cursor).Events), 0)
}

func TestAPageOfHeavyItemsFitsOneReply(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	var items []target.Item
	for range 20 {
		items = append(items, alice.Post(alice.Own, alice.Write(tism.MaxSmall, r.now()), r.now()))
	}
	r.take(items...)
	page, fetched := check.Sure(reading.Feed(r.Store, alice.device, wire.SyncRequest{})), check.Sure(reading.Fetch(r.Store, alice.Own.ID, sample.IDs(items...)))
	sample.Equal(t, "the page is cut short", page.More && len(codec.Encode(page)) <= wire.MaxWeight, true)
	sample.Equal(t, "the fetch is cut short", fetched.Covered < len(items) && len(codec.Encode(fetched)) <= wire.MaxWeight, true)
	sample.SameIDs(t, "all pages", entriesIn(alice.sync(wire.Cursor{})), items...)
}

func TestARestoredHistoryCannotPassForTheLostOne(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	path, before := filepath.Join(r.config.Dir, store.File), alice.sync(wire.Cursor{}).Cursor
	backup := check.Sure(os.ReadFile(path))
	lost := alice.note(alice.Own)
	witness := do(r, alice.submit(alice.Own.Own(lost))).Witness
	r.reopen(func(*store.Config) { sample.Equal(t, "restoring", os.WriteFile(path, backup, 0o600), nil) })

	diverged := func(request wire.SyncRequest) bool {
		return check.Sure(reading.Feed(r.Store, alice.device, request)).Diverged
	}
	sample.Equal(t, "a cursor past the end", diverged(wire.SyncRequest{Cursor: witness}), true)
	later := alice.note(alice.Own)
	regrown := do(r, alice.submit(alice.Own.Own(later))).Witness
	sample.Equal(t, "the regrown length", regrown.Seq, witness.Seq)
	sample.Equal(t, "a lost cursor", diverged(wire.SyncRequest{Cursor: witness}), true)
	sample.Equal(t, "a lost witness", diverged(wire.SyncRequest{Cursor: before, Witnesses: []wire.Cursor{witness, regrown}}), true)
	sample.Equal(t, "a cursor from before the backup", diverged(wire.SyncRequest{Cursor: before}), false)

	do(r, keeping.Enact{Account: alice.name, Charter: alice.Own.Amend(sample.Close)})
	do(r, copies.Merge{Account: alice.name, Items: []target.Item{lost}})
	sample.SameIDs(t, "the repaired list, although closed", r.listed(alice.Own), lost, later)
}

func TestTheFeedHasOnlyTheLatestCharter(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	start := alice.sync(wire.Cursor{}).Cursor
	older := alice.Own.Amend(func(terms *target.Terms) { terms.MaxSize = 1 })
	do(r, keeping.Enact{Account: alice.name, Charter: older})
	do(r, keeping.Enact{Account: alice.name, Charter: alice.Own.Amend(sample.Close)})
	do(r, keeping.Enact{Account: alice.name, Charter: older})
	events := alice.sync(start).Events
	sample.Equal(t, "events", len(events), 1)
	sample.Equal(t, "phase", events[0].Charter.Policy.Phase, target.Closed)
}
