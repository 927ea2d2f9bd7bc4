package outbound

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/journal"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Due is the work that a domain's queue has.
type Due struct {
	// Items are due now, and fit one request.
	Items []target.Item
	// Next is when the first of the others is due, or zero if there are none.
	Next tism.Time
	// Withdrawn are mailing lists' copies that are due, and no longer to be sent.
	Withdrawn []target.EntryID
}

// DueFor looks at the queue for a domain's agent, passing over the entries that
// skip names.
func DueFor(s *store.Store, domain keys.Domain, skip func(target.EntryID) bool) (Due, error) {
	return store.Read(s, func(tx *tables.Tx) (Due, error) {
		var due Due
		var budget wire.Budget
		for key, id := range tables.Queue.Scan(tx.Tx, kv.Range{Prefix: tables.Destination{Domain: domain}.Key()}) {
			if skip(id) {
				continue
			}
			to, next := tables.QueuePlace(key)
			if to.Due(next, tx.Now) {
				p := tx.Queued(id)
				item, ok := tx.ReadableItem(*p.Entry)
				if !ok {
					due.Next = next // It waits to be mended, and keeps no other back.
					continue
				}
				if budget.Take(item.Weight()) {
					if withdrawn(tx, p) {
						due.Withdrawn = append(due.Withdrawn, id)
					} else {
						due.Items = append(due.Items, item)
					}
					continue
				}
			}
			due.Next = next
			break
		}
		return due, nil
	})
}

// DueMail is the first message that a domain's queue of internet mail has due.
type DueMail struct {
	Due
	// From is the account that queued it.
	From keys.Name
	// Former is as in [wire.Consignment].
	Former []keys.Address
	// Mailing is set for a mailing list's copy. That comes alone, since it has an
	// SMTP transaction to itself, whose result must not wait for others'.
	Mailing *wire.Mailing
}

// MailRecipients is how many recipients of one message every server must take
// (RFC 5321 section 4.5.3.1.8). A message's posts lie close together in the
// queue, so that is also how many are looked at.
const MailRecipients = 100

// DueMailFor is [DueFor] for internet mail. It sets Next only if nothing is due.
func DueMailFor(s *store.Store, domain keys.Domain, skip func(target.EntryID) bool) (DueMail, error) {
	return store.Read(s, func(tx *tables.Tx) (DueMail, error) {
		var due DueMail
		looked := 0
		for key, id := range tables.Queue.Scan(tx.Tx, kv.Range{Prefix: tables.Destination{Domain: domain, Internet: true}.Key()}) {
			if skip(id) {
				continue
			}
			if to, next := tables.QueuePlace(key); !to.Due(next, tx.Now) || looked == MailRecipients {
				if looked == 0 {
					due.Next = next
				}
				break
			}
			looked++
			if p := tx.Queued(id); looked == 1 {
				item, ok := tx.ReadableItem(*p.Entry)
				if !ok {
					looked, due.Next = 0, tx.Now // It waits to be mended, and keeps no other back.
					continue
				}
				due.From, due.Items, due.Next = p.Account, []target.Item{item}, 0
				due.Former = tx.FormerAddresses(p.Account)
				if due.Mailing = p.Mailing; p.Mailing != nil {
					if withdrawn(tx, p) {
						due.Withdrawn = []target.EntryID{id}
					}
					break
				}
			} else if first := due.Items[0]; p.Mailing == nil && p.Account == due.From && first.TISM != nil && p.Holds == first.Entry.Pointer.TISM {
				due.Items = append(due.Items, target.Item{Entry: *p.Entry, TISM: first.TISM})
			}
		}
		return due, nil
	})
}

func withdrawn(tx *tables.Tx, p tables.Posting) bool {
	return p.Mailing != nil && tx.ListBook().Withdrawn(*p.Mailing)
}

// IsQueued reports whether a post still waits to be delivered.
func IsQueued(s *store.Store, id target.EntryID) (bool, error) {
	return store.Read(s, func(tx *tables.Tx) (bool, error) {
		p, _ := tables.Postings.Get(tx.Tx, id[:])
		return p.Entry != nil, nil
	})
}

// Arrived is as in [wire.Arrived]. Someone else's post counts as not delivered.
func Arrived(s *store.Store, device tables.Device, ids []target.EntryID) ([]wire.Outcome, error) {
	return store.Read(s, func(tx *tables.Tx) (outcomes []wire.Outcome, _ error) {
		for _, id := range ids {
			p, _ := tables.Postings.Get(tx.Tx, id[:])
			if p.Outcome.Status != wire.Delivered || p.Account != device.Account || device.SendOnly && p.Device != device.Key {
				break
			}
			outcomes = append(outcomes, wire.Outcome{Entry: id, Status: wire.Delivered, Time: p.Outcome.Time})
		}
		return outcomes, nil
	})
}

// Conclude records tries at delivery. Its result is what they have come to, less the
// tries at an agent that left a post waiting for the same kind of reason as before.
type Conclude struct {
	Attempts []tables.Attempt
	// Internet says that they are the gateway's, which settles internet mail and
	// nothing else. Nobody else settles that.
	Internet bool
}

// Apply implements [store.Command].
func (c Conclude) Apply(tx *tables.Tx) (news []journal.Event, _ error) {
	var learnt *target.Charter
	for _, attempt := range c.Attempts {
		if attempt.Latest != nil && attempt.Latest != learnt {
			learnt = attempt.Latest
			_, _ = keeping.Learn{Charter: learnt}.Apply(tx) // There may well be no copy here.
		}
		// A receipt overrules a cancellation that came too late.
		p, ok := tables.Postings.Get(tx.Tx, attempt.Entry[:])
		if ok && p.Internet == c.Internet && (p.Entry != nil || attempt.Refusal == nil && p.Outcome.Status == wire.Failed) {
			event, old := journal.Event{From: p.Sender(), To: cmp.Or(attempt.Home, p.Home), Internet: p.Internet}, p.Outcome.Reason
			if p.Entry != nil {
				event.Entry = p.Entry.Header
			}
			tx.Conclude(&p, attempt)
			event, reached := event.Reaching(p.Outcome)
			if reached && (event.Step != journal.Deferred || p.Internet || old == nil || old.Kind != event.Reason.Kind && p.Tally == nil) {
				news = append(news, event)
			}
		}
	}
	return news, nil
}

// Cancel fails a post that an account has in the queue. Its result is the
// post's outcome, which may be that it was too late.
type Cancel struct {
	Device tables.Device
	Entry  target.EntryID
}

// Apply implements [store.Command].
func (c Cancel) Apply(tx *tables.Tx) (wire.Outcome, error) {
	p, ok := tables.Postings.Get(tx.Tx, c.Entry[:])
	if !ok || p.Account != c.Device.Account || c.Device.SendOnly && p.Device != c.Device.Key {
		return wire.Outcome{}, wire.NotFound.Errorf("%s has no such post", tx.Domain)
	}
	if p.Elsewhere() {
		return wire.Outcome{}, wire.Exists.Errorf("too late: the post is in the queue of the server that you have moved from")
	}
	// From a list here it reaches the other replicas, whatever the queue does.
	if p.Entry != nil && tables.Entries.Has(tx.Tx, c.Entry[:]) {
		return wire.Outcome{}, wire.Exists.Errorf("too late: the target's list at %s has the post already; take it back with `ums retract`", tx.Domain)
	}
	if p.Entry != nil {
		tx.Settle(&p, wire.Failed, wire.Cancelled.Errorf("cancelled"), nil)
	}
	return p.Outcome, nil
}

// Hasten makes some of the posts that wait for a later try due now. Its result
// is how many; repeat it until that is zero.
type Hasten struct {
	To tables.Destination
	// Began is when the repeating began. Posts become due as of then, and
	// those that have been tried since are left alone.
	Began tism.Time
}

// Apply implements [store.Command].
func (c Hasten) Apply(tx *tables.Tx) (int, error) {
	const step = 1000
	var later []tables.Posting
	after := kv.Join(c.To.Key(), c.Began.Bytes(), []byte{0xff})
	for _, id := range tables.Queue.Scan(tx.Tx, kv.Range{Prefix: c.To.Key(), After: after}) {
		if p := tx.Queued(id); p.Leg(c.To.Domain).Tried < c.Began {
			if later = append(later, p); len(later) == step {
				break
			}
		}
	}
	for _, p := range later {
		tx.Requeue(&p, c.To.Domain, c.Began, p.Outcome.Reason)
	}
	return len(later), nil
}

// LineUp makes some of the posts that were due before a time due at that time, as
// [Hasten] does with later ones. A queue is then in the order of its entries, which is
// that of each sender. Its result is how many; repeat it until that is zero.
type LineUp Hasten

// Apply implements [store.Command].
func (c LineUp) Apply(tx *tables.Tx) (int, error) {
	const step = 1000
	var earlier []tables.Posting
	for key, id := range tables.Queue.Scan(tx.Tx, kv.Range{Prefix: c.To.Key(), Limit: step}) {
		if _, next := tables.QueuePlace(key); next >= c.Began {
			break
		}
		earlier = append(earlier, tx.Queued(id))
	}
	for _, p := range earlier {
		tx.Requeue(&p, c.To.Domain, c.Began, p.Outcome.Reason)
	}
	return len(earlier), nil
}

// Queue returns a page of the queue, after a place in it.
func Queue(s *store.Store, after []byte) ([]wire.Waiting, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.Waiting, error) {
		var found []wire.Waiting
		for key, id := range tables.Queue.Scan(tx.Tx, kv.Range{After: after, Limit: tables.PageRows}) {
			p := tx.Queued(id)
			to, next := tables.QueuePlace(key)
			waiting := wire.Waiting{Place: key, Entry: id, TISM: p.Holds, From: p.Account, To: to.Domain, Since: p.Since, Next: next, Reason: p.Outcome.Reason, Internet: p.Internet}
			if p.Entry.Pointer != nil {
				waiting.Size = p.Entry.Pointer.Size
			}
			found = append(found, waiting)
		}
		return found, nil
	})
}

// Destinations returns the queues that have posts.
func Destinations(s *store.Store) ([]tables.Destination, error) {
	return store.Read(s, func(tx *tables.Tx) ([]tables.Destination, error) { return slices.Collect(tx.Destinations()), nil })
}
