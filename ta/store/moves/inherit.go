package moves

import (
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// TakeOver puts a verified target in a newcomer's account. Its result says whether it
// has: a mirror's copy stays as it is until the account has departed.
type TakeOver struct {
	tables.Newcomer
	wire.Consigned
	Departed bool
}

// Apply implements [store.Command].
func (c TakeOver) Apply(tx *tables.Tx) (bool, error) {
	if _, err := newcomer(tx, c.Newcomer); err != nil {
		return false, err
	}
	id, name := c.Charter.ID(), c.Name()
	own := func(t *tables.Target) {
		t.Owner, t.Sponsor, t.Left, t.Shed, t.Shared, t.Awaited, t.Disowned = name, "", false, tables.NotShed, true, true, false
		t.Lineage, t.Untold = wire.Lineage{Former: t.Lineage.Former, Copied: t.Lineage.Copied}, nil
		if c.Inbox {
			t.Role = tables.InboxRole
		} else if c.StateLog {
			t.Role = tables.StateRole
		}
		tx.AddFollow(name, tables.Follow{Target: id})
	}
	t, absent := tx.Target(id)
	switch {
	case absent != nil:
		t = &tables.Target{Charter: c.Charter}
		own(t)
		tx.Place(t)
		tx.AddTarget(t)
	case t.Owner == name:
	case t.Owner != "":
		return false, wire.Unavailable.Errorf("one of the account's targets belongs to another account at %s", tx.Domain)
	case t.Kept() && !c.Departed:
		return false, nil
	default:
		tx.Reassign(t, func() { own(t) })
	}
	if tx.Amend(t, &c.Charter); c.Departed && t.Awaited {
		t.Lineage.Owner, t.Lineage.Claim, t.Awaited = c.Lineage.Owner, c.Lineage.Claim, false
		t.Lineage.Copied = max(t.Lineage.Copied, min(c.Lineage.Copied, tx.Now.Add(target.MaxAhead)))
		t.AddFormer(append([]keys.Domain{c.Notice.From.Address.Domain()}, c.Lineage.Former...))
		tx.Place(t)
		tx.Publish(t)
	}
	return true, nil
}

// Inherit is [copies.Merge] for verified items from the list of a target's old owner's agent.
type Inherit struct {
	Target target.ID
	Items  []target.Item
}

// Apply implements [store.Command].
func (c Inherit) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Target)
	for i := 0; i < len(c.Items) && err == nil; i++ {
		err = tx.Merge(t, c.Items[i], tables.FromLastAgent)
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

// Apply implements [store.Command].
func (c TakeHoldings) Apply(tx *tables.Tx) (needed []Bodiless, _ error) {
	for _, h := range c.Holdings {
		e, _ := tables.Entries.Get(tx.Tx, h.Entry[:])
		if len(e.Entry.Box) == 0 || e.Entry.Target != c.Target {
			continue
		}
		if key := tables.MarkKey(c.Target, h.Mark); h.Mark != (keys.Hash{}) && e.Mark == (keys.Hash{}) && !tables.Marks.Has(tx.Tx, key) {
			e.Mark = h.Mark
			tables.Marks.Put(tx.Tx, key, h.Entry)
			tables.Entries.Put(tx.Tx, h.Entry[:], e)
		}
		if _, needs := bodiless(tx, h.Entry); h.Body && needs {
			needed = append(needed, Bodiless{h.Entry, e.Entry.Pointer.TISM})
		}
	}
	return needed, nil
}

func bodiless(tx *tables.Tx, id target.EntryID) (tables.Entry, bool) {
	e, _ := tables.Entries.Get(tx.Tx, id[:])
	return e, len(e.Entry.Box) > 0 && e.Entry.Pointer.Size > tism.MaxSmall && e.Extent != tables.WithBody
}

// LeaseHeld is [copies.LeaseLacking] under any strategy.
type LeaseHeld Bodiless

// Apply implements [store.Command].
func (c LeaseHeld) Apply(tx *tables.Tx) (bool, error) {
	if e, needs := bodiless(tx, c.Entry); needs {
		return tx.Lease(tx.TISM(c.TISM), e.Payer, tables.PeerLease, tables.Yours)
	}
	return true, nil
}

// Hold is [copies.Attach] under any strategy.
type Hold Bodiless

// Apply implements [store.Command].
func (c Hold) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if e, needs := bodiless(tx, c.Entry); needs {
		return wire.Nothing{}, tx.Attach(c.Entry, e)
	}
	return wire.Nothing{}, nil
}

// TakeRecords gives a newcomer the verified orders that its old agent had. Any but an
// immutable record names that as its keeper, and so lies idle until a device puts it again.
type TakeRecords struct {
	tables.Newcomer
	Orders []wire.KeptRecord
}

// Apply implements [store.Command].
func (c TakeRecords) Apply(tx *tables.Tx) (wire.Nothing, error) {
	_, err := newcomer(tx, c.Newcomer)
	book := tx.Records()
	book.Ledger = overdraft{book.Ledger}
	for i := 0; i < len(c.Orders) && err == nil; i++ {
		kept := recordbook.Kept{KeptRecord: c.Orders[i], Owner: recordbook.Account(c.Name()), Due: tism.MaxTime}
		if kept.Record.Slot.Form == record.Immutable {
			kept.Due = tx.Now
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
const keepQueued = tables.GiveUp + 24*time.Hour

// TakeOutcomes gives a newcomer's devices a page of the outcomes at its old agent, which
// goes on working its queue. A device that submits one of those posts again is told that
// outcome. A trailing newcomer is forgotten once none is queued any more.
type TakeOutcomes struct {
	tables.Newcomer
	Page wire.Outcomes
}

// Apply implements [store.Command].
func (c TakeOutcomes) Apply(tx *tables.Tx) (wire.Nothing, error) {
	n, err := newcomer(tx, c.Newcomer)
	if err != nil {
		return wire.Nothing{}, err
	}
	if n.Since == (wire.Cursor{}) {
		n.Since = tx.Head()
	}
	for _, post := range c.Page.Posts {
		takeOutcome(tx, n.Name(), post)
	}
	if n.Outcomes = max(n.Outcomes, c.Page.Next); n.Stage == tables.Trailing && len(c.Page.Posts) == 0 && !trails(tx, n.Name()) {
		tables.Newcomers.Delete(tx.Tx, kv.Word(n.Name()))
	} else if n != c.Newcomer {
		tables.Newcomers.Put(tx.Tx, kv.Word(n.Name()), n)
	}
	return wire.Nothing{}, nil
}

func takeOutcome(tx *tables.Tx, name keys.Name, post wire.PostedBy) {
	o := post.Outcome
	p, known := tables.Postings.Get(tx.Tx, o.Entry[:])
	switch {
	case !known:
		p = tables.Posting{Account: name, Device: post.Device, Since: tx.Now}
	case p.Account != name || p.Entry != nil:
		return
	default:
		// After a move back, this agent's own word stands. It is told again, after Since.
		if tx.Charge(p.Payer(), -p.Weight()); p.Outcome.Status.Settled() && (p.Outcome.Status == wire.Delivered || o.Status != wire.Delivered) {
			o = p.Outcome
		}
	}
	if p.Outcome = o; !o.Status.Settled() {
		tx.ForgetAt(&p, tx.Now.Add(keepQueued))
	} else if p.Holds == (tism.ID{}) {
		tx.LetGo(&p)
	}
	tx.Charge(p.Payer(), p.Weight())
	p.Seq = tx.TellAccount(name, tables.Event{Outcome: o.Entry}, p.Seq)
	tx.Save(&p, false)
}

func trails(tx *tables.Tx, name keys.Name) bool {
	own := tables.AccountTopic(name)
	for _, event := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: own[:], Backward: true}) {
		if p, _ := tables.Postings.Get(tx.Tx, event.Outcome[:]); p.Elsewhere() {
			return true
		}
	}
	return false
}
