// Package listbook is the part of a store that keeps mailing lists: their
// subscribers, the mail that waits for their owners, and the gateway's tasks.
//
// A list follows the signed policies of its owner's targets: one that names it is
// a link of it, and the list ends when its last link names it no more. A post gets
// its task in the commit that lists it, and loses it in the one that queues its
// last copy, so no crash makes the queue miss or repeat a subscriber.
package listbook

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The tables, each with its key. A list's key is its name and its domain.
const (
	lists       kv.Table[wire.List]       = "mailing-lists"    // list
	links       kv.Table[link]            = "list-links"       // target
	subscribers kv.Table[wire.Subscriber] = "list-subscribers" // list, handle
	held        kv.Table[wire.Held]       = "list-held"        // list, mark
	tasks       kv.Table[wire.Task]       = "list-tasks"       // list, number
	requests    kv.Table[int]             = "list-requests"    // day, hash of what is limited
)

const (
	// maxName leaves room for a command and a token in the 64 bytes of a local
	// part (RFC 5321 section 4.5.3.1.1).
	maxName = 24
	// maxLists is for one account.
	maxLists = 20
	// What a list and each of its subscribers cost the owner, in bytes.
	listWeight       = 4096
	subscriberWeight = 512
	// reservation is how long a new list waits for its first link.
	reservation = time.Hour
)

// reserved names speak for a whole domain: to the world (RFC 2142), and to the
// authorities that issue its certificates.
var reserved = []keys.Name{
	wire.GatewayName, wire.Postmaster, "abuse", "admin", "administrator", "hostmaster", "noc", "root", "security", "webmaster",
}

// Reserved reports whether a name is one that no user may claim.
func Reserved(name keys.Name) bool { return slices.Contains(reserved, name) }

// Store is what a book needs of the rest of the transaction.
type Store interface {
	// Target returns a target's charter, and the account here that owns it, if any.
	Target(target.ID) (*target.Charter, keys.Name)
	// Post returns a post that has its box, and says whether all its body is here.
	Post(target.EntryID) (_ *target.Item, whole bool)
	// Lists reports whether a target has a post of a message.
	Lists(target.ID, tism.ID) bool
	// Marked reports whether it has one with a mark.
	Marked(target.ID, keys.Hash) bool
	// Spend charges an account if it has the room. A refund is negative.
	Spend(keys.Name, int64) error
	// Release lets go of held mail.
	Release(keys.Name, target.Item)
	// Sending reports whether a list has mail in the queue.
	Sending(keys.Address) bool
	// Remind has [Book.Tend] called.
	Remind(tism.Time, keys.Address)
	// Wake tells the gateway of work, after the commit.
	Wake()
}

// Book is the mailing lists within one transaction.
type Book struct {
	Tx    *kv.Tx
	Now   tism.Time
	Store Store
}

func keyOf(list keys.Address, rest ...[]byte) kv.Key {
	return kv.Join(kv.Word(list.Name()), kv.Word(list.Domain()), kv.Join(rest...))
}

func within(list keys.Address) kv.Range { return kv.Range{Prefix: keyOf(list)} }

func (b Book) put(l wire.List) { lists.Put(b.Tx, keyOf(l.Address), l) }

// Find returns an account's list or, with no account, anyone's.
func (b Book) Find(address keys.Address, account keys.Name) (wire.List, error) {
	if l, ok := lists.Get(b.Tx, keyOf(address)); ok && (account == "" || account == l.Owner) {
		return l, nil
	}
	return wire.List{}, wire.NotFound.Errorf("there is no mailing list %.320s", address)
}

// running is Find for a list that has not ended.
func (b Book) running(address keys.Address, account keys.Name) (wire.List, error) {
	l, err := b.Find(address, account)
	if l.Ended {
		err = wire.Closed.Errorf("the mailing list %s has been closed", address)
	}
	return l, err
}

// At returns a list with a name and a domain, either of which may be left open.
func (b Book) At(name keys.Name, domain keys.Domain) (keys.Address, bool) {
	var named kv.Range
	if name != "" {
		named.Prefix = kv.Word(name)
	}
	for _, l := range lists.Scan(b.Tx, named) {
		if domain == "" || l.Address.Domain() == domain {
			return l.Address, true
		}
	}
	return "", false
}

// Page returns the first lists after an address. Account is as in [Book.Find].
func (b Book) Page(account keys.Name, after keys.Address) (page []wire.List) {
	const size = 64
	for _, l := range lists.Scan(b.Tx, kv.Range{After: keyOf(after)}) {
		if account == "" || account == l.Owner {
			if page = append(page, l); len(page) == size {
				break
			}
		}
	}
	return page
}

// Open does [wire.OpenList], for an address that is no user's and no shared one.
func (b Book) Open(account keys.Name, o wire.ListOpening) (wire.List, error) {
	old, taken := lists.Get(b.Tx, keyOf(o.Address))
	live := !old.Ended && len(old.Links) > 0
	switch _, owner := b.Store.Target(o.Target); {
	case owner != account:
		return old, wire.Denied.Errorf("only a target's owner can make it a mailing list")
	case len(o.Address.Name()) > maxName:
		return old, wire.Invalid.Errorf("a list's name may have %d characters; choose a shorter one", maxName)
	case slices.Contains(reserved, o.Address.Name()):
		return old, wire.Exists.Errorf("%s speaks for the whole domain; choose another name", o.Address)
	case taken && (old.Owner != account || live && !slices.Contains(old.Links, o.Target)):
		return old, wire.Exists.Errorf("%s is another group's mailing list; choose another name", o.Address)
	case live:
		old.Rules = o.Rules
		b.put(old)
		return old, nil
	case taken:
		b.remove(old)
	case len(b.Page(account, "")) >= maxLists:
		return old, wire.TooLarge.Errorf("you have %d mailing lists, which is the most that a user may", maxLists)
	}
	l := wire.List{MailingList: target.MailingList{Address: o.Address, Since: max(b.Now, old.Since+1)}, Owner: account, Rules: o.Rules}
	if err := b.Store.Spend(account, listWeight); err != nil {
		return l, err
	}
	b.put(l)
	b.remind(l, reservation)
	return l, nil
}

// Remove does [wire.RemoveList]. What the list has in the queue is then [Book.Withdrawn].
func (b Book) Remove(address keys.Address) error {
	l, err := b.Find(address, "")
	if err == nil {
		b.remove(l)
	}
	return err
}

func (b Book) remove(l wire.List) {
	for _, h := range held.Values(b.Tx, within(l.Address)) {
		b.dropHeld(&l, h)
	}
	for _, key := range subscribers.Keys(b.Tx, within(l.Address)) {
		subscribers.Delete(b.Tx, key)
	}
	for _, key := range tasks.Keys(b.Tx, within(l.Address)) {
		tasks.Delete(b.Tx, key)
	}
	for _, id := range l.Links {
		links.Delete(b.Tx, id[:])
	}
	b.refund(l, weight(l))
	lists.Delete(b.Tx, keyOf(l.Address))
}

func weight(l wire.List) int64 { return listWeight + subscriberWeight*int64(l.Subscribers) }

func (b Book) refund(l wire.List, amount int64) { b.Tx.Fail(b.Store.Spend(l.Owner, -amount)) }

// remind rounds up to the hour, so that many things lapse in one pass.
func (b Book) remind(l wire.List, after time.Duration) {
	b.Store.Remind(tism.At(b.Now.Add(after).Std().Truncate(time.Hour).Add(time.Hour)), l.Address)
}

// Tend deletes what a list has kept for long enough.
func (b Book) Tend(address keys.Address) {
	l, err := b.Find(address, "")
	if err != nil {
		return
	}
	for _, s := range subscribers.Values(b.Tx, within(address)) {
		if b.lapsed(s) {
			b.dropSubscriber(&l, s)
		}
	}
	for _, h := range held.Values(b.Tx, within(address)) {
		if b.Now.Sub(h.Item.Entry.Time) >= wire.DecideWithin {
			b.dropHeld(&l, h)
		}
	}
	l.Ended = l.Ended || len(l.Links) == 0 && b.Now.Sub(l.Since) >= reservation
	b.keep(l)
}

// keep stores a list, unless it has ended and has nothing left to send.
func (b Book) keep(l wire.List) {
	if l.Ended && !tasks.Any(b.Tx, keyOf(l.Address)) && !b.Store.Sending(l.Address) {
		b.remove(l)
	} else {
		b.put(l)
	}
}
