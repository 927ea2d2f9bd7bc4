package store

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// next is the first event of a topic that a device has yet to see.
type next struct {
	topic topic
	seq   uint64
	event event
	// last is set if the device is to see no more of the topic.
	last bool
}

// Feed returns the events after a device's cursor, as many as fit one reply.
// It costs one seek for each of the account's targets, and one for each event.
func (s *Store) Feed(device Device, request wire.SyncRequest) (wire.Feed, error) {
	return read(s, func(tx *tx) (wire.Feed, error) {
		feed := wire.Feed{Cursor: tx.head(), Now: tx.now, Moves: tx.account(device.Account).Moves}
		if slices.ContainsFunc(append(request.Witnesses, request.Cursor), func(c wire.Cursor) bool { return !tx.knows(c) }) {
			feed.Diverged = true
			return feed, nil
		}
		var waiting []next // the latest first
		for _, t := range tx.topics(device) {
			if !slices.Contains(request.Except, target.ID(t)) {
				waiting = tx.enqueue(waiting, t, request.Cursor.Seq)
			} else if excepted, _ := targets.Get(tx.Tx, t[:]); excepted.Seq > request.Cursor.Seq {
				waiting = insertNext(waiting, next{t, excepted.Seq, event{Charter: target.ID(t)}, true})
			}
		}
		var budget wire.Budget
		for len(waiting) > 0 {
			first := waiting[len(waiting)-1]
			e, weight := tx.expand(first.event, device)
			if !budget.Take(weight) {
				feed.Cursor, feed.More = tx.cursorAt(first.seq-1), true
				break
			}
			if e != (wire.Event{}) {
				feed.Events = append(feed.Events, e)
			}
			if waiting = waiting[:len(waiting)-1]; !first.last {
				waiting = tx.enqueue(waiting, first.topic, first.seq)
			}
		}
		if !feed.More && !device.SendOnly {
			feed.Losses = tx.lossesOf(device.Account)
		}
		return feed, nil
	})
}

// topics returns all that a device may sync.
func (tx *tx) topics(device Device) []topic {
	topics := []topic{accountTopic(device.Account)}
	if device.SendOnly {
		return topics
	}
	for _, f := range follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(device.Account)}) {
		if f.Grant != nil {
			if _, ok := tx.reading(f); !ok {
				continue
			}
		}
		topics = append(topics, topic(f.Target))
	}
	return topics
}

// enqueue adds a topic's first event after a sequence number, if it has one.
func (tx *tx) enqueue(waiting []next, t topic, after uint64) []next {
	for key, e := range events.Scan(tx.Tx, kv.Range{Prefix: t[:], After: t.key(after)}) {
		return insertNext(waiting, next{topic: t, seq: seqOf(key), event: e})
	}
	return waiting
}

func insertNext(waiting []next, n next) []next {
	at, _ := slices.BinarySearchFunc(waiting, n, func(a, b next) int { return cmp.Compare(b.seq, a.seq) })
	return slices.Insert(waiting, at, n)
}

// expand returns what an event points at, if the device is to see it.
func (tx *tx) expand(e event, device Device) (wire.Event, int64) {
	switch {
	case e.Entry != target.EntryID{}:
		// One that is damaged keeps no other back. See [tx.heal].
		if item, ok := tx.readable(e.Entry); ok {
			return wire.Event{Item: &item}, item.Weight()
		}
	case e.Charter != target.ID{}:
		t, _ := targets.Get(tx.Tx, e.Charter[:])
		return wire.Event{Charter: &t.Charter}, 3 * targetWeight
	case e.Outcome != target.EntryID{}:
		if p, _ := postings.Get(tx.Tx, e.Outcome[:]); !device.SendOnly || p.Device == device.Key {
			return wire.Event{Outcome: &p.Outcome}, p.weight()
		}
	case !device.SendOnly:
		return wire.Event{Followed: &e.Followed}, followWeight
	}
	return wire.Event{}, 0
}
