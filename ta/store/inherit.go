package store

import (
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// TakeOver puts a verified target in a newcomer's account. Its result says whether it
// has: a mirror's copy stays as it is until the account has departed.
type TakeOver struct {
	Newcomer
	wire.Consigned
	Departed bool
}

func (c TakeOver) apply(tx *tx) (bool, error) {
	if _, err := tx.newcomer(c.Newcomer); err != nil {
		return false, err
	}
	id, name := c.Charter.ID(), c.Name()
	own := func(t *Target) {
		t.Owner, t.Sponsor, t.Left, t.Shed, t.Shared, t.Awaited, t.Disowned = name, "", false, notShed, true, true, false
		t.Lineage, t.Untold = wire.Lineage{Former: t.Lineage.Former, Copied: t.Lineage.Copied}, nil
		if c.Inbox {
			t.Role = inboxRole
		} else if c.StateLog {
			t.Role = stateRole
		}
		tx.addFollow(name, follow{Target: id})
	}
	t, absent := tx.target(id)
	switch {
	case absent != nil:
		t = &Target{Charter: c.Charter}
		own(t)
		tx.place(t)
		tx.add(t)
	case t.Owner == name:
	case t.Owner != "":
		return false, wire.Unavailable.Errorf("one of the account's targets belongs to another account at %s", tx.domain)
	case t.Kept() && !c.Departed:
		return false, nil
	default:
		tx.reassign(t, func() { own(t) })
	}
	if tx.amend(t, &c.Charter); c.Departed && t.Awaited {
		t.Lineage.Owner, t.Lineage.Claim, t.Awaited = c.Lineage.Owner, c.Lineage.Claim, false
		t.Lineage.Copied = max(t.Lineage.Copied, min(c.Lineage.Copied, tx.now.Add(target.MaxAhead)))
		t.addFormer(append([]keys.Domain{c.Notice.From.Address.Domain()}, c.Lineage.Former...))
		tx.place(t)
		tx.publish(t)
	}
	return true, nil
}

// Inherit is [Merge] for verified items from the list of a target's old owner's agent.
type Inherit struct {
	Target target.ID
	Items  []target.Item
}

//nolint:unparam // The results are those of every [Command].
func (c Inherit) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Target)
	for i := 0; i < len(c.Items) && err == nil; i++ {
		err = tx.merge(t, c.Items[i], fromLastAgent)
	}
	return wire.Nothing{}, err
}

// Bodiless is an entry whose large body the old agent has, and that does not hold it here.
type Bodiless struct {
	Entry target.EntryID
	TISM  tism.ID
}

// TakeHoldings gives the entries of a target their marks, and returns those that need
// their bodies. Fetch each under a [LeaseHeld], and then [Hold] it.
type TakeHoldings struct {
	Target   target.ID
	Holdings []wire.Holding
}

//nolint:unparam // The results are those of every [Command].
func (c TakeHoldings) apply(tx *tx) (needed []Bodiless, _ error) {
	for _, h := range c.Holdings {
		e, _ := entries.Get(tx.Tx, h.Entry[:])
		if len(e.Entry.Box) == 0 || e.Entry.Target != c.Target {
			continue
		}
		if key := markKey(c.Target, h.Mark); h.Mark != (keys.Hash{}) && e.Mark == (keys.Hash{}) && !marks.Has(tx.Tx, key) {
			e.Mark = h.Mark
			marks.Put(tx.Tx, key, h.Entry)
			entries.Put(tx.Tx, h.Entry[:], e)
		}
		if _, needs := tx.bodiless(h.Entry); h.Body && needs {
			needed = append(needed, Bodiless{h.Entry, e.Entry.Pointer.TISM})
		}
	}
	return needed, nil
}

func (tx *tx) bodiless(id target.EntryID) (entry, bool) {
	e, _ := entries.Get(tx.Tx, id[:])
	return e, len(e.Entry.Box) > 0 && e.Entry.Pointer.Size > tism.MaxSmall && e.Extent != withBody
}

// LeaseHeld is [LeaseLacking] under any strategy.
type LeaseHeld Bodiless

func (c LeaseHeld) apply(tx *tx) (bool, error) {
	if e, needs := tx.bodiless(c.Entry); needs {
		return tx.lease(tx.tism(c.TISM), e.Payer, peerLease, yours)
	}
	return true, nil
}

// Hold is [Attach] under any strategy.
type Hold Bodiless

//nolint:unparam // The results are those of every [Command].
func (c Hold) apply(tx *tx) (wire.Nothing, error) {
	if e, needs := tx.bodiless(c.Entry); needs {
		return wire.Nothing{}, tx.attach(c.Entry, e)
	}
	return wire.Nothing{}, nil
}

// TakeRecords gives a newcomer the verified orders that its old agent had. Any but an
// immutable record names that as its keeper, and so lies idle until a device puts it again.
type TakeRecords struct {
	Newcomer
	Orders []wire.KeptRecord
}

//nolint:unparam // The results are those of every [Command].
func (c TakeRecords) apply(tx *tx) (wire.Nothing, error) {
	_, err := tx.newcomer(c.Newcomer)
	book := tx.records()
	book.Ledger = overdraft{book.Ledger}
	for i := 0; i < len(c.Orders) && err == nil; i++ {
		kept := recordbook.Kept{KeptRecord: c.Orders[i], Owner: recordbook.Account(c.Name()), Due: tism.MaxTime}
		if kept.Record.Slot.Form == record.Immutable {
			kept.Due = tx.now
		}
		// It refuses only what no honest agent has, and that must not keep the mail from its owner.
		_ = book.Keep(kept)
	}
	return wire.Nothing{}, err
}

// overdraft takes what the departure has found to fit, whatever room there is by now.
type overdraft struct{ recordbook.Ledger }

func (overdraft) Afford(keys.Name, int64) error { return nil }

// keepQueued is how long a post is said to be in an old agent's queue, with no word from
// that. The device that made it then submits it afresh.
const keepQueued = GiveUp + 24*time.Hour

// TakeOutcomes gives a newcomer's devices a page of the outcomes at its old agent, which
// goes on working its queue. A device that submits one of those posts again is told that
// outcome. A trailing newcomer is forgotten once none is queued any more.
type TakeOutcomes struct {
	Newcomer
	Page wire.Outcomes
}

//nolint:unparam // The results are those of every [Command].
func (c TakeOutcomes) apply(tx *tx) (wire.Nothing, error) {
	n, err := tx.newcomer(c.Newcomer)
	if err != nil {
		return wire.Nothing{}, err
	}
	if n.Since == (wire.Cursor{}) {
		n.Since = tx.head()
	}
	for _, post := range c.Page.Posts {
		tx.takeOutcome(n.Name(), post)
	}
	if n.Outcomes = max(n.Outcomes, c.Page.Next); n.Stage == Trailing && len(c.Page.Posts) == 0 && !tx.trails(n.Name()) {
		newcomers.Delete(tx.Tx, kv.Word(n.Name()))
	} else if n != c.Newcomer {
		newcomers.Put(tx.Tx, kv.Word(n.Name()), n)
	}
	return wire.Nothing{}, nil
}

func (tx *tx) takeOutcome(name keys.Name, post wire.PostedBy) {
	o := post.Outcome
	p, known := postings.Get(tx.Tx, o.Entry[:])
	switch {
	case !known:
		p = posting{Account: name, Device: post.Device, Since: tx.now}
	case p.Account != name || p.Entry != nil:
		return
	default:
		// After a move back, this agent's own word stands. It is told again, after Since.
		if tx.charge(p.payer(), -p.weight()); p.Outcome.Status.Settled() && (p.Outcome.Status == wire.Delivered || o.Status != wire.Delivered) {
			o = p.Outcome
		}
	}
	if p.Outcome = o; !o.Status.Settled() {
		tx.forgetAt(&p, tx.now.Add(keepQueued))
	} else if p.Holds == (tism.ID{}) {
		tx.letGo(&p)
	}
	tx.charge(p.payer(), p.weight())
	p.Seq = tx.tellAccount(name, event{Outcome: o.Entry}, p.Seq)
	tx.save(&p, false)
}

// elsewhere reports whether a post is in the queue of an agent that its account has left.
func (p *posting) elsewhere() bool { return p.Entry == nil && p.Outcome.Status == wire.Queued }

func (tx *tx) trails(name keys.Name) bool {
	own := accountTopic(name)
	for _, event := range events.Scan(tx.Tx, kv.Range{Prefix: own[:], Backward: true}) {
		if p, _ := postings.Get(tx.Tx, event.Outcome[:]); p.elsewhere() {
			return true
		}
	}
	return false
}
