package store_test

import (
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (r *rig) deadlines() int {
	return inspect(r, func(tx *tables.Tx) int { return tables.Deadlines.Count(tx.Tx, tables.Everything) })
}

// settledUser has joined so long ago that nothing of that is left to expire.
func (r *rig) settledUser(name keys.Name) *user {
	u := r.join(name, roomy)
	r.pass(users.AccountTicketLife)
	return u
}

func TestNothingExpiresUnasked(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	m := alice.upload()
	item := alice.Post(alice.Inbox, m, r.now())
	r.take(item)
	r.pass(100 * 365 * day)
	sample.SameIDs(t, "the inbox", r.listed(alice.Inbox), item)
	sample.Equal(t, "the body is here", r.Bodies.Has(m.ID()), true)
}

func TestEntriesExpireWithTheRetention(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	brief := alice.newTarget(tism.Keep, target.Lifetime{Retention: 3600})
	empty, m := alice.used(), alice.upload()
	item := alice.Post(brief, m, r.now())
	r.take(item)
	r.pass(time.Hour)
	sample.SameIDs(t, "at the very end", r.listed(brief), item)
	r.pass(time.Microsecond)
	sample.SameIDs(t, "after it", r.listed(brief))
	sample.Equal(t, "the body is here", r.Bodies.Has(m.ID()), false)
	sample.Equal(t, "used", alice.used(), empty)
	sample.Equal(t, "a late repeat", r.offer(item), wire.Expired)
}

func TestATargetExpires(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	brief := alice.newTarget(tism.Keep, target.Lifetime{Expires: r.now().Add(day)})
	empty := alice.used()
	r.take(alice.note(brief))
	r.pass(day)
	sample.SameIDs(t, "the list", r.listed(brief))
	sample.Equal(t, "used", alice.used(), empty)
	sample.Equal(t, "a late post", r.offer(alice.note(brief)), wire.Expired)
}

func TestDestroyingATargetLeavesNoDeadlines(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	doomed := alice.newTarget(tism.Keep, target.Lifetime{Retention: math.MaxUint32})
	empty, m := alice.used(), alice.Write(sample.Small, r.now())
	var items []target.Item
	for i := range 1100 { // more than one step of a purge
		items = append(items, alice.Post(doomed, m, r.now()+tism.Time(i)))
	}
	r.take(items...)
	do(r, keeping.Enact{Account: alice.name, Charter: doomed.Amend(sample.Destroy)})
	r.pass(0)
	sample.SameIDs(t, "the list", r.listed(doomed))
	sample.Equal(t, "used", alice.used(), empty)
	sample.Equal(t, "deadlines", r.deadlines(), 0)
	sample.Equal(t, "a late post", r.offer(alice.note(doomed)), wire.Closed)
}

func TestALeaseEndsUnlessRenewed(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	empty, m := alice.used(), alice.upload()
	r.pass(tables.DeviceLease - time.Second)
	sample.Equal(t, "whole at renewal", do(r, intake.Lease{Account: alice.name, TISM: m.TISM}), true)
	r.pass(tables.DeviceLease - time.Second)
	sample.Equal(t, "the body is here", r.Bodies.Has(m.ID()), true)
	r.pass(time.Second)
	sample.Equal(t, "the body is still here", r.Bodies.Has(m.ID()), false)
	sample.Equal(t, "used", alice.used(), empty)
}

func TestABodyThatOutlastsItsLeaseIsDeleted(t *testing.T) {
	r := newRig(t)
	m := r.settledUser("alice").Write(sample.Large, r.now())
	sample.Equal(t, "writing", os.WriteFile(r.bodyFile(m), slices.Concat(m.Sealed...), 0o600), nil)
	refused(r, wire.NeedBody, store.Finish{TISM: m.ID(), In: r.Bodies})
	sample.Equal(t, "the body is here", r.Bodies.Has(m.ID()), false)
}

func TestTicketsExpire(t *testing.T) {
	r := newRig(t)
	alice := r.settledUser("alice")
	empty, further, first := alice.used(), keys.Hash{1}, keys.Hash{2}
	do(r, users.AddTicket{Maker: alice.device, TicketRequest: wire.TicketRequest{TokenHash: further, Parcel: []byte("parcel")}})
	do(r, users.AddAccount{Name: "bob", Quota: roomy, TokenHash: first})
	r.pass(users.DeviceTicketLife)
	refused(r, wire.Expired, users.Redeem{TokenHash: further, Key: newKey(), Name: "second", Founding: nil})
	sample.Equal(t, "used", alice.used(), empty)
	r.pass(users.AccountTicketLife - users.DeviceTicketLife)
	refused(r, wire.Expired, users.Redeem{TokenHash: first, Key: newKey(), Name: "first", Founding: sample.NewPerson("bob@here.example").Founding})
}

func TestACacheGoesWithItsLastFollower(t *testing.T) {
	r := newRig(t)
	alice, bob := r.settledUser("alice"), r.settledUser("bob")
	far := sample.NewTarget(elsewhere, tism.Pull, target.Lifetime{Expires: tism.MaxTime})
	empty, item := alice.used(), alice.note(far)
	do(r, alice.follow(far, day))
	do(r, bob.follow(far, 2*day))
	do(r, copies.Merge{Items: []target.Item{item}})
	r.pass(day)
	sample.SameIDs(t, "alice's feed", entriesIn(alice.sync(wire.Cursor{})))
	sample.SameIDs(t, "bob's feed", entriesIn(bob.sync(wire.Cursor{})), item)
	sample.Equal(t, "used", alice.used(), empty)
	r.pass(day)
	sample.Equal(t, "cached", check.Sure(reports.Overview(r.Store)).Cached, 0)
	sample.Equal(t, "deadlines", r.deadlines(), 0)
}

func TestRenewingAFollowReplacesItsDeadline(t *testing.T) {
	r := newRig(t)
	alice, far := r.settledUser("alice"), sample.NewTarget(elsewhere, tism.Pull, forever)
	for days := range time.Duration(5) {
		do(r, alice.follow(far, (days+1)*day))
	}
	sample.Equal(t, "deadlines", r.deadlines(), 1)
	r.pass(4 * day)
	sample.Equal(t, "follows", len(check.Sure(copies.Shared(r.Store))), 1)
}

func TestOutcomesWaitForTheSendersDevices(t *testing.T) {
	r := newRig(t)
	alice, bob := r.settledUser("alice"), r.settledUser("bob")
	gone := sample.NewTarget(here, tism.Keep, forever)
	empty, delivered, failed := alice.used(), alice.note(bob.Inbox), alice.note(gone)
	do(r, alice.submit(bob.Inbox.Tracked(delivered), gone.Tracked(failed)))
	statuses := func() [2]wire.Status {
		return [2]wire.Status{alice.outcome(delivered).Status, alice.outcome(failed).Status}
	}
	r.pass(tables.KeepDelivered - time.Second)
	sample.Equal(t, "within a month", statuses(), [2]wire.Status{wire.Delivered, wire.Failed})
	r.pass(time.Second)
	sample.Equal(t, "after a month", statuses(), [2]wire.Status{"", wire.Failed})
	r.pass(tables.KeepFailed - tables.KeepDelivered)
	sample.Equal(t, "after a year", statuses(), [2]wire.Status{})
	sample.Equal(t, "used", alice.used(), empty)
}
