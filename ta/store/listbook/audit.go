package listbook

import (
	"bytes"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Auditor is told what the lists should add up to.
type Auditor struct {
	Fault func(format string, args ...any)
	// List is told of each, with what it and its subscribers cost.
	List func(l wire.List, weight int64)
	Held func(owner keys.Name, item target.Item)
}

// Audit reports each way in which the tables disagree, with each other or with
// the targets.
func (b Book) Audit(a Auditor) {
	var rows [4]int
	for key, l := range lists.Scan(b.Tx, kv.Range{}) {
		if l.Address.Check() != nil || !bytes.Equal(key, keyOf(l.Address)) {
			a.Fault("the mailing list %q has a wrong address", l.Address)
		}
		a.List(l, weight(l))
		b.auditLinks(l, a)
		b.auditSubscribers(l, a)
		waiting := held.Values(b.Tx, within(l.Address))
		for _, h := range waiting {
			a.Held(l.Owner, h.Item)
		}
		if len(waiting) != l.Held {
			a.Fault("%s holds %d messages and counts %d", l.Address, len(waiting), l.Held)
		}
		for i, count := range []int{len(l.Links), l.Subscribers, l.Held, tasks.Count(b.Tx, within(l.Address))} {
			rows[i] += count
		}
	}
	var all kv.Range
	if rows != [4]int{links.Count(b.Tx, all), subscribers.Count(b.Tx, all), held.Count(b.Tx, all), tasks.Count(b.Tx, all)} {
		a.Fault("there are keys, subscribers, held messages or tasks of no mailing list")
	}
}

func (b Book) auditLinks(l wire.List, a Auditor) {
	for _, id := range l.Links {
		known, _ := links.Get(b.Tx, id[:])
		if _, owner := b.Store.Target(id); known.List != l.Address || owner != l.Owner {
			a.Fault("target %s is not the link of %s that it is said to be", id, l.Address)
		}
	}
}

func (b Book) auditSubscribers(l wire.List, a Auditor) {
	states, count := []wire.SubscriberState{wire.Unconfirmed, wire.Unapproved, wire.Subscribed, wire.Suspended}, 0
	for key, s := range subscribers.Scan(b.Tx, within(l.Address)) {
		if count++; !bytes.Equal(key, subscriberKey(l, s)) || !slices.Contains(states, s.State) {
			a.Fault("a subscriber of %s has a wrong address or state", l.Address)
		}
	}
	if count != l.Subscribers {
		a.Fault("%s has %d subscribers and counts %d", l.Address, count, l.Subscribers)
	}
}
