package store_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestARemovalCountsWheneverItComes(t *testing.T) {
	for name, play := range map[string]func(r *rig, victim, removal target.Item, closing keeping.Enact){
		"after its victim":  func(r *rig, victim, removal target.Item, _ keeping.Enact) { r.take(victim, removal) },
		"before its victim": func(r *rig, victim, removal target.Item, _ keeping.Enact) { r.take(removal, victim) },
		"after a close": func(r *rig, victim, removal target.Item, closing keeping.Enact) {
			r.take(victim)
			do(r, closing)
			r.take(removal)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			alice := r.join("alice", roomy)
			victim := alice.note(alice.Inbox)
			removal := alice.Inbox.Removal(r.now(), victim)
			play(r, victim, removal, keeping.Enact{Account: alice.name, Charter: alice.Inbox.Amend(sample.Close)})
			r.take(victim) // A repeat brings nothing back.
			sample.SameIDs(t, "the list", r.listed(alice.Inbox), victim, removal)
			sample.Equal(t, "hollowed", r.hollowed(victim), true)
			sample.Equal(t, "messages", r.check().TISMs, 0)
		})
	}
}

func TestARemovalReachesOnlyItsOwnTarget(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	early, late := bob.note(bob.Inbox), bob.note(bob.Inbox)
	r.take(early, alice.Own.Removal(r.now(), early, late), late)
	sample.Equal(t, "hollowed", r.hollowed(early) || r.hollowed(late), false)
}

func TestABodyGoesWithItsLastEntry(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	m := alice.upload()
	hers, his := alice.Post(alice.Own, m, r.now()), alice.Post(bob.Inbox, m, r.now())
	do(r, alice.submit(alice.Own.Own(hers), bob.Inbox.Tracked(his)))
	r.take(alice.Own.Removal(r.now(), hers))
	sample.Equal(t, "the body is here for bob", r.Bodies.Has(m.ID()), true)
	r.take(bob.Inbox.Removal(r.now(), his))
	sample.Equal(t, "the body is here for nobody", r.Bodies.Has(m.ID()), false)
}

func TestARetractionWaitsForItsPost(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	room := alice.newTarget(tism.Keep, target.Lifetime{Retractable: true})
	post := alice.note(room)
	retraction := check.Sure(room.Retract(post.Entry.Header, alice.Speaker))
	sample.Equal(t, "before the post", r.offer(retraction), wire.Unavailable)
	r.take(post, retraction)
	sample.Equal(t, "hollowed", r.hollowed(post), true)
}

func TestAHollowEntryNeedsItsRemoval(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	hollow := target.Item{Entry: alice.note(alice.Own).Entry}
	hollow.Entry.Box = nil
	sample.Equal(t, "delivered", r.offer(hollow), wire.Invalid)
	do(r, copies.Merge{Account: alice.name, Items: []target.Item{hollow}})
	sample.SameIDs(t, "merged alone", r.listed(alice.Own))
	removal := alice.Own.Removal(r.now(), hollow)
	do(r, copies.Merge{Account: alice.name, Items: []target.Item{removal, hollow}})
	sample.SameIDs(t, "merged after its removal", r.listed(alice.Own), removal, hollow)
}

func TestAPeersUploadDoesNotOutlastARemoval(t *testing.T) {
	for name, race := range map[string]func(r *rig, item, removal target.Item){
		"asked for again": func(r *rig, item, removal target.Item) {
			r.take(item)
			do(r, intake.LeaseFor{Item: item})
			r.take(item, removal)
		},
		"overtaken": func(r *rig, item, removal target.Item) { r.take(removal, item) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			alice := r.join("alice", roomy)
			board, m := alice.newTarget(tism.Keep, forever), alice.Write(sample.Large, r.now())
			item := alice.Post(board, m, r.now())
			do(r, intake.LeaseFor{Item: item})
			r.receive(m)
			race(r, item, board.Removal(r.now(), item))
			sample.Equal(t, "the body is on disk", r.Bodies.Has(m.ID()), false)
		})
	}
}

func TestABarCoversEveryCopyOfAMessage(t *testing.T) {
	r := newRig(t)
	alice, member := r.join("alice", roomy), sample.NewPerson("bob@elsewhere.example")
	room := alice.newTarget(tism.Keep, target.Lifetime{Retention: 3600})
	m, other := alice.Write(sample.Small, r.now()), alice.note(room)
	reposts := []target.Item{alice.Post(room, m, r.now()), alice.Post(room, m, r.now())}
	for later := range tism.Time(3) {
		reposts = append(reposts, member.Post(room, m, r.now()+later))
	}
	bar := check.Sure(room.Bar(m.ID(), sample.IDs(reposts[0]), r.now()+3))[0]
	r.take(other, reposts[0], reposts[1], reposts[2], bar, reposts[3])
	do(r, copies.Merge{Items: reposts[4:]})
	for _, item := range reposts {
		sample.Equal(t, "hollowed", r.hollowed(item), true)
	}
	late := member.Post(room, m, bar.Entry.Time)
	sample.Equal(t, "posted again", r.offer(late), wire.Denied)
	do(r, copies.Take{Target: room.ID, From: elsewhere, Items: []target.Item{late}})
	found := r.check()
	sample.Equal(t, "messages, with the other one", found.TISMs, 1)
	sample.Equal(t, "faults", found.Faults, 0)

	r.take(member.Post(alice.Own, m, r.now()))
	r.pass(2 * time.Hour)
	sample.SameIDs(t, "the list after the retention", r.listed(room))
}
