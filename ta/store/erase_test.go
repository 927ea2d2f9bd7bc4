package store_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/erasure"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/mailing"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// rowsByTable counts the rows of every table that there is, known to this test or not.
func (r *rig) rowsByTable() map[string]int {
	counts := map[string]int{}
	check.OK(r.t, r.DB().View(func(bolt *bbolt.Tx) error {
		return bolt.ForEach(func(table []byte, rows *bbolt.Bucket) error {
			return rows.ForEach(func(_, _ []byte) error {
				counts[string(table)]++
				return nil
			})
		})
	}))
	return counts
}

func (r *rig) beginRemoval(name keys.Name, drop bool) {
	do(r, erasure.Remove{Name: name, Created: check.Sure(erasure.Belongings(r.Store, name)).Created, DropQueued: drop})
}

func TestEachStepOfARemovalIsSoundAndTheLastLeavesNoRow(t *testing.T) {
	r := newRig(t)
	bob := r.join("bob", roomy)
	before := r.rowsByTable()

	alice := r.join("alice", roomy)
	room, abroad := alice.newTarget(tism.Keep, target.Lifetime{Retention: 3600}), sample.NewTarget("b.example", tism.Keep, forever)
	var posts []target.Item
	for range 1100 {
		posts = append(posts, bob.note(room))
	}
	r.take(posts...)
	r.take(room.Removal(r.now()+1, posts[0]))
	do(r, bob.follow(room, time.Hour))
	do(r, alice.follow(abroad, time.Hour))
	alice.upload()
	do(r, alice.submit(alice.Own.Own(alice.Post(alice.Own, alice.upload(), r.now())), abroad.Tracked(alice.note(abroad)), room.Tracked(alice.note(room))))
	do(r, users.AddTicket{Maker: alice.device, TicketRequest: wire.TicketRequest{TokenHash: keys.Hash{1}, Parcel: []byte("keys")}})
	do(r, intake.SetHook{Account: alice.name, Change: wire.HookChange{Hook: wire.Hook{ID: keys.Hash{2}, Target: room.ID}}})
	do(r, mailing.OpenList{Account: alice.name, Opening: wire.ListOpening{Address: "dev@" + keys.Address(here), Target: room.ID}})
	do(r, intake.OpenPigeonhole{Account: alice.name, ID: wire.Pigeonhole{3}, New: true})
	do(r, intake.KeepNote{Account: alice.name, In: wire.Pigeonhole{3}})
	do(r, users.Readdress{Share: &wire.Shared{Alias: wire.Alias{Name: "sales"}, Members: []keys.Name{alice.name}}})

	r.beginRemoval(alice.name, false)
	refused(r, wire.NotFound, keeping.Enact{Account: alice.name, Charter: new(sample.NewTarget(here, tism.Keep, forever).Charter)})
	check.Equal(t, "a post to her inbox", r.offer(bob.note(alice.Inbox)), wire.NotFound)
	finish := func() (step erasure.Erased) {
		for step.Remains == (wire.Remains{}) {
			step = do(r, erasure.Erase{Name: alice.name})
			check.Equal(t, "the damage", strings.Join(r.check().Damage, "; "), "")
			r.reopen(func(*store.Config) {})
		}
		return step
	}
	check.Equal(t, "while her post is queued", finish().Remains, wire.Remains{Queued: 1})
	r.beginRemoval(alice.name, true)
	check.Equal(t, "once that is given up", finish().Remains, wire.Remains{Done: true})

	do(r, users.SettleFarewell{Owed: check.Sure(users.Farewells(r.Store))[0]})
	r.pass(3 * time.Hour) // A list leaves a reminder behind.
	after := r.rowsByTable()
	// The history has only hashes.
	delete(before, string(tables.History))
	delete(after, string(tables.History))
	for _, table := range slices.Sorted(maps.Keys(after)) {
		check.Equal(t, "the rows of "+table, after[table], before[table])
	}
}

func TestARepeatedOrderSparesTheNamesNextUser(t *testing.T) {
	r := newRig(t)
	r.join("alice", roomy)
	order := erasure.Remove{Name: "alice", Created: r.now()}
	do(r, order)
	for done := false; !done; {
		done = do(r, erasure.Erase{Name: "alice"}).Done
	}
	r.pass(time.Second)
	next := r.join("alice", roomy)
	refused(r, wire.NotFound, order)
	do(r, erasure.Erase{Name: "alice"})
	check.OK(t, check.Err(r.Device(next.device.Key)))
}
