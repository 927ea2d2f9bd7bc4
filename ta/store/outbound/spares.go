package outbound

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Repeat queues again some of the posts for which a home has signed in a time that it
// has lost. Its result is the After with which to go on, or nil at the end.
type Repeat struct {
	Home  keys.Domain
	Lost  wire.LostTime
	After kv.Key
}

// Apply implements [store.Command].
func (c Repeat) Apply(tx *tables.Tx) (kv.Key, error) {
	const step = 500
	some := tables.Spares.Keys(tx.Tx, kv.Range{After: c.After, Limit: step})
	for _, key := range some {
		p, _ := tables.Postings.Get(tx.Tx, key[len(tism.ID{}):])
		if r := p.Outcome.Receipt; r != nil && r.Home == c.Home && c.Lost.From <= r.Time && r.Time < c.Lost.To {
			entry, _ := tables.Spares.Get(tx.Tx, key)
			repeat(tx, &p, entry)
		}
	}
	if len(some) < step {
		return nil, nil
	}
	return some[step-1], nil
}

func repeat(tx *tables.Tx, p *tables.Posting, entry target.Entry) {
	t := tx.TISM(p.Spare)
	if tx.NeedBody(p.Spare, t) != nil {
		return
	}
	tx.DropSpare(p)
	tx.DropCustody(p)
	tx.ForgetAt(p, 0)
	if p.Holds == (tism.ID{}) {
		p.Holds = p.Spare
		tx.Hold(p.Holds, t, p.Payer(), tables.WithBody)
	}
	p.Entry, p.Since, p.Repeats, p.Outcome.Receipt = &entry, tx.Now, p.Repeats+1, nil
	tx.Charge(p.Payer(), entry.Weight())
	tx.CountBacklog(p, 1)
	tables.Bound.Put(tx.Tx, p.BoundKey(), kv.Mark{})
	tx.Requeue(p, p.Home, tx.Now, nil)
}
