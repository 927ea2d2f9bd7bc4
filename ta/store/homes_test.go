package store_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// mirror makes the store a home of a target elsewhere.
func (r *rig) mirror(t *sample.Target) {
	r.t.Helper()
	do(r, peering.Locate{Link: wire.PeerLink{Domain: elsewhere, Key: newKey(), Endpoints: []string{"127.0.0.1:0"}}, Linked: true})
	charter := t.Amend(func(terms *target.Terms) { terms.Mirrors = []keys.Domain{here} })
	do(r, keeping.Heed{From: elsewhere, ProclaimRequest: wire.ProclaimRequest{Charter: *charter}})
}

func (r *rig) usedBy(p tables.Payer) int64 {
	return inspect(r, func(tx *tables.Tx) int64 { return tx.Used(p) })
}

func TestACachedCopyBecomesAHomeAndBack(t *testing.T) {
	r := newRig(t)
	alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Keep, forever)
	do(r, alice.follow(far, day))
	small, large := alice.note(far), alice.Post(far, alice.Write(sample.Large, r.now()), r.now())
	do(r, copies.Merge{Items: []target.Item{small, large}})
	cached := r.usedBy(tables.CachePayer)

	r.mirror(far)
	sample.Equal(t, "the cache", r.usedBy(tables.CachePayer), 0)
	sample.Equal(t, "the allowance", r.usedBy(tables.MirrorPayer(elsewhere)), cached+tables.TargetWeight)
	sample.SameIDs(t, "lacking", sample.IDs(check.Sure(copies.Lacking(r.Store, far.ID, target.EntryID{}))...), large)
	sample.Equal(t, "faults", r.check().Faults, 0)

	dropped := far.Amend(func(terms *target.Terms) { terms.Mirrors = nil })
	do(r, keeping.Learn{Charter: dropped})
	verdict := do(r, intake.Deliver{Items: []target.Item{alice.note(far)}})[0]
	sample.Equal(t, "refused with the charter", verdict.Refusal != nil && verdict.Latest.Policy.Serial == dropped.Policy.Serial, true)
	do(r, keeping.Leave{Charter: dropped})
	sample.Equal(t, "only the charter is charged", r.usedBy(tables.MirrorPayer(elsewhere)), tables.TargetWeight)
	r.pass(2 * day)
	sample.SameIDs(t, "the list once nobody reads it", r.listed(far))
	sample.Equal(t, "the charter stays", check.Sure(r.Charted(far.ID)).Charter.Policy.Serial, dropped.Policy.Serial)
}

func TestAHomeSignsForNoEntryWhoseBodyItLacks(t *testing.T) {
	r := newRig(t)
	bob, far := sample.NewPerson("bob@elsewhere.example"), sample.NewTarget(elsewhere, tism.Keep, forever)
	r.mirror(far)
	m := bob.Write(sample.Large, r.now())
	item := bob.Post(far, m, r.now())
	do(r, copies.Merge{Items: []target.Item{item}})
	sample.Equal(t, "delivered after it was merged", r.offer(item), wire.NeedBody)
	refused(r, wire.NeedBody, copies.Attach{Entry: item.Entry.ID()})

	do(r, copies.LeaseLacking{Entry: item.Entry.ID()})
	r.receive(m)
	do(r, copies.Attach{Entry: item.Entry.ID()})
	r.pass(day)
	r.take(item)
	sample.Equal(t, "the body outlasts its lease", r.Bodies.Has(m.ID()), true)
	sample.Equal(t, "lacking", len(check.Sure(copies.Lacking(r.Store, far.ID, target.EntryID{}))), 0)
}

func TestAnAllowanceBoundsWhatAHomeAdmits(t *testing.T) {
	r := newRig(t)
	bob, far := sample.NewPerson("bob@elsewhere.example"), sample.NewTarget(elsewhere, tism.Keep, forever)
	r.mirror(far)
	do(r, keeping.Allow{Domain: elsewhere, Bytes: tables.TargetWeight})
	item := bob.Note(far, r.now())
	sample.Equal(t, "over the allowance", r.offer(item), wire.Full)
	do(r, copies.Merge{Items: []target.Item{item}})
	sample.SameIDs(t, "what another home has admitted", r.listed(far), item)
}

func TestAFinalListShutsOutEveryOtherPost(t *testing.T) {
	r := newRig(t)
	bob, far := sample.NewPerson("bob@elsewhere.example"), sample.NewTarget(elsewhere, tism.Keep, forever)
	r.mirror(far)
	had, missed, late, backdated := bob.Note(far, r.now()), bob.Note(far, r.now()), bob.Note(far, r.now()), bob.Note(far, r.now()-1)
	r.take(had, late)
	final := sample.IDs(had, missed)
	do(r, keeping.Learn{Charter: far.Amend(func(terms *target.Terms) { terms.Phase, terms.Final = target.Closed, target.FinalHash(final) })})
	sample.Equal(t, "a post after the close", r.offer(backdated), wire.Closed)
	refused(r, wire.Unavailable, copies.Merge{Items: []target.Item{backdated}})
	refused(r, wire.Invalid, keeping.Seal{Target: far.ID, Posts: sample.IDs(had, late)})

	do(r, keeping.Seal{Target: far.ID, Posts: final})
	removal := far.Removal(r.now(), had)
	do(r, copies.Merge{Items: []target.Item{removal, missed, late, backdated}})
	sample.SameIDs(t, "the list", r.listed(far), had, missed, removal)
	sample.Equal(t, "delivered again", r.offer(late), wire.Closed)
}

func TestSealingABoxAgainRevivesNothing(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	room := alice.newTarget(tism.Keep, target.Lifetime{Retractable: true, Retention: 3600})
	m := alice.Write(sample.Small, r.now())
	// Each differs from the others in the sealing of its box alone.
	var twins []target.Item
	for range 4 {
		twins = append(twins, alice.Post(room, m, r.now()))
	}
	retraction := check.Sure(room.Retract(twins[0].Entry.Header, alice.Speaker))
	r.take(twins[0], twins[1], retraction, twins[2])
	do(r, copies.Merge{Items: twins[3:]})
	for _, twin := range twins {
		sample.Equal(t, "hollowed", r.hollowed(twin), true)
	}
	found := r.check()
	sample.Equal(t, "messages and faults", found.TISMs+found.Faults, 0)

	r.pass(2 * time.Hour)
	do(r, copies.Merge{Items: twins})
	sample.SameIDs(t, "the list after the retention", r.listed(room))
}

func TestAMirrorsDiskIsClearedForGood(t *testing.T) {
	lifetime := target.Lifetime{Retractable: true, Retention: 3600}
	for name, end := range map[string]func(*rig, *sample.Target, target.Item){
		"retracted": func(r *rig, _ *sample.Target, retraction target.Item) {
			do(r, copies.Merge{Items: []target.Item{retraction}})
		},
		"expired": func(r *rig, _ *sample.Target, _ target.Item) { r.pass(2 * time.Hour) },
		"destroyed": func(r *rig, far *sample.Target, _ target.Item) {
			do(r, keeping.Learn{Charter: far.Amend(sample.Destroy)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			bob, far := sample.NewPerson("bob@elsewhere.example"), sample.NewTarget(elsewhere, tism.Keep, lifetime)
			r.mirror(far)
			m := bob.Write(sample.Large, r.now())
			item := bob.Post(far, m, r.now())
			do(r, intake.LeaseFor{Item: item})
			r.receive(m)
			r.take(item)

			end(r, far, check.Sure(far.Retract(item.Entry.Header, bob.Speaker)))
			r.pass(time.Second)
			do(r, copies.Merge{Items: []target.Item{item}})
			do(r, intake.Deliver{Items: []target.Item{item}})
			sample.Equal(t, "messages", r.check().TISMs, 0)
			sample.Equal(t, "the body", r.Bodies.Has(m.ID()), false)
			_, err := store.Do(r.Store, intake.LeaseFor{Item: item})
			sample.Equal(t, "its body is taken again", err == nil, false)
		})
	}
}
