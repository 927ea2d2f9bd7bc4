package store

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// removal is how far the removal of an account has come. Its row is the last to go.
type removal struct {
	Since tism.Time `cbor:"1,keyasint"`
	// Stage is a place in [erasures], and After one in that stage's table.
	Stage int    `cbor:"2,keyasint,omitempty"`
	After kv.Key `cbor:"3,keyasint,omitempty"`
	// Addresses were the account's, and its queued mail may still go out under them.
	Addresses  []keys.Address `cbor:"4,keyasint,omitempty"`
	DropQueued bool           `cbor:"5,keyasint,omitempty"`
}

// Remove begins [wire.RemoveUser]. From this commit on the account has no device, card or
// address, and takes nothing in. [Erase] does the rest.
type Remove wire.RemovalOrder

func (c Remove) apply(tx *tx) (out Shutout, _ error) {
	key, a := kv.Word(c.Name), tx.account(c.Name)
	if a.Name == "" || a.Created != c.Created {
		return out, noUser(c.Name)
	}
	if a.Removal == nil {
		if err := tx.settled(a); err != nil {
			return out, err
		}
		out = tx.disable(a)
		a = account{Name: a.Name, Created: a.Created, Disabled: tx.now, Removal: &removal{Since: tx.now, Addresses: tx.book().Addresses(a.Name)}}
		for _, device := range tx.devicesOf(a.Name) {
			tx.dropDevice(device)
		}
		tx.book().Strike(a.Name, a.Created)
		tx.notes().CloseAll(a.Name)
		tx.dropPlan(a.Name)
		cards.Delete(tx.Tx, key)
		vaults.Delete(tx.Tx, key)
		itineraries.Delete(tx.Tx, key)
		newcomers.Delete(tx.Tx, key)
	}
	a.Removal.DropQueued, tx.erased = a.Removal.DropQueued || c.DropQueued, true
	accounts.Put(tx.Tx, key, a)
	return out, nil
}

// settled refuses an account of which two agents each have a part.
func (tx *tx) settled(a account) error {
	n, arriving := newcomers.Get(tx.Tx, kv.Word(a.Name))
	if d, _ := departures.Get(tx.Tx, kv.Word(a.Name)); arriving && n.Stage != Trailing || a.Moved != "" && !d.Relinquished {
		return wire.Unavailable.Errorf("%s is in the middle of a move between servers; try again once that is over", a.Name)
	}
	return nil
}

// Removing returns the accounts that are being removed.
func (s *Store) Removing() ([]keys.Name, error) {
	return read(s, func(tx *tx) (names []keys.Name, _ error) {
		for _, a := range accounts.Scan(tx.Tx, everything) {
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
	*tx
	*removal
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

func (c Erase) apply(tx *tx) (Erased, error) {
	a := tx.account(c.Name)
	e := &eraser{tx: tx, removal: a.Removal, name: c.Name}
	switch {
	case a.Removal == nil:
		e.Done = true
	case e.Stage == len(erasures):
		for _, p := range []payer{payer(c.Name), publicPayer(c.Name), internetPayer(c.Name)} {
			usage.Delete(tx.Tx, kv.Word(p))
		}
		tx.cacheBook().Forget(fair.Client(c.Name))
		tx.records().Forget(c.Name)
		accounts.Delete(tx.Tx, kv.Word(c.Name))
		e.Done, tx.erased = true, true
	default:
		if !erasures[e.Stage](e) {
			e.Stage, e.After = e.Stage+1, nil
		}
		if e.Queued == 0 {
			accounts.Put(tx.Tx, kv.Word(c.Name), a)
		}
	}
	return e.Erased, nil
}

// sift visits the next rows of a table that is not in the order of accounts.
func sift[V any](e *eraser, table kv.Table[V], visit func(kv.Key, V)) (more bool) {
	some := table.Keys(e.Tx, kv.Range{After: e.After, Limit: eraseStep})
	for _, e.After = range some {
		if value, ok := table.Get(e.Tx, e.After); ok {
			visit(e.After, value)
		}
	}
	return len(some) == eraseStep
}

func (e *eraser) eraseHook() bool {
	left := e.hooks().Of(e.name)
	if len(left) > 0 {
		e.hooks().Remove(e.name, left[0].ID)
	}
	return len(left) > 1
}

func (e *eraser) eraseList() bool {
	left := e.listbook().Page(e.name, "")
	if len(left) > 0 {
		e.Fail(e.listbook().Remove(left[0].Address))
	}
	return len(left) > 1
}

func (e *eraser) eraseNotes() bool { return e.notes().Erase(e.name, eraseStep) == eraseStep }

func (e *eraser) eraseOrders() bool {
	e.records().ReleaseAll(recordbook.Account(e.name))
	return false
}

// eraseFollow ends one follow, or deletes part of one target.
func (e *eraser) eraseFollow() bool {
	next := follows.Values(e.Tx, kv.Range{Prefix: kv.Word(e.name), Limit: 1})
	if len(next) == 0 {
		return false
	}
	f := next[0]
	switch t, _ := targets.Get(e.Tx, f.Target[:]); {
	case f.Grant != nil:
		e.unfollow(e.name, f)
	case e.outlivesOwner(&t):
		e.reassign(&t, func() {
			t.Owner, t.Sponsor, t.Disowned, t.Lineage.Owner, t.Lineage.Claim = "", e.domain, true, "", target.Claim{}
		})
		e.unfollow(e.name, f)
	case !e.deleteSome(&t):
		e.raze(f.Target)
	}
	return true
}

// outlivesOwner reports whether a target is a closed link that others read. Its successor
// may be another's by a transfer, which only the members can tell.
func (tx *tx) outlivesOwner(t *Target) bool {
	id := t.Charter.ID()
	return t.Charter.Alive(tx.now) == nil && t.Charter.Policy.Final != keys.Hash{} && t.Charter.Policy.Listing == target.ReadersList &&
		(followers.Count(tx.Tx, kv.Range{Prefix: id[:], Limit: 2}) > 1 || correspondents.Any(tx.Tx, id[:]))
}

// raze deletes a target that has no entries, whoever follows it.
func (tx *tx) raze(id target.ID) {
	for _, name := range tx.followersOf(id) {
		f, _ := follows.Get(tx.Tx, followKey(name, id))
		tx.unfollow(name, f)
	}
	if t, ok := targets.Get(tx.Tx, id[:]); ok {
		tx.releaseAll(id)
		tx.forgetCorrespondents(id)
		tx.forget(&t)
	}
	replicated.Delete(tx.Tx, id[:])
	delete(tx.homes, id)
	tx.board().Review(id)
	tx.changes.Policies = append(tx.changes.Policies, id)
}

func (e *eraser) eraseTickets() bool {
	return sift(e, tickets, func(hash kv.Key, t ticket) {
		if t.Account == e.name {
			e.unschedule(t.Expires, endTicket, hash)
			e.dropTicket(keys.Hash(hash))
		}
	})
}

func (e *eraser) eraseLeases() bool {
	return sift(e, leases, func(key kv.Key, _ tism.Time) {
		if id, p := splitHoldKey(key); p.account() == e.name {
			e.endLease(id, p)
		}
	})
}

// eraseLeaseEnds takes out the deadlines that leases leave behind, none of which is far off.
func (e *eraser) eraseLeaseEnds() bool {
	more := sift(e, deadlines, func(key kv.Key, _ kv.Mark) {
		if chore(key[timeSize]) == endLease {
			if _, p := splitHoldKey(key[timeSize+1:]); p.account() == e.name {
				deadlines.Delete(e.Tx, key)
			}
		}
	})
	return more && tism.Time(binary.BigEndian.Uint64(e.After)) <= e.now.Add(deviceLease)
}

func (e *eraser) eraseClaims() bool {
	e.After = e.records().EraseClaims(e.name, e.After, eraseStep)
	return e.After != nil
}

func (e *eraser) awaitQueue() bool {
	if !e.DropQueued {
		e.Queued = e.queuedBy(e.name)
	}
	return e.Queued > 0
}

func (e *eraser) erasePostings() bool {
	return sift(e, postings, func(id kv.Key, p posting) {
		if p.Account != e.name {
			return
		}
		if p.Entry != nil {
			e.settle(&p, wire.Failed, wire.Cancelled.Errorf("its sender's account was removed"), nil)
		}
		if p.Outcome.Status == wire.Failed && p.Outcome.Time >= e.Since {
			e.Undelivered = append(e.Undelivered, wire.Waiting{TISM: p.Message, To: p.Home, Reason: p.Outcome.Reason})
		}
		e.charge(p.payer(), -p.weight())
		events.Delete(e.Tx, accountTopic(e.name).key(p.Seq))
		if p.Holds == (tism.ID{}) {
			e.forgetAt(&p, 0)
			postings.Delete(e.Tx, id)
			return
		}
		// Its readers have no other copy of the body, which the operator now keeps.
		e.hold(p.Holds, e.tism(p.Holds), operatorPayer, withBody)
		e.release(p.Holds, p.payer(), withBody)
		p.Account, p.Device, p.Outcome.Memo, p.Seq = "", keys.Public{}, nil, 0
		e.charge(p.payer(), p.weight())
		e.save(&p, true)
	})
}

func (e *eraser) eraseLeads() bool {
	return sift(e, leads, func(key kv.Key, l lead) {
		if leadAccount(key) == e.name {
			e.unschedule(l.Until, endLead, key)
			e.charge(payer(e.name), -l.weight())
			leads.Delete(e.Tx, key)
		}
	})
}

// queuedBy counts the posts that a sender has in the queue.
func (tx *tx) queuedBy(sender keys.Name) (total int) {
	for _, count := range backlogs.Scan(tx.Tx, kv.Range{Prefix: kv.Word(sender)}) {
		total += count
	}
	return total
}

// formerAddresses returns those of an account that is being removed.
func (tx *tx) formerAddresses(name keys.Name) []keys.Address {
	if r := tx.account(name).Removal; r != nil {
		return r.Addresses
	}
	return nil
}
