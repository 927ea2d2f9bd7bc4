package store

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// A spare is the entry of a post that its one home has signed for. Should that home
// be put back from a backup, the post can be offered again. A spare holds nothing:
// it lasts while the posting does, and while the sender's own copy keeps the TISM.

// maxRepeats bounds how often a home can have one post offered again.
const maxRepeats = 3

// deliverOnce settles a posting that its only home has taken.
func (tx *tx) deliverOnce(p *posting, a Attempt) {
	entry, message := p.Entry, p.Holds
	if entry != nil && entry.Retracts != nil {
		victim, _ := postings.Get(tx.Tx, entry.Victims()[0][:])
		tx.dropSpare(&victim)
	}
	// A target with a copy here is mended by reconciliation.
	spare := entry != nil && entry.Pointer != nil && a.Receipt != nil && p.Mailing == nil && !p.Verified && p.Repeats < maxRepeats
	if p.Outcome.Receipt = a.Receipt; spare {
		p.Spare = message
	}
	if tx.settle(p, wire.Delivered, nil, a.Uncopied); spare && tisms.Has(tx.Tx, message[:]) {
		spares.Put(tx.Tx, p.spareKey(), *entry)
	}
}

func (p *posting) spareKey() kv.Key { return kv.Join(p.Spare[:], p.Outcome.Entry[:]) }

func (tx *tx) dropSpare(p *posting) { spares.Delete(tx.Tx, p.spareKey()) }

// dropSpares follows the deletion of a TISM.
func (tx *tx) dropSpares(id tism.ID) {
	for _, key := range spares.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		spares.Delete(tx.Tx, key)
	}
}

// awaitsTarget reports whether a refusal says only that a restored home has yet
// to be given back the target for which it had signed.
func (p *posting) awaitsTarget(refusal error) bool {
	return p.Repeats > 0 && errors.Is(refusal, wire.NotFound)
}

// Repeat queues again some of the posts for which a home has signed in a time that it
// has lost. Its result is the After with which to go on, or nil at the end.
type Repeat struct {
	Home  keys.Domain
	Lost  wire.LostTime
	After kv.Key
}

//nolint:unparam // The results are those of every [Command].
func (c Repeat) apply(tx *tx) (kv.Key, error) {
	const step = 500
	some := spares.Keys(tx.Tx, kv.Range{After: c.After, Limit: step})
	for _, key := range some {
		p, _ := postings.Get(tx.Tx, key[len(tism.ID{}):])
		if r := p.Outcome.Receipt; r != nil && r.Home == c.Home && c.Lost.From <= r.Time && r.Time < c.Lost.To {
			entry, _ := spares.Get(tx.Tx, key)
			tx.repeat(&p, entry)
		}
	}
	if len(some) < step {
		return nil, nil
	}
	return some[step-1], nil
}

func (tx *tx) repeat(p *posting, entry target.Entry) {
	t := tx.tism(p.Spare)
	if tx.needBody(p.Spare, t) != nil {
		return
	}
	tx.dropSpare(p)
	tx.dropCustody(p)
	tx.forgetAt(p, 0)
	if p.Holds == (tism.ID{}) {
		p.Holds = p.Spare
		tx.hold(p.Holds, t, p.payer(), withBody)
	}
	p.Entry, p.Since, p.Repeats, p.Outcome.Receipt = &entry, tx.now, p.Repeats+1, nil
	tx.charge(p.payer(), entry.Weight())
	tx.countBacklog(p, 1)
	bound.Put(tx.Tx, p.boundKey(), kv.Mark{})
	tx.requeue(p, p.Home, tx.now, nil)
}
