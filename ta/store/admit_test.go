package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func marked(item target.Item, mark byte) wire.MarkedItem {
	return wire.MarkedItem{Item: item, Mark: keys.Hash{mark}}
}

func imported(items ...wire.MarkedItem) intake.Admit {
	return intake.Admit{Admission: wire.Admission{Items: items}}
}

// mail returns the admission of one message from the internet, for some users.
func mail(m sample.Message, to ...*user) intake.Admit {
	command := intake.Admit{Admission: wire.Admission{Internet: true}}
	for _, u := range to {
		command.Items = append(command.Items, wire.MarkedItem{Item: u.Post(u.Inbox, m, u.rig.now())})
	}
	return command
}

func (u *user) room() int64 { return check.Sure(users.Residents(u.rig.Store, u.Address))[0].Room }

func (u *user) marks(t *sample.Target, marks ...keys.Hash) string {
	return fmt.Sprint(check.Sure(intake.Marked(u.rig.Store, u.name, wire.MarkedRequest{Target: t.ID, Marks: marks})))
}

func TestAMarkCountsWhileItsEntryHasItsBox(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	own := alice.Own
	first, twin, unmarked, other := alice.note(own), alice.note(own), alice.note(own), alice.note(alice.Inbox)
	command := imported(marked(first, 1), marked(twin, 1), marked(unmarked, 0), marked(unmarked, 0), marked(other, 1))
	sample.Equal(t, "new", fmt.Sprint(do(r, command).New), "[true false true false true]")
	sample.Equal(t, "new in a repeat", fmt.Sprint(do(r, command).New), "[false false false false false]")
	sample.Equal(t, "marks", alice.marks(own, keys.Hash{1}, keys.Hash{2}, keys.Hash{}), "[true false false]")
	sample.Equal(t, "outcomes", alice.outcome(first).Status, "")

	r.take(own.Removal(r.now(), first))
	sample.Equal(t, "the mark after a removal", alice.marks(own, keys.Hash{1}), "[false]")
	sample.Equal(t, "the mark in another target", alice.marks(alice.Inbox, keys.Hash{1}), "[true]")
	sample.Equal(t, "new once the mark is free", fmt.Sprint(do(r, imported(marked(first, 1), marked(twin, 1))).New), "[false true]")

	doomed := alice.note(own)
	r.take(own.Removal(r.now(), doomed))
	do(r, imported(marked(doomed, 3)))
	sample.Equal(t, "the mark of a post that was removed before it came", alice.marks(own, keys.Hash{3}), "[false]")

	brief := alice.newTarget(tism.Keep, target.Lifetime{Retention: 60})
	do(r, imported(marked(alice.note(brief), 4)))
	r.pass(time.Hour)
	sample.Equal(t, "the mark after expiry", alice.marks(brief, keys.Hash{4}), "[false]")
}

func TestAnAdmissionIsWholeOrNothing(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	closed, good := alice.newTarget(tism.Keep, forever), marked(alice.note(alice.Own), 1)
	do(r, imported(marked(alice.note(closed), 0)))
	do(r, keeping.Enact{Account: "alice", Charter: closed.Amend(sample.Close)})
	for kind, bad := range map[wire.Kind]target.Item{
		wire.Denied:   alice.note(bob.Inbox),
		wire.NotFound: alice.note(sample.NewTarget(here, tism.Keep, forever)),
		wire.Closed:   alice.note(closed),
		wire.Early:    alice.Note(alice.Own, r.now().Add(time.Hour)),
		wire.NeedBody: alice.Post(alice.Own, alice.Write(sample.Large, r.now()), r.now()),
	} {
		command := imported(good, marked(bad, 2))
		command.Account = "alice"
		refused(r, kind, command)
	}
	sample.SameIDs(t, "the list", r.listed(alice.Own))
	_, err := intake.Marked(r.Store, "bob", wire.MarkedRequest{Target: alice.Own.ID})
	sample.Equal(t, "asking for another's marks", sample.KindOf(err), wire.Denied)
}

func TestACloseInTheSameCommitIsSeen(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	box := alice.newTarget(tism.Keep, forever)
	do(r, improvised(func(tx *tables.Tx) error {
		check.Sure(imported(marked(alice.note(box), 0)).Apply(tx))
		check.Sure(keeping.Enact{Account: "alice", Charter: box.Amend(sample.Close)}.Apply(tx))
		if _, err := imported(marked(alice.note(box), 0)).Apply(tx); sample.KindOf(err) != wire.Closed {
			t.Errorf("a closed target gave %v", err)
		}
		return nil
	}))
}

const (
	modest = 1 << 20
	letter = 30 << 10
)

// fillBy admits messages until one is refused as full, and returns the quota's use.
func (u *user) fillBy(admit func(sample.Message) wire.Kind) float64 {
	u.rig.t.Helper()
	for range 2 * modest / letter {
		if kind := admit(u.Write(letter, u.rig.now())); kind != "" {
			sample.Equal(u.rig.t, "the refusal", kind, wire.Full)
			break
		}
	}
	return float64(u.used()) / modest
}

func (r *rig) admit(command intake.Admit) wire.Kind {
	_, err := store.Do(r.Store, command)
	return sample.KindOf(err)
}

func TestStrangersLeaveRoomForContacts(t *testing.T) {
	r := newRig(t)
	near := func(what string, got, want float64) {
		t.Helper()
		if got < want-0.05 || got > want+0.02 {
			t.Errorf("%s fills %.2f of the quota, want %.2f", what, got, want)
		}
	}
	sealed := func(u *user, to *sample.Target) func(sample.Message) wire.Kind {
		return func(m sample.Message) wire.Kind { return r.offer(u.Post(to, m, r.now())) }
	}
	internet := func(u *user) func(sample.Message) wire.Kind {
		return func(m sample.Message) wire.Kind { return r.admit(mail(m, u)) }
	}
	alice, bob, carol := r.join("alice", modest), r.join("bob", modest), r.join("carol", modest)
	near("sealed mail from strangers", alice.fillBy(sealed(alice, alice.Inbox)), 0.5)
	near("internet mail after that", alice.fillBy(internet(alice)), 0.9)
	near("mail from contacts after that", alice.fillBy(sealed(alice, alice.newTarget(tism.Keep, forever))), 1)

	near("internet mail", bob.fillBy(internet(bob)), 0.9)
	near("sealed mail from strangers after that", bob.fillBy(sealed(bob, bob.Inbox)), 0.9)

	near("an import to the public inbox", carol.fillBy(func(m sample.Message) wire.Kind {
		return r.admit(imported(marked(carol.Post(carol.Inbox, m, r.now()), 0)))
	}), 1)
	do(r, users.SetQuota{Name: "carol", Quota: 2 * modest})
	sample.Equal(t, "a stranger's post after an import", r.offer(carol.note(carol.Inbox)), "")
}

func TestWhatIsRestoredLeavesRoomForStrangers(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", modest)
	for alice.used() < modest*6/10 {
		do(r, copies.Merge{Account: "alice", Items: []target.Item{alice.Post(alice.Inbox, alice.Write(letter, r.now()), r.now())}})
	}
	sample.Equal(t, "a stranger's post", r.offer(alice.note(alice.Inbox)), "")
}

func TestANearlyFullMailboxHoldsUpNobodyElse(t *testing.T) {
	r := newRig(t)
	alice, bob, carol := r.join("alice", roomy), r.join("bob", letter), r.join("carol", letter)
	write := func() sample.Message { return alice.Write(2*letter, r.now()) }
	refused(r, wire.Full, mail(write(), bob))
	refused(r, wire.Full, mail(write(), bob, carol))
	sample.Equal(t, "bob has some room", bob.room() > 0, true)

	do(r, mail(write(), bob, alice))
	sample.Equal(t, "bob's room after an overshoot", bob.room(), 0)
	refused(r, wire.Full, mail(write(), bob, alice))
	sample.Equal(t, "alice's messages", len(r.listed(alice.Inbox)), 1)

	r.take(bob.Inbox.Removal(r.now(), check.Sure(reading.Fetch(r.Store, bob.Inbox.ID, r.listed(bob.Inbox))).Items...))
	do(r, mail(alice.Write(sample.Small, r.now()), bob))
}

func TestInternetMailStopsAtTheHeadroom(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	r.reopen(func(c *store.Config) { c.Headroom = 1 << 62 })
	refused(r, wire.DiskFull, mail(alice.Write(sample.Small, r.now()), alice))
	refused(r, wire.DiskFull, intake.Lease{TISM: alice.Write(sample.Large, r.now()).TISM})
}

func TestTheOperatorsUploadsPassToTheirRecipients(t *testing.T) {
	r := newRig(t)
	alice, bob := r.join("alice", roomy), r.join("bob", roomy)
	before := alice.used()
	upload := func() sample.Message {
		m := alice.Write(sample.Large, r.now())
		do(r, intake.Lease{TISM: m.TISM})
		r.receive(m)
		return m
	}
	taken, abandoned, forgotten := upload(), upload(), upload()
	sample.Equal(t, "what the accounts are charged", check.Sure(reports.Overview(r.Store)).Used, 2*before)
	do(r, mail(taken, alice, bob))
	sample.Equal(t, "alice pays for the body", alice.used()-before > sample.Large, true)
	kept := func(m sample.Message) bool { _, err := os.Stat(r.bodyFile(m)); return err == nil }

	do(r, intake.Abandon{TISMs: []tism.ID{abandoned.ID(), taken.ID()}})
	sample.Equal(t, "bodies", [3]bool{kept(taken), kept(abandoned), kept(forgotten)}, [3]bool{true, false, true})
	r.pass(tables.OperatorLease)
	sample.Equal(t, "bodies later", [2]bool{kept(taken), kept(forgotten)}, [2]bool{true, false})
	sample.Equal(t, "what the operator is charged", inspect(r, func(tx *tables.Tx) int64 { return tx.Used(tables.OperatorPayer) }), 0)
}

func TestMarksFollowAModel(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(3, 1))
	alice := r.join("alice", roomy)
	model := map[byte]target.Item{}
	for range 150 {
		mark := byte(1 + random.IntN(8))
		held, inUse := model[mark]
		if inUse && random.IntN(2) == 0 {
			r.take(alice.Inbox.Removal(r.now(), held))
			delete(model, mark)
			continue
		}
		command := imported(marked(alice.note(alice.Inbox), mark))
		command.Internet = random.IntN(2) == 0
		if sample.Equal(t, "new", do(r, command).New[0], !inUse); !inUse {
			model[mark] = command.Items[0].Item
		}
	}
}
