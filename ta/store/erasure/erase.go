package erasure

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Remove begins [wire.RemoveUser]. From this commit on the account has no device, card or
// address, and takes nothing in. [Erase] does the rest.
type Remove wire.RemovalOrder

// Apply implements [store.Command].
func (c Remove) Apply(tx *tables.Tx) (out users.Shutout, _ error) {
	key, a := kv.Word(c.Name), tx.Account(c.Name)
	if a.Name == "" || a.Created != c.Created {
		return out, tables.NoUser(c.Name)
	}
	if a.Removal == nil {
		if err := settled(tx, a); err != nil {
			return out, err
		}
		out = users.ShutOut(tx, a)
		a = tables.Account{Name: a.Name, Created: a.Created, Disabled: tx.Now, Removal: &tables.Removal{Since: tx.Now, Addresses: tx.AddressBook().Addresses(a.Name)}}
		for _, device := range tx.DevicesOf(a.Name) {
			tx.DropDevice(device)
		}
		tx.AddressBook().Strike(a.Name, a.Created)
		tx.Notes().CloseAll(a.Name)
		tx.DropPlan(a.Name)
		tables.Cards.Delete(tx.Tx, key)
		tables.Vaults.Delete(tx.Tx, key)
		tables.Itineraries.Delete(tx.Tx, key)
		tables.Newcomers.Delete(tx.Tx, key)
	}
	a.Removal.DropQueued, tx.Erased = a.Removal.DropQueued || c.DropQueued, true
	tables.Accounts.Put(tx.Tx, key, a)
	return out, nil
}

// settled refuses an account of which two agents each have a part.
func settled(tx *tables.Tx, a tables.Account) error {
	n, arriving := tables.Newcomers.Get(tx.Tx, kv.Word(a.Name))
	if d, _ := tables.Departures.Get(tx.Tx, kv.Word(a.Name)); arriving && n.Stage != tables.Trailing || a.Moved != "" && !d.Relinquished {
		return wire.Unavailable.Errorf("%s is in the middle of a move between servers; try again once that is over", a.Name)
	}
	return nil
}

// Removing returns the accounts that are being removed.
func Removing(s *store.Store) ([]keys.Name, error) {
	return store.Read(s, func(tx *tables.Tx) (names []keys.Name, _ error) {
		for _, a := range tables.Accounts.Scan(tx.Tx, tables.Everything) {
			if a.Removal != nil {
				names = append(names, a.Name)
			}
		}
		return names, nil
	})
}

// Erase takes one bounded step in the removal of an account, if that has begun. The store
// passes its check after each.
type Erase struct{ Name keys.Name }

// Erased is what a step has come to.
type Erased struct {
	wire.Remains
	// Undelivered has posts that were in the queue when the removal began, and have failed.
	Undelivered []wire.Waiting
}

// eraser is one step under way.
type eraser struct {
	tx *tables.Tx
	*tables.Removal
	Erased
	name keys.Name
}

// erasures are the stages of a removal. Each reports whether it has more to do.
var erasures = []func(*eraser) (more bool){
	(*eraser).eraseHook, (*eraser).eraseList, (*eraser).eraseNotes, (*eraser).eraseOrders, (*eraser).eraseFollow, (*eraser).eraseTickets,
	(*eraser).eraseLeases, (*eraser).eraseLeaseEnds, (*eraser).eraseClaims, (*eraser).awaitQueue, (*eraser).erasePostings, (*eraser).eraseLeads,
}

// eraseStep is how many rows one step looks at.
const eraseStep = 500

// Apply implements [store.Command].
func (c Erase) Apply(tx *tables.Tx) (Erased, error) {
	a := tx.Account(c.Name)
	e := &eraser{tx: tx, Removal: a.Removal, name: c.Name}
	switch {
	case a.Removal == nil:
		e.Done = true
	case e.Stage == len(erasures):
		for _, p := range []tables.Payer{tables.Payer(c.Name), tables.PublicPayer(c.Name), tables.InternetPayer(c.Name)} {
			tables.Usage.Delete(tx.Tx, kv.Word(p))
		}
		tx.CacheBook().Forget(fair.Client(c.Name))
		tx.Records().Forget(c.Name)
		tables.Accounts.Delete(tx.Tx, kv.Word(c.Name))
		e.Done, tx.Erased = true, true
	default:
		if !erasures[e.Stage](e) {
			e.Stage, e.After = e.Stage+1, nil
		}
		if e.Queued == 0 {
			tables.Accounts.Put(tx.Tx, kv.Word(c.Name), a)
		}
	}
	return e.Erased, nil
}

// sift visits the next rows of a table that is not in the order of accounts.
func sift[V any](e *eraser, table kv.Table[V], visit func(kv.Key, V)) (more bool) {
	some := table.Keys(e.tx.Tx, kv.Range{After: e.After, Limit: eraseStep})
	for _, e.After = range some {
		if value, ok := table.Get(e.tx.Tx, e.After); ok {
			visit(e.After, value)
		}
	}
	return len(some) == eraseStep
}

func (e *eraser) eraseHook() bool {
	left := e.tx.Hooks().Of(e.name)
	if len(left) > 0 {
		e.tx.Hooks().Remove(e.name, left[0].ID)
	}
	return len(left) > 1
}

func (e *eraser) eraseList() bool {
	left := e.tx.ListBook().Page(e.name, "")
	if len(left) > 0 {
		e.tx.Fail(e.tx.ListBook().Remove(left[0].Address))
	}
	return len(left) > 1
}

func (e *eraser) eraseNotes() bool { return e.tx.Notes().Erase(e.name, eraseStep) == eraseStep }

func (e *eraser) eraseOrders() bool {
	e.tx.Records().ReleaseAll(recordbook.Account(e.name))
	return false
}

// eraseFollow ends one follow, or deletes part of one target.
func (e *eraser) eraseFollow() bool {
	next := tables.Follows.Values(e.tx.Tx, kv.Range{Prefix: kv.Word(e.name), Limit: 1})
	if len(next) == 0 {
		return false
	}
	f := next[0]
	switch t, _ := tables.Targets.Get(e.tx.Tx, f.Target[:]); {
	case f.Grant != nil:
		e.tx.Unfollow(e.name, f)
	case outlivesOwner(e.tx, &t):
		e.tx.Reassign(&t, func() {
			t.Owner, t.Sponsor, t.Disowned, t.Lineage.Owner, t.Lineage.Claim = "", e.tx.Domain, true, "", target.Claim{}
		})
		e.tx.Unfollow(e.name, f)
	case !e.tx.DeleteSome(&t):
		e.tx.Raze(f.Target)
	}
	return true
}

// outlivesOwner reports whether a target is a closed link that others read. Its successor
// may be another's by a transfer, which only the members can tell.
func outlivesOwner(tx *tables.Tx, t *tables.Target) bool {
	id := t.Charter.ID()
	return t.Charter.Alive(tx.Now) == nil && t.Charter.Policy.Final != keys.Hash{} && t.Charter.Policy.Listing == target.ReadersList &&
		(tables.Followers.Count(tx.Tx, kv.Range{Prefix: id[:], Limit: 2}) > 1 || tables.Correspondents.Any(tx.Tx, id[:]))
}

func (e *eraser) eraseTickets() bool {
	return sift(e, tables.Tickets, func(hash kv.Key, t tables.Ticket) {
		if t.Account == e.name {
			e.tx.Unschedule(t.Expires, tables.EndTicket, hash)
			e.tx.DropTicket(keys.Hash(hash))
		}
	})
}

func (e *eraser) eraseLeases() bool {
	return sift(e, tables.Leases, func(key kv.Key, _ tism.Time) {
		if id, p := tables.SplitHoldKey(key); p.Account() == e.name {
			e.tx.EndLease(id, p)
		}
	})
}

// eraseLeaseEnds takes out the deadlines that leases leave behind, none of which is far off.
func (e *eraser) eraseLeaseEnds() bool {
	more := sift(e, tables.Deadlines, func(key kv.Key, _ kv.Mark) {
		if tables.Chore(key[tables.TimeSize]) == tables.EndLease {
			if _, p := tables.SplitHoldKey(key[tables.TimeSize+1:]); p.Account() == e.name {
				tables.Deadlines.Delete(e.tx.Tx, key)
			}
		}
	})
	return more && tism.Time(binary.BigEndian.Uint64(e.After)) <= e.tx.Now.Add(tables.DeviceLease)
}

func (e *eraser) eraseClaims() bool {
	e.After = e.tx.Records().EraseClaims(e.name, e.After, eraseStep)
	return e.After != nil
}

func (e *eraser) awaitQueue() bool {
	if !e.DropQueued {
		e.Queued = queuedBy(e.tx, e.name)
	}
	return e.Queued > 0
}

func (e *eraser) erasePostings() bool {
	return sift(e, tables.Postings, func(id kv.Key, p tables.Posting) {
		if p.Account != e.name {
			return
		}
		if p.Entry != nil {
			e.tx.Settle(&p, wire.Failed, wire.Cancelled.Errorf("its sender's account was removed"), nil)
		}
		if p.Outcome.Status == wire.Failed && p.Outcome.Time >= e.Since {
			e.Undelivered = append(e.Undelivered, wire.Waiting{TISM: p.Message, To: p.Home, Reason: p.Outcome.Reason})
		}
		e.tx.Charge(p.Payer(), -p.Weight())
		tables.Events.Delete(e.tx.Tx, tables.AccountTopic(e.name).Key(p.Seq))
		if p.Holds == (tism.ID{}) {
			e.tx.ForgetAt(&p, 0)
			tables.Postings.Delete(e.tx.Tx, id)
			return
		}
		// Its readers have no other copy of the body, which the operator now keeps.
		e.tx.Hold(p.Holds, e.tx.TISM(p.Holds), tables.OperatorPayer, tables.WithBody)
		e.tx.Release(p.Holds, p.Payer(), tables.WithBody)
		p.Account, p.Device, p.Outcome.Memo, p.Seq = "", keys.Public{}, nil, 0
		e.tx.Charge(p.Payer(), p.Weight())
		e.tx.Save(&p, true)
	})
}

func (e *eraser) eraseLeads() bool {
	return sift(e, tables.Leads, func(key kv.Key, l tables.Lead) {
		if tables.LeadAccount(key) == e.name {
			e.tx.Unschedule(l.Until, tables.EndLead, key)
			e.tx.Charge(tables.Payer(e.name), -l.Weight())
			tables.Leads.Delete(e.tx.Tx, key)
		}
	})
}

// queuedBy counts the posts that a sender has in the queue.
func queuedBy(tx *tables.Tx, sender keys.Name) (total int) {
	for _, count := range tables.Backlogs.Scan(tx.Tx, kv.Range{Prefix: kv.Word(sender)}) {
		total += count
	}
	return total
}
