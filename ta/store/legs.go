package store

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

// legs returns where a posting is in the queue: once for each home that has yet
// to sign.
func (p *posting) legs() []quorum.Leg {
	switch {
	case p.Entry == nil:
		return nil
	case p.Tally == nil:
		return []quorum.Leg{{Home: p.Home, Next: p.Next, Tried: p.Tried}}
	}
	return p.Tally.Open()
}

func (p *posting) leg(home keys.Domain) quorum.Leg {
	legs := p.legs()
	if i := slices.IndexFunc(legs, func(l quorum.Leg) bool { return l.Home == home }); i >= 0 {
		return legs[i]
	}
	return quorum.Leg{}
}

func (p *posting) queueKey(l quorum.Leg) kv.Key {
	return kv.Join(Destination{l.Home, p.Internet}.key(), l.Next.Bytes(), p.Outcome.Entry[:])
}

func (tx *tx) leaveQueue(p *posting) {
	for _, l := range p.legs() {
		queue.Delete(tx.Tx, p.queueKey(l))
	}
}

// joinQueue tells the sender only when the kind of reason is new, so that a long
// outage does not fill the history.
func (tx *tx) joinQueue(p *posting, reason *wire.Error) {
	for _, l := range p.legs() {
		queue.Put(tx.Tx, p.queueKey(l), p.Outcome.Entry)
		tx.changes.Destinations = append(tx.changes.Destinations, Destination{l.Home, p.Internet})
	}
	if p.Seq == 0 && !p.Internet {
		bound.Put(tx.Tx, p.boundKey(), kv.Mark{})
	}
	old := p.Outcome.Reason
	news := p.Seq == 0 || reason != nil && (old == nil || old.Kind != reason.Kind && p.Tally == nil)
	p.Outcome.Status, p.Outcome.Reason = wire.Queued, reason
	tx.save(p, news)
}

// route finds the homes for a new posting, whose target here is t, or nil.
func (tx *tx) route(p *posting, post wire.Post, t *Target) {
	// A home that the device names is tried, in case it has a newer policy, unless
	// the target is known to have left it.
	hints := append([]keys.Domain{post.Home}, post.Mirrors...)
	alone := len(hints) == 1
	switch {
	case t != nil:
		alone = alone && !t.Shared && slices.Equal(t.Charter.Policy.Homes(), hints)
		if hints = except(hints, t.Lineage.Former...); t.Kept() {
			hints = nil // Those who keep a target are told of each policy.
		}
	case !alone || post.Home != tx.domain:
		if l := tx.noteLead(leadKey(p.Entry.Target, p.Account), hints); l.Charter != nil {
			alone, hints = false, except(hints, l.Former...)
		}
	}
	switch {
	case !alone:
		tx.fanOut(p, post, t, hints)
	case post.Home == tx.domain:
		tx.conclude(p, Attempt{Verdict: tx.deliver(post.Item)})
	default:
		tx.requeue(p, p.Home, tx.now, nil)
	}
}

// fanOut queues a new posting for all homes, and admits it at once if this is one.
func (tx *tx) fanOut(p *posting, post wire.Post, t *Target, hints []keys.Domain) {
	p.Tally = quorum.New(hints, post.Item.Entry.Pointer == nil, tx.now)
	tx.brief(p)
	if t == nil || p.Tally.Leg(tx.domain) == nil {
		tx.joinQueue(p, nil)
		return
	}
	tx.count(p, Attempt{Home: tx.domain, Verdict: tx.deliver(post.Item)})
}

// count is conclude for a post whose homes are more than the one that it named.
func (tx *tx) count(p *posting, a Attempt) {
	tx.leaveQueue(p)
	if p.Entry != nil && a.Latest != nil {
		tx.heedLead(leadKey(p.Entry.Target, p.Account), a.Home, a.Latest)
	}
	tx.brief(p)
	age := tx.now.Sub(p.Since)
	p.Tally.Record(quorum.Answer{Home: cmp.Or(a.Home, p.Home), Refusal: a.Refusal, Charter: a.Latest}, tx.now, tx.now.Add(p.destination().pause(age)))
	if a.Refusal == nil {
		p.Outcome.Receipt, p.Uncopied = cmp.Or(a.Receipt, p.Outcome.Receipt), cmp.Or(a.Uncopied, p.Uncopied)
	}
	switch status, reason := p.Tally.Verdict(tx.now); {
	case status == wire.Delivered:
		tx.settle(p, status, nil, p.Uncopied)
	case p.Entry == nil:
		tx.save(p, false)
	case status == wire.Failed:
		tx.settle(p, status, reason, tx.partial(p))
	case a.Refusal == nil:
		tx.joinQueue(p, p.Outcome.Reason)
	case age >= GiveUp:
		tx.settle(p, wire.Failed, gaveUp(a.Refusal), tx.partial(p))
	default:
		tx.joinQueue(p, wire.AsError(a.Refusal))
	}
}

// partial returns the charter under which a failed post's body stays in custody:
// a home that signed for it lists it all the same, and readers will ask.
func (tx *tx) partial(p *posting) *target.Charter {
	if policy := p.Tally.Policy; policy != nil && policy.Phase == target.Destroyed {
		return nil
	}
	return p.Uncopied
}

// copyFor returns the copy here of a queued post's target, if the post was
// checked against it.
func (tx *tx) copyFor(p *posting) *Target {
	if !p.Verified || p.Entry == nil {
		return nil
	}
	t, _ := tx.shared(p.Entry.Target)
	return t
}

// listHere adds a post that has just been delivered to the copy here of its
// target, so that it need not come back over the link.
func (tx *tx) listHere(p *posting) {
	if t := tx.copyFor(p); t != nil && !entries.Has(tx.Tx, p.Outcome.Entry[:]) && tx.keepsList(t, replication.Received) {
		_ = tx.merge(t, tx.item(*p.Entry), fromReplica) // What finds no room comes by reconciliation.
	}
	if p.Entry != nil && p.Entry.Retracts != nil {
		// Only the poster has the secret that it shows.
		tx.releaseVictim(p.Entry.Target, p.Entry.Victims()[0])
	}
}
