package store_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestQueuedPostsFollowACharterHoweverItComes(t *testing.T) {
	const next keys.Domain = "next.example"
	for name, follows := range map[string]bool{"proclaimed": false, "learnt by a copy": true, "followed": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Keep, forever)
			if follows {
				do(r, alice.follow(far, day))
			}
			// These are more than one chore takes.
			posts := make([]wire.Post, 210)
			m := alice.Write(sample.Small, r.now())
			for i := range posts {
				posts[i] = far.Tracked(alice.Post(far, m, r.now()))
			}
			do(r, alice.submit(posts...))

			switch moved := far.Amend(func(terms *target.Terms) { terms.Home = next }); name {
			case "proclaimed":
				do(r, keeping.Heed{From: elsewhere, ProclaimRequest: wire.ProclaimRequest{Charter: *moved, Hearsay: true}})
			case "followed":
				do(r, alice.follow(far, day))
			default:
				do(r, keeping.Learn{Charter: moved})
			}
			r.pass(time.Second)
			waiting := 0
			check.Sure(outbound.DueFor(r.Store, next, func(target.EntryID) bool { waiting++; return true }))
			sample.Equal(t, "posts queued for the new home", waiting, len(posts))
			sample.Equal(t, "faults", r.check().Faults, 0)
		})
	}
}

func TestALeadLastsWhileAnOldInviteNeedsIt(t *testing.T) {
	r := newRig(t)
	alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Keep, forever)
	item := alice.note(far)
	do(r, alice.submit(far.Tracked(item)))
	do(r, outbound.Conclude{Attempts: []tables.Attempt{{Entry: item.Entry.ID(), Home: elsewhere}}})
	led := func() int {
		return len(check.Sure(outbound.Lead(r.Store, alice.name, wire.Place{Target: far.ID})).Mirrors)
	}

	do(r, keeping.Heed{From: elsewhere, ProclaimRequest: wire.ProclaimRequest{Charter: *far.Amend(func(terms *target.Terms) { terms.Home = "next.example" })}})
	r.pass(3 * tables.KeepLead)
	sample.Equal(t, "homes known years after a move", led(), 1)
	charged := r.usedBy(tables.Payer(alice.name))

	do(r, keeping.Heed{From: "next.example", ProclaimRequest: wire.ProclaimRequest{Charter: *far.Amend(sample.Close)}})
	r.pass(3 * tables.KeepLead)
	sample.Equal(t, "homes known years after a close", led(), 0)
	sample.Equal(t, "the refund", charged-r.usedBy(tables.Payer(alice.name)), tables.TargetWeight)
}
