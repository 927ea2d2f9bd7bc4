package store

import (
	"bytes"
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// queuePlace reads a key of the queue.
func queuePlace(key kv.Key) (keys.Domain, tism.Time) {
	domain, rest, _ := bytes.Cut(key, []byte{0})
	return keys.Domain(domain), tism.Time(binary.BigEndian.Uint64(rest))
}

// Due is the work that a domain's queue has.
type Due struct {
	// Items are due now, and fit one request.
	Items []target.Item
	// Next is when the first of the others is due, or zero if there are none.
	Next tism.Time
}

// Due looks at a domain's queue, passing over the entries that skip names.
func (s *Store) Due(domain keys.Domain, skip func(target.EntryID) bool) (Due, error) {
	return read(s, func(tx *tx) (Due, error) {
		var due Due
		var budget wire.Budget
		for key, id := range queue.Scan(tx.Tx, kv.Range{Prefix: kv.Word(domain)}) {
			if skip(id) {
				continue
			}
			_, next := queuePlace(key)
			if next <= tx.now {
				if item := tx.item(*tx.queued(id).Entry); budget.Take(item.Weight()) {
					due.Items = append(due.Items, item)
					continue
				}
			}
			due.Next = next
			break
		}
		return due, nil
	})
}

// queued returns the posting behind a place in the queue.
func (tx *tx) queued(id target.EntryID) posting {
	p, _ := postings.Get(tx.Tx, id[:])
	if p.Entry == nil {
		tx.Fail(damage("queued post %s is missing", id))
		p.Entry = &target.Entry{}
	}
	return p
}

// IsQueued reports whether a post still waits to be delivered.
func (s *Store) IsQueued(id target.EntryID) (bool, error) {
	return read(s, func(tx *tx) (bool, error) {
		p, _ := postings.Get(tx.Tx, id[:])
		return p.Entry != nil, nil
	})
}

// Destinations returns the domains that have a queue.
func (s *Store) Destinations() ([]keys.Domain, error) {
	return read(s, func(tx *tx) ([]keys.Domain, error) { return tx.destinations(), nil })
}

func (tx *tx) destinations() []keys.Domain {
	var found []keys.Domain
	for r := (kv.Range{Limit: 1}); ; {
		first := queue.Keys(tx.Tx, r)
		if len(first) == 0 {
			return found
		}
		domain, _ := queuePlace(first[0])
		found, r.After = append(found, domain), kv.Join(kv.Word(domain), []byte{0xff})
	}
}

// Conclude records tries at delivery.
type Conclude struct{ Attempts []Attempt }

func (c Conclude) apply(tx *tx) (wire.Nothing, error) {
	for _, attempt := range c.Attempts {
		// A receipt overrules a cancellation that came too late.
		p, ok := postings.Get(tx.Tx, attempt.Entry[:])
		if ok && (p.Entry != nil || attempt.Refusal == nil && p.Outcome.Status == wire.Failed) {
			tx.conclude(&p, attempt)
		}
	}
	return wire.Nothing{}, nil
}

// Cancel fails a post that an account has in the queue. Its result is the
// post's outcome, which may be that it was too late.
type Cancel struct {
	Device Device
	Entry  target.EntryID
}

func (c Cancel) apply(tx *tx) (wire.Outcome, error) {
	p, ok := postings.Get(tx.Tx, c.Entry[:])
	if !ok || p.Account != c.Device.Account || c.Device.SendOnly && p.Device != c.Device.Key {
		return wire.Outcome{}, wire.NotFound.Errorf("%s has no such post", tx.domain)
	}
	if p.Entry != nil {
		tx.settle(&p, wire.Failed, wire.Cancelled.Errorf("cancelled"), nil)
	}
	return p.Outcome, nil
}

// Hasten makes some of the posts that wait for a later try due now. Its result
// is how many; repeat it until that is zero.
type Hasten struct {
	Domain keys.Domain
	// Began is when the repeating began. Posts become due as of then, and
	// those that have been tried since are left alone.
	Began tism.Time
}

//nolint:unparam // The results are those of every [Command].
func (c Hasten) apply(tx *tx) (int, error) {
	const step = 1000
	var later []posting
	after := kv.Join(kv.Word(c.Domain), c.Began.Bytes(), []byte{0xff})
	for _, id := range queue.Scan(tx.Tx, kv.Range{Prefix: kv.Word(c.Domain), After: after}) {
		if p := tx.queued(id); p.Tried < c.Began {
			if later = append(later, p); len(later) == step {
				break
			}
		}
	}
	for _, p := range later {
		tx.requeue(&p, c.Began, p.Outcome.Reason)
	}
	return len(later), nil
}

// Queue returns a page of the queue, after a place in it.
func (s *Store) Queue(after []byte) ([]wire.Waiting, error) {
	return read(s, func(tx *tx) ([]wire.Waiting, error) {
		var found []wire.Waiting
		for key, id := range queue.Scan(tx.Tx, kv.Range{After: after, Limit: page}) {
			p := tx.queued(id)
			waiting := wire.Waiting{Place: key, Entry: id, TISM: p.Holds, From: p.Account, To: p.Home, Since: p.Since, Next: p.Next, Reason: p.Outcome.Reason}
			if p.Entry.Pointer != nil {
				waiting.Size = p.Entry.Pointer.Size
			}
			found = append(found, waiting)
		}
		return found, nil
	})
}
