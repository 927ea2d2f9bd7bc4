package store_test

import (
	"fmt"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

var unreachable = tables.Verdict{Refusal: wire.Unavailable.Errorf("out of reach")}

func (r *rig) try(item target.Item, verdict tables.Verdict) {
	r.t.Helper()
	do(r, outbound.Conclude{Attempts: []tables.Attempt{{Entry: item.Entry.ID(), Verdict: verdict}}})
}

func (r *rig) due() outbound.Due {
	return check.Sure(outbound.DueFor(r.Store, elsewhere, func(target.EntryID) bool { return false }))
}

// queueOne has the user queue a note for another domain.
func (u *user) queueOne() (target.Item, intake.Submit) {
	far := sample.NewTarget(elsewhere, tism.Keep, forever)
	item := u.note(far)
	command := u.submit(far.Tracked(item))
	do(u.rig, command)
	return item, command
}

func TestRetriesSlowDownAndEndAfterFiveDays(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	item, _ := alice.queueOne()
	began := r.now()
	for _, step := range []struct{ age, wait time.Duration }{
		{0, time.Second}, {time.Minute, 15 * time.Second}, {day, 15 * time.Minute}, {tables.GiveUp - 15*time.Minute, 15 * time.Minute},
	} {
		r.clock.Store(int64(began.Add(step.age)))
		sample.SameIDs(t, "due", sample.IDs(r.due().Items...), item)
		r.try(item, unreachable)
		sample.Equal(t, "wait", r.due().Next.Sub(r.now()), step.wait)
	}
	r.pass(15 * time.Minute)
	r.try(item, unreachable)
	sample.Equal(t, "reason", alice.outcome(item).Reason.Kind, wire.Expired)
	sample.Equal(t, "destinations", len(check.Sure(outbound.Destinations(r.Store))), 0)
}

func TestAClockThatIsPutBackDelaysNoRetry(t *testing.T) {
	r := newRig(t)
	item, _ := r.join("alice", roomy).queueOne()
	began := r.now()
	r.pass(day)
	r.try(item, unreachable)
	sample.Equal(t, "due after a try", len(r.due().Items), 0)
	r.clock.Store(int64(began))
	sample.SameIDs(t, "due by the mended clock", sample.IDs(r.due().Items...), item)
	r.try(item, unreachable)
	sample.Equal(t, "wait", r.due().Next.Sub(r.now()), time.Second)
}

func TestTheSameReasonIsToldOnce(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	item, _ := alice.queueOne()
	r.try(item, unreachable)
	told := alice.sync(wire.Cursor{}).Cursor
	r.try(item, unreachable)
	sample.Equal(t, "events for the same reason", len(alice.sync(told).Events), 0)
	r.try(item, tables.Verdict{Refusal: wire.Full.Errorf("full")})
	sample.Equal(t, "events for a new one", len(alice.sync(told).Events), 1)
}

func TestOnlyAReceiptOverrulesACancellation(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	item, again := alice.queueOne()
	sample.Equal(t, "cancelled", do(r, outbound.Cancel{Device: alice.device, Entry: item.Entry.ID()}).Reason.Kind, wire.Cancelled)
	r.try(item, unreachable)
	sample.Equal(t, "submitted again", do(r, again).Outcomes[0].Status, wire.Failed)
	r.try(item, tables.Verdict{})
	sample.Equal(t, "cancelled again", do(r, outbound.Cancel{Device: alice.device, Entry: item.Entry.ID()}).Status, wire.Delivered)
}

func TestAPostingIsItsAccountsAlone(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	item, hers := alice.queueOne()
	refused(r, wire.Exists, intake.Submit{Device: bob.device, Posts: hers.Posts})
	refused(r, wire.NotFound, outbound.Cancel{Device: bob.device, Entry: item.Entry.ID()})
}

func TestDestinationsAreBounded(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	removal := alice.Own.Removal(r.now(), alice.note(alice.Own))
	toDomain := func(i int) wire.Post { // The queue checks no signature.
		removal.Entry.Time++
		return wire.Post{Item: removal, Home: keys.Domain(fmt.Sprintf("d%d.example", i)), Memo: []byte("memo")}
	}
	var posts []wire.Post
	for i := range tables.MaxDestinations {
		posts = append(posts, toDomain(i))
	}
	do(r, alice.submit(posts...))
	refused(r, wire.Full, alice.submit(toDomain(tables.MaxDestinations)))
	do(r, alice.submit(toDomain(1), bob.Inbox.Tracked(alice.note(bob.Inbox))))
	do(r, bob.submit(toDomain(tables.MaxDestinations)))
	do(r, outbound.Cancel{Device: alice.device, Entry: posts[0].Item.Entry.ID()})
	do(r, alice.submit(toDomain(tables.MaxDestinations)))
}

func TestThePosterKeepsAnUncopiedBodyForTheRetention(t *testing.T) {
	r := newRig(t)
	alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Hold, target.Lifetime{Retention: 10 * 86400})
	m := alice.upload()
	item := alice.Post(far, m, r.now())
	do(r, alice.submit(far.Tracked(item)))
	// The policy may have changed since the home admitted the entry.
	r.try(item, tables.Verdict{Uncopied: far.Amend(func(terms *target.Terms) { terms.Strategy.Routine = tism.Keep })})
	r.pass(10*day - time.Second)
	sample.Equal(t, "the body is here", r.Bodies.Has(m.ID()), true)
	r.pass(time.Second)
	sample.Equal(t, "the body is still here", r.Bodies.Has(m.ID()), false)
}

func TestARepeatUnderANewPolicyIsToldThatNoCopyWasTaken(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	board := alice.newTarget(tism.Hold, forever)
	item := alice.Post(board, alice.Write(sample.Large, r.now()), r.now())
	r.take(item)
	do(r, keeping.Enact{Account: alice.name, Charter: board.Amend(func(terms *target.Terms) { terms.Strategy.Routine = tism.Keep })})
	sample.Equal(t, "uncopied", do(r, intake.Deliver{Items: []target.Item{item}})[0].Uncopied != nil, true)
}

func TestAnOwnPostKeepsItsBodyUnderEveryStrategy(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	for _, routine := range []tism.Routine{tism.Hold, tism.Pull, tism.Keep} {
		own, m := alice.newTarget(routine, forever), alice.upload()
		do(r, alice.submit(own.Own(alice.Post(own, m, r.now()))))
		r.pass(2 * tables.DeviceLease)
		sample.Equal(t, "the body is here under "+routine.String(), r.Bodies.Has(m.ID()), true)
	}
}
