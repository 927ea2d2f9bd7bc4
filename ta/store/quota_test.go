package store_test

import (
	"math"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const tight = 1 << 20

func (u *user) bulky(to *sample.Target) target.Item {
	return u.Post(to, u.Write(tism.MaxSmall, u.rig.now()), u.rig.now())
}

// fill posts to a target until it is full, and returns what it took.
func (u *user) fill(to *sample.Target) (taken []target.Item) {
	u.rig.t.Helper()
	for range 2 * tight / tism.MaxSmall {
		item := u.bulky(to)
		if kind := u.rig.offer(item); kind != "" {
			sample.Equal(u.rig.t, "refusal", kind, wire.Full)
			return taken
		}
		taken = append(taken, item)
	}
	u.rig.t.Fatal("the target never fills")
	return nil
}

func TestStrangersCannotCrowdOutTheInvited(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", tight)
	invited := alice.newTarget(tism.Keep, forever)
	sample.Equal(t, "posts of 64 KiB by strangers", len(alice.fill(alice.Inbox)), 7)
	sample.Equal(t, "posts by the invited", len(alice.fill(invited)), 8)
	sample.Equal(t, "within the quota", alice.used() <= tight, true)
}

func TestWhatCanNeverFitIsRefusedForGood(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", tight)
	m := alice.Write(tight/2+1, r.now())
	sample.Equal(t, "over the public share", r.offer(alice.Post(alice.Inbox, m, r.now())), wire.TooLarge)
	sample.Equal(t, "within the quota", r.offer(alice.Post(alice.Own, m, r.now())), wire.NeedBody)
	// Only the owner, who can have a quota raised, is told that it is full.
	refused(r, wire.Full, intake.Lease{Account: alice.name, TISM: alice.Write(tight, r.now()).TISM})
}

func TestAFullAccountStillFilesAndDeletes(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", tight)
	taken, late := alice.fill(alice.Own), alice.Own.Own(alice.bulky(alice.Own))
	refused(r, wire.Full, alice.submit(late))
	do(r, alice.submit(alice.State.Own(alice.bulky(alice.State))))
	sample.Equal(t, "over the quota", alice.used() > tight, true)
	do(r, alice.submit(alice.Own.Own(alice.Own.Removal(r.now(), taken...))))
	do(r, alice.submit(late))
}

func TestTheGraceHasAnEnd(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", tight)
	left := tight + tables.Grace(tight) - alice.used()
	afford := func(cost int64) wire.Kind {
		return inspect(r, func(tx *tables.Tx) wire.Kind {
			return sample.KindOf(tx.Afford("alice", cost, tables.Essential, tables.Yours))
		})
	}
	sample.Equal(t, "the grace of a small quota", tables.Grace(tight), 64<<20)
	sample.Equal(t, "its last byte", afford(left), "")
	sample.Equal(t, "one more", afford(left+1), wire.Full)
}

func TestAMessageIsChargedOnceToEachPayer(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	second := bob.newTarget(tism.Keep, forever)
	before, m := bob.used(), alice.upload()
	one, two := alice.Post(bob.Own, m, r.now()), alice.Post(second, m, r.now())
	r.take(one, two, one)
	sample.Equal(t, "charged", bob.used()-before, one.Entry.Weight()+two.Entry.Weight()+m.Weight()+m.Size)
}

func TestASubmissionIsTakenWholeOrNotAtAll(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", 2*tism.MaxSmall)
	before := alice.used()
	refused(r, wire.Full, alice.submit(alice.Own.Own(alice.bulky(alice.Own)), alice.Own.Own(alice.bulky(alice.Own))))
	sample.Equal(t, "used", alice.used(), before)
	sample.SameIDs(t, "the list", r.listed(alice.Own))
}

func TestTheHeadroomIsForReadingAndDeleting(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	old := alice.note(alice.Inbox)
	r.take(old)
	sample.Equal(t, "room for a chunk", r.Room(tism.ChunkSize), nil)
	r.reopen(func(c *store.Config) { c.Headroom = math.MaxInt64 / 2 })

	sample.Equal(t, "a new post", r.offer(alice.note(alice.Inbox)), wire.DiskFull)
	sample.Equal(t, "a chunk", sample.KindOf(r.Room(tism.ChunkSize)), wire.DiskFull)
	refused(r, wire.DiskFull, intake.Lease{Account: alice.name, TISM: alice.Write(sample.Large, r.now()).TISM})
	r.take(old, alice.note(alice.State), alice.Inbox.Removal(r.now(), old))
	sample.Equal(t, "hollowed", r.hollowed(old), true)
}

func TestAFullCacheTakesNoMore(t *testing.T) {
	r := newRig(t, func(c *store.Config) { c.Cache = tism.MaxSmall })
	alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Pull, forever)
	do(r, alice.follow(far, day))
	small := alice.note(far)
	do(r, copies.Merge{Items: []target.Item{small}})
	refused(r, wire.Full, copies.Merge{Items: []target.Item{alice.bulky(far)}})
	sample.SameIDs(t, "the cache", r.listed(far), small)
}

func TestFollowsAreBounded(t *testing.T) {
	r := newRig(t)
	alice, far := r.join("alice", roomy), sample.NewTarget(elsewhere, tism.Pull, forever)
	last, extra := alice.follow(far, day), alice.follow(sample.NewTarget(elsewhere, tism.Pull, forever), day)
	// The command fails at its end, so the made-up follows are never committed.
	refused(r, wire.TooLarge, improvised(func(tx *tables.Tx) error {
		for i := range reading.MaxFollows - 1 {
			tx.AddFollow(alice.name, tables.Follow{Target: target.ID{byte(i >> 8), byte(i)}, Grant: &last.Grant})
		}
		check.Sure(last.Apply(tx))
		_, err := extra.Apply(tx)
		return err
	}))
}
