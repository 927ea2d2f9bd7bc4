package tables

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Legs returns where a posting is in the queue: once for each home that has yet
// to sign.
func (p *Posting) Legs() []quorum.Leg {
	switch {
	case p.Entry == nil:
		return nil
	case p.Tally == nil:
		return []quorum.Leg{{Home: p.Home, Next: p.Next, Tried: p.Tried}}
	}
	return p.Tally.Open()
}

// Leg returns the one to a home, or the zero one.
func (p *Posting) Leg(home keys.Domain) quorum.Leg {
	legs := p.Legs()
	if i := slices.IndexFunc(legs, func(l quorum.Leg) bool { return l.Home == home }); i >= 0 {
		return legs[i]
	}
	return quorum.Leg{}
}

// QueueKey is the key of one leg in [Queue].
func (p *Posting) QueueKey(l quorum.Leg) kv.Key {
	return kv.Join(Destination{l.Home, p.Internet}.Key(), l.Next.Bytes(), p.Outcome.Entry[:])
}

func (tx *Tx) leaveQueue(p *Posting) {
	for _, l := range p.Legs() {
		Queue.Delete(tx.Tx, p.QueueKey(l))
	}
}

// joinQueue tells the sender only when the kind of reason is new, so that a long
// outage does not fill the history.
func (tx *Tx) joinQueue(p *Posting, reason *wire.Error) {
	for _, l := range p.Legs() {
		Queue.Put(tx.Tx, p.QueueKey(l), p.Outcome.Entry)
		tx.Changes.Destinations = append(tx.Changes.Destinations, Destination{l.Home, p.Internet})
	}
	if p.Seq == 0 && !p.Internet {
		Bound.Put(tx.Tx, p.BoundKey(), kv.Mark{})
	}
	old := p.Outcome.Reason
	news := p.Seq == 0 || reason != nil && (old == nil || old.Kind != reason.Kind && p.Tally == nil)
	p.Outcome.Status, p.Outcome.Reason = wire.Queued, reason
	tx.Save(p, news)
}

// Route finds the homes for a new posting, whose target here is t, or nil.
func (tx *Tx) Route(p *Posting, post wire.Post, t *Target) {
	// A home that the device names is tried, in case it has a newer policy, unless
	// the target is known to have left it.
	hints := append([]keys.Domain{post.Home}, post.Mirrors...)
	alone := len(hints) == 1
	switch {
	case t != nil:
		alone = alone && !t.Shared && slices.Equal(t.Charter.Policy.Homes(), hints)
		if hints = Except(hints, t.Lineage.Former...); t.Kept() {
			hints = nil // Those who keep a target are told of each policy.
		}
	case !alone || post.Home != tx.Domain:
		if l := tx.noteLead(LeadKey(p.Entry.Target, p.Account), hints); l.Charter != nil {
			alone, hints = false, Except(hints, l.Former...)
		}
	}
	switch {
	case !alone:
		tx.fanOut(p, post, t, hints)
	case post.Home == tx.Domain:
		tx.Conclude(p, Attempt{Verdict: tx.Deliver(post.Item)})
	default:
		tx.Requeue(p, p.Home, tx.Now, nil)
	}
}

// fanOut queues a new posting for all homes, and admits it at once if this is one.
func (tx *Tx) fanOut(p *Posting, post wire.Post, t *Target, hints []keys.Domain) {
	p.Tally = quorum.New(hints, post.Item.Entry.Pointer == nil, tx.Now)
	tx.brief(p)
	if t == nil || p.Tally.Leg(tx.Domain) == nil {
		tx.joinQueue(p, nil)
		return
	}
	tx.count(p, Attempt{Home: tx.Domain, Verdict: tx.Deliver(post.Item)})
}

// count is [Tx.Conclude] for a post whose homes are more than the one that it named.
func (tx *Tx) count(p *Posting, a Attempt) {
	tx.leaveQueue(p)
	if p.Entry != nil && a.Latest != nil {
		tx.heedLead(LeadKey(p.Entry.Target, p.Account), a.Home, a.Latest)
	}
	tx.brief(p)
	age := tx.Now.Sub(p.Since)
	p.Tally.Record(quorum.Answer{Home: cmp.Or(a.Home, p.Home), Refusal: a.Refusal, Charter: a.Latest}, tx.Now, tx.Now.Add(p.destination().pause(age)))
	if a.Refusal == nil {
		p.Outcome.Receipt, p.Uncopied = cmp.Or(a.Receipt, p.Outcome.Receipt), cmp.Or(a.Uncopied, p.Uncopied)
	}
	switch status, reason := p.Tally.Verdict(tx.Now); {
	case status == wire.Delivered:
		tx.Settle(p, status, nil, p.Uncopied)
	case p.Entry == nil:
		tx.Save(p, false)
	case status == wire.Failed:
		tx.Settle(p, status, reason, tx.partial(p))
	case a.Refusal == nil:
		tx.joinQueue(p, p.Outcome.Reason)
	case age >= GiveUp:
		tx.Settle(p, wire.Failed, gaveUp(a.Refusal), tx.partial(p))
	default:
		tx.joinQueue(p, wire.AsError(a.Refusal))
	}
}

// partial returns the charter under which a failed post's body stays in custody:
// a home that signed for it lists it all the same, and readers will ask.
func (tx *Tx) partial(p *Posting) *target.Charter {
	if policy := p.Tally.Policy; policy != nil && policy.Phase == target.Destroyed {
		return nil
	}
	return p.Uncopied
}

// CopyFor returns the copy here of a queued post's target, if the post was
// checked against it.
func (tx *Tx) CopyFor(p *Posting) *Target {
	if !p.Verified || p.Entry == nil {
		return nil
	}
	t, _ := tx.Shared(p.Entry.Target)
	return t
}

// listHere adds a post that has just been delivered to the copy here of its
// target, so that it need not come back over the link.
func (tx *Tx) listHere(p *Posting) {
	if t := tx.CopyFor(p); t != nil && !Entries.Has(tx.Tx, p.Outcome.Entry[:]) && tx.KeepsList(t, replication.Received) {
		_ = tx.Merge(t, tx.Item(*p.Entry), FromReplica) // What finds no room comes by reconciliation.
	}
	if p.Entry != nil && p.Entry.Retracts != nil {
		// Only the poster has the secret that it shows.
		tx.ReleaseVictim(p.Entry.Target, p.Entry.Victims()[0])
	}
}
