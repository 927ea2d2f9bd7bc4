package tables

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// A spare is the entry of a post that its one home has signed for. Should that home
// be put back from a backup, the post can be offered again. A spare holds nothing:
// it lasts while the posting does, and while the sender's own copy keeps the TISM.

// maxRepeats bounds how often a home can have one post offered again.
const maxRepeats = 3

// deliverOnce settles a posting that its only home has taken.
func (tx *Tx) deliverOnce(p *Posting, a Attempt) {
	entry, message := p.Entry, p.Holds
	if entry != nil && entry.Retracts != nil {
		victim, _ := Postings.Get(tx.Tx, entry.Victims()[0][:])
		tx.DropSpare(&victim)
	}
	// A target with a copy here is mended by reconciliation.
	spare := entry != nil && entry.Pointer != nil && a.Receipt != nil && p.Mailing == nil && !p.Verified && p.Repeats < maxRepeats
	if p.Outcome.Receipt = a.Receipt; spare {
		p.Spare = message
	}
	if tx.Settle(p, wire.Delivered, nil, a.Uncopied); spare && TISMs.Has(tx.Tx, message[:]) {
		Spares.Put(tx.Tx, p.spareKey(), *entry)
	}
}

func (p *Posting) spareKey() kv.Key { return kv.Join(p.Spare[:], p.Outcome.Entry[:]) }

// DropSpare deletes a posting's, if it has one.
func (tx *Tx) DropSpare(p *Posting) { Spares.Delete(tx.Tx, p.spareKey()) }

// dropSpares follows the deletion of a TISM.
func (tx *Tx) dropSpares(id tism.ID) {
	for _, key := range Spares.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		Spares.Delete(tx.Tx, key)
	}
}

// awaitsTarget reports whether a refusal says only that a restored home has yet
// to be given back the target for which it had signed.
func (p *Posting) awaitsTarget(refusal error) bool {
	return p.Repeats > 0 && errors.Is(refusal, wire.NotFound)
}
