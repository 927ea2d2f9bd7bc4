package listbook

import (
	"encoding/binary"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// copiesAtOnce is how many subscribers one commit queues a post for.
	copiesAtOnce = 128
	// maxPassed bounds the tasks of one list that a search for work passes over.
	maxPassed = 256
	// patience is how long a post waits for its body to reach this agent, and as
	// long as the queue tries it.
	patience = 5 * 24 * time.Hour
)

func taskKey(l wire.List, t wire.Task) kv.Key {
	return keyOf(l.Address, binary.BigEndian.AppendUint64(nil, t.Number))
}

func (b Book) assign(l wire.List, t wire.Task) {
	t.Number, t.Time = 1, b.Now
	for _, last := range tasks.Scan(b.Tx, kv.Range{Prefix: keyOf(l.Address), Backward: true, Limit: 1}) {
		t.Number += last.Number
	}
	tasks.Put(b.Tx, taskKey(l, t), t)
	b.Store.Wake()
}

// posted reports whether a message is in any of a list's targets.
func (b Book) posted(l wire.List, message tism.ID) bool {
	return slices.ContainsFunc(l.Links, func(id target.ID) bool { return b.Store.Lists(id, message) })
}

// Arriving is told of a post that is about to enter a target. A message goes out
// once, however often it is posted.
func (b Book) Arriving(post target.Header) {
	known, linked := links.Get(b.Tx, post.Target[:])
	if !linked {
		return
	}
	l, err := b.running(known.List, "")
	if err == nil && l.Subscribers > 0 && post.Time >= l.Since && !b.posted(l, post.Pointer.TISM) {
		b.assign(l, wire.Task{Errand: wire.SendPost, Post: post.ID()})
	}
}

// Work does [wire.ListWork].
func (b Book) Work(after keys.Address) wire.Work {
	for _, l := range lists.Scan(b.Tx, kv.Range{After: keyOf(after)}) {
		for _, t := range tasks.Scan(b.Tx, kv.Range{Prefix: keyOf(l.Address), Limit: maxPassed}) {
			if w, ready := b.prepare(l, t); ready {
				return w
			}
		}
	}
	return wire.Work{}
}

// prepare gathers what a task takes, and reports whether it need wait no longer.
func (b Book) prepare(l wire.List, t wire.Task) (w wire.Work, ready bool) {
	w.List, w.Task = l, t
	switch t.Errand {
	case wire.SendPost:
		item, whole := b.Store.Post(t.Post)
		if item == nil || !whole || !slices.Contains(l.Links, item.Entry.Target) {
			return w, item == nil || whole || b.Now.Sub(t.Time) >= patience
		}
		w.Subscribers = b.some(l, t.Subscriber, copiesAtOnce, func(s wire.Subscriber) bool { return s.State == wire.Subscribed && s.Asked <= t.Time })
		w.Item, w.Keys, w.More = item, b.keys(item.Entry.Target), len(w.Subscribers) == copiesAtOnce
		return w, w.Keys != nil
	case wire.PostApproved:
		h, waits := held.Get(b.Tx, keyOf(l.Address, t.Mark[:]))
		if w.Keys, w.Head = b.keys(h.Item.Entry.Target), b.headKeys(l); waits && w.Keys != nil && !b.marked(l, t.Mark) {
			w.Item = &h.Item
		}
		return w, w.Head != nil
	}
	if s, known := b.subscriber(l, t.Subscriber); known {
		w.Subscribers = []wire.Subscriber{s}
	}
	return w, true
}

// Copy is one that is to be queued.
type Copy struct {
	Entry   target.Entry
	Mailing wire.Mailing
}

// Done does [wire.ListDone]. It calls queue with the copies that are still wanted.
func (b Book) Done(done wire.Done, queue func(keys.Name, []Copy) error) error {
	l, err := b.Find(done.List, "")
	if t, _ := tasks.Get(b.Tx, taskKey(l, done.Task)); err != nil || t != done.Task || t.Errand == "" {
		return err
	}
	var copies []Copy
	for _, c := range done.Copies {
		s, known := b.subscriber(l, c.To)
		if m := (wire.Mailing{List: l.Address, To: s, Post: done.Task.Post}); known && !b.Withdrawn(m) {
			copies = append(copies, Copy{c.Entry, m})
		}
	}
	if len(copies) > 0 {
		if err := queue(l.Owner, copies); err != nil {
			return err
		}
	}
	if t := done.Task; done.More && len(done.Copies) > 0 {
		t.Subscriber = done.Copies[len(done.Copies)-1].To
		tasks.Put(b.Tx, taskKey(l, t), t)
		return nil
	}
	tasks.Delete(b.Tx, taskKey(l, done.Task))
	b.settleApproved(&l, done.Task.Mark)
	b.keep(l)
	return nil
}

// addressee returns the subscriber for whom a copy was queued, if they are still there.
func (b Book) addressee(m wire.Mailing) (wire.List, wire.Subscriber, bool) {
	l, _ := b.Find(m.List, "")
	s, known := b.subscriber(l, wire.HandleOf(m.To.Address))
	return l, s, known && s.Asked == m.To.Asked
}

// Withdrawn reports whether a copy should no longer go: its post has been taken
// back, or its subscriber has gone.
func (b Book) Withdrawn(m wire.Mailing) bool {
	_, s, known := b.addressee(m)
	if !known || m.Post == (target.EntryID{}) {
		return !known
	}
	item, _ := b.Store.Post(m.Post)
	return item == nil || s.State != wire.Subscribed
}

// Resealed is told that a copy goes to its subscriber's ums inbox.
func (b Book) Resealed(m wire.Mailing) {
	if l, s, known := b.addressee(m); known && !s.Sealed {
		s.Sealed = true
		subscribers.Put(b.Tx, subscriberKey(l, s), s)
	}
}

// Settled is told that a copy has left the queue, and why if it failed.
func (b Book) Settled(m wire.Mailing, failure *wire.Error) {
	switch l, s, known := b.addressee(m); {
	case l.Ended:
		b.keep(l)
	case known && failure != nil && failure.Kind != wire.Cancelled && failure.Kind != wire.TooLarge:
		b.bounce(l, s, failure.Status)
	}
}
