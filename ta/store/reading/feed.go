package reading

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// next is the first event of a topic that a device has yet to see.
type next struct {
	topic tables.Topic
	seq   uint64
	event tables.Event
	// last is set if the device is to see no more of the topic.
	last bool
}

// Feed returns the events after a device's cursor, as many as fit one reply.
// It costs one seek for each of the account's targets, and one for each event.
func Feed(s *store.Store, device tables.Device, request wire.SyncRequest) (wire.Feed, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Feed, error) {
		feed := wire.Feed{Cursor: tx.Head(), Now: tx.Now, Moves: tx.Account(device.Account).Moves}
		if slices.ContainsFunc(append(request.Witnesses, request.Cursor), func(c wire.Cursor) bool { return !tx.Knows(c) }) {
			feed.Diverged = true
			return feed, nil
		}
		var waiting []next // the latest first
		for _, t := range topics(tx, device) {
			if !slices.Contains(request.Except, target.ID(t)) {
				waiting = enqueue(tx, waiting, t, request.Cursor.Seq)
			} else if excepted, _ := tables.Targets.Get(tx.Tx, t[:]); excepted.Seq > request.Cursor.Seq {
				waiting = insertNext(waiting, next{t, excepted.Seq, tables.Event{Charter: target.ID(t)}, true})
			}
		}
		var budget wire.Budget
		for len(waiting) > 0 {
			first := waiting[len(waiting)-1]
			e, weight := expand(tx, first.event, device)
			if !budget.Take(weight) {
				feed.Cursor, feed.More = tx.CursorAt(first.seq-1), true
				break
			}
			if e != (wire.Event{}) {
				feed.Events = append(feed.Events, e)
			}
			if waiting = waiting[:len(waiting)-1]; !first.last {
				waiting = enqueue(tx, waiting, first.topic, first.seq)
			}
		}
		if !feed.More && !device.SendOnly {
			feed.Losses = tx.LossesOf(device.Account)
		}
		return feed, nil
	})
}

// topics returns all that a device may sync.
func topics(tx *tables.Tx, device tables.Device) []tables.Topic {
	topics := []tables.Topic{tables.AccountTopic(device.Account)}
	if device.SendOnly {
		return topics
	}
	for _, f := range tables.Follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(device.Account)}) {
		if f.Grant != nil {
			if _, ok := tx.Reading(f); !ok {
				continue
			}
		}
		topics = append(topics, tables.Topic(f.Target))
	}
	return topics
}

// enqueue adds a topic's first event after a sequence number, if it has one.
func enqueue(tx *tables.Tx, waiting []next, t tables.Topic, after uint64) []next {
	for key, e := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: t[:], After: t.Key(after)}) {
		return insertNext(waiting, next{topic: t, seq: tables.SeqOf(key), event: e})
	}
	return waiting
}

func insertNext(waiting []next, n next) []next {
	at, _ := slices.BinarySearchFunc(waiting, n, func(a, b next) int { return cmp.Compare(b.seq, a.seq) })
	return slices.Insert(waiting, at, n)
}

// expand returns what an event points at, if the device is to see it.
func expand(tx *tables.Tx, e tables.Event, device tables.Device) (wire.Event, int64) {
	switch {
	case e.Entry != target.EntryID{}:
		// One that is damaged keeps no other back. Mending it tells the devices to compare lists.
		if item, ok := tx.Readable(e.Entry); ok {
			return wire.Event{Item: &item}, item.Weight()
		}
	case e.Charter != target.ID{}:
		t, _ := tables.Targets.Get(tx.Tx, e.Charter[:])
		return wire.Event{Charter: &t.Charter}, 3 * tables.TargetWeight
	case e.Outcome != target.EntryID{}:
		if p, _ := tables.Postings.Get(tx.Tx, e.Outcome[:]); !device.SendOnly || p.Device == device.Key {
			return wire.Event{Outcome: &p.Outcome}, p.Weight()
		}
	case !device.SendOnly:
		return wire.Event{Followed: &e.Followed}, tables.FollowWeight
	}
	return wire.Event{}, 0
}
