package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// BoundKey is its key in [Bound].
func (p *Posting) BoundKey() kv.Key { return EntryKey(p.Entry.Target, p.Outcome.Entry) }

// rerouteSoon has the posts that are queued for a target follow its charter.
func (tx *Tx) rerouteSoon(id target.ID) {
	if Bound.Any(tx.Tx, id[:]) {
		tx.Schedule(tx.Now, reroute, EntryKey(id, target.EntryID{}))
	}
}

// reroute does that for some posts after a key of bound, and comes back for the rest.
func (tx *Tx) reroute(after kv.Key) {
	const step = 200
	id := target.ID(after)
	some := Bound.Keys(tx.Tx, kv.Range{Prefix: id[:], After: after, Limit: step})
	for _, key := range some {
		p := tx.Queued(target.EntryID(key[len(id):]))
		if c, _ := tx.charterFor(&p); c != nil && p.misses(c) {
			tx.redirect(&p)
		}
	}
	if len(some) == step {
		tx.Schedule(tx.Now, reroute, some[step-1])
	}
}

// misses reports whether a charter would change the way of a queued post.
func (p *Posting) misses(c *target.Charter) bool {
	if p.Tally == nil {
		return !slices.Equal(c.Policy.Homes(), []keys.Domain{p.Home})
	}
	return p.Tally.Policy == nil || c.Policy.Supersedes(p.Tally.Policy)
}

// redirect fails no post: that takes another try, which may yet bring a receipt.
func (tx *Tx) redirect(p *Posting) {
	tx.leaveQueue(p)
	tx.brief(p)
	if status, _ := p.Tally.Verdict(tx.Now); status == wire.Delivered {
		tx.Settle(p, status, nil, p.Uncopied)
	} else {
		tx.joinQueue(p, p.Outcome.Reason)
	}
}

// brief gives a posting, which is out of the queue, a tally that knows what this
// agent does.
func (tx *Tx) brief(p *Posting) {
	if p.Tally == nil {
		p.Tally = quorum.New([]keys.Domain{p.Home}, p.Entry != nil && p.Entry.Pointer == nil, tx.Now)
	}
	if p.Entry != nil {
		c, copied := tx.charterFor(p)
		p.Tally.Hearsay = !copied
		p.Tally.Learn(c, tx.Now)
	}
}

// charterFor returns the charter of a queued post's target, if one is known, and
// whether it is that of a copy here.
func (tx *Tx) charterFor(p *Posting) (c *target.Charter, copied bool) {
	l, _ := Leads.Get(tx.Tx, LeadKey(p.Entry.Target, p.Account))
	if t, err := tx.Shared(p.Entry.Target); err == nil && (t.Kept() || l.Charter == nil || !l.Charter.Policy.Supersedes(&t.Charter.Policy)) {
		return &t.Charter, true
	}
	return l.Charter, false
}
