package recordbook

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Owner is whose orders some are: an account's, or the agent's own on one topic.
type Owner string

const topicMark = "/"

// Account returns the owner that an account is.
func Account(name keys.Name) Owner { return Owner(name) }

// Topic returns the owner of the agent's own orders on a topic, which has no zero byte.
func Topic(topic string) Owner { return Owner(topicMark + topic) }

// IsTopic reports whether the owner is a topic.
func (o Owner) IsTopic() bool { return strings.HasPrefix(string(o), topicMark) }

// Account returns the account that pays for the owner's orders, if one does.
func (o Owner) Account() keys.Name {
	if o.IsTopic() {
		return ""
	}
	return keys.Name(o)
}

// Kept is an order that the agent carries out again and again or, for a removal, until it is confirmed.
type Kept struct {
	wire.KeptRecord `cbor:"1,keyasint"`
	Owner           Owner `cbor:"2,keyasint"`
	// Due is when to put it next.
	Due tism.Time `cbor:"3,keyasint"`
	// Failures counts the tries since the last that was confirmed.
	Failures int `cbor:"4,keyasint,omitempty"`
}

func orderKey(owner Owner, slot record.Slot) kv.Key { return kv.Join(kv.Word(owner), slotKey(slot)) }

func (k Kept) key() kv.Key { return orderKey(k.Owner, k.Record.Slot) }

// Weight is what it takes of a quota, and no less than of a reply.
func (k Kept) Weight() int64 { return weight(k.Record) + int64(len(k.Memo)) }

// Order returns an owner's in a slot.
func (b Book) Order(owner Owner, slot record.Slot) (Kept, bool) {
	return orders.Get(b.Tx, orderKey(owner, slot))
}

// Orders yields an owner's in the order of their slots, after the one given.
func (b Book) Orders(owner Owner, after record.Slot) iter.Seq[Kept] {
	return func(yield func(Kept) bool) {
		for _, k := range orders.Scan(b.Tx, kv.Range{Prefix: kv.Word(owner), After: orderKey(owner, after)}) {
			if !yield(k) {
				return
			}
		}
	}
}

// Page returns as many of those as fit one reply.
func (b Book) Page(owner Owner, after record.Slot) (page []wire.KeptRecord) {
	var budget wire.Budget
	for kept := range b.Orders(owner, after) {
		if !budget.Take(kept.Weight()) {
			break
		}
		page = append(page, kept.KeptRecord)
	}
	return page
}

// Topics returns those that begin with a prefix and have orders, in order.
func (b Book) Topics(prefix string) (topics []string) {
	for key := range orders.ScanKeys(b.Tx, kv.Range{Prefix: kv.Key(Topic(prefix))}) {
		topics = append(topics, string(key[len(topicMark):bytes.IndexByte(key, 0)]))
	}
	return slices.Compact(topics)
}

// DueOrders returns the first few whose time has come, the most overdue first.
func (b Book) DueOrders(limit int) (due []Kept) {
	for _, key := range b.due(renewals, limit) {
		k, _ := orders.Get(b.Tx, key)
		due = append(due, k)
	}
	return due
}

// replaced returns the orders that a new one takes the place of: that in its slot, and one
// for the same value in a slot that is used once, so that repeating a put adds no work.
func (b Book) replaced(k Kept) (old []Kept) {
	slot := k.Record.Slot
	key := orderKey(k.Owner, slot)
	for _, other := range orders.Scan(b.Tx, kv.Range{Prefix: key[:len(key)-len(slot.Nonce)]}) {
		if other.Record.Slot == slot || k.Record.Serial == 0 && other.Record.Serial == 0 && bytes.Equal(other.Record.Value, k.Record.Value) {
			old = append(old, other)
		}
	}
	return old
}

// CanKeep returns the error that [Book.Keep] would, and writes nothing.
func (b Book) CanKeep(k Kept) error {
	account, cost, old := k.Owner.Account(), k.Weight(), b.replaced(k)
	for _, other := range old {
		if cost -= other.Weight(); other.Record.Serial > k.Record.Serial {
			return wire.Exists.Errorf("a later record has taken this one's place")
		}
	}
	switch {
	case account == "":
		return nil
	case len(old) == 0 && orders.Count(b.Tx, kv.Range{Prefix: kv.Word(k.Owner)}) >= wire.MaxKeptRecords:
		return wire.TooLarge.Errorf("a server keeps %d values for an account at most; `ums dir ls` lists them", wire.MaxKeptRecords)
	}
	return b.Ledger.Afford(account, max(cost, 0))
}

// Keep adds an order, in place of any that it replaces.
func (b Book) Keep(k Kept) error {
	if err := b.CanKeep(k); err != nil {
		return err
	}
	for _, old := range b.replaced(k) {
		b.Release(old.Owner, old.Record.Slot)
	}
	orders.Put(b.Tx, k.key(), k)
	renewals.Put(b.Tx, timed(k.Due, k.key()), kv.Mark{})
	b.charge(k, k.Weight())
	return nil
}

// Release forgets an owner's order in a slot, if there is one.
func (b Book) Release(owner Owner, slot record.Slot) {
	if k, ok := b.Order(owner, slot); ok {
		orders.Delete(b.Tx, k.key())
		renewals.Delete(b.Tx, timed(k.Due, k.key()))
		b.charge(k, -k.Weight())
	}
}

// ReleaseAll forgets all of an owner's.
func (b Book) ReleaseAll(owner Owner) {
	for _, k := range slices.Collect(b.Orders(owner, record.Slot{})) {
		b.Release(owner, k.Record.Slot)
	}
}

// Settle records how a try at an order has gone, unless that has been replaced meanwhile.
// One that is due at no time is done with.
func (b Book) Settle(tried Kept) {
	k, ok := b.Order(tried.Owner, tried.Record.Slot)
	switch {
	case !ok || k.Record.Hash() != tried.Record.Hash() || k.TTL != tried.TTL:
	case tried.Due == 0:
		b.Release(k.Owner, k.Record.Slot)
	default:
		renewals.Delete(b.Tx, timed(k.Due, k.key()))
		k.Expires, k.Due, k.Failures = tried.Expires, tried.Due, tried.Failures
		orders.Put(b.Tx, k.key(), k)
		renewals.Put(b.Tx, timed(k.Due, k.key()), kv.Mark{})
	}
}

func (b Book) charge(k Kept, amount int64) {
	if account := k.Owner.Account(); account != "" {
		b.Ledger.Charge(account, amount)
	}
}
