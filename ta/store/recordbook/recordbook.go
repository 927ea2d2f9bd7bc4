// Package recordbook is the part of a store that holds the directory: the records that the
// agent has as a replica, and what it has put and goes on renewing as a keeper.
//
// What always holds, and what [Book.Audit] verifies:
//
//   - A slot has one record at most, and an arc's content list is exactly its records.
//   - Each record, and each put of an account, has room from a [fair.Pool], and a pool has
//     promised nothing else but what it has set aside.
//   - Each order that is kept has one time at which it is next due.
package recordbook

import (
	"errors"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// The tables, each with its key. Each arc's content list is beside those of targets.
const (
	records  kv.Table[held]    = "records"        // slot
	slots    kv.Table[kv.Key]  = "record-slots"   // ID, which begins with the record's end
	pools    kv.Table[poolRow] = "record-pools"   // pool
	repaired kv.Table[int64]   = "record-repairs" // client that pays for repairs

	claims    kv.Table[claim]   = "record-claims"     // key, form, account, signer, nonce
	claimEnds kv.Table[kv.Mark] = "record-claim-ends" // time, claim
	orders    kv.Table[Kept]    = "record-orders"     // owner, slot
	renewals  kv.Table[kv.Mark] = "record-renewals"   // time, owner, slot
)

// Book is the directory within one transaction.
type Book struct {
	Tx    *kv.Tx
	Lists kv.Lists
	Now   tism.Time
	// Size bounds what it holds as a replica, in bytes.
	Size   int64
	Ledger Ledger
}

// Ledger is the store's quotas, which pay for the orders that are kept for accounts.
type Ledger interface {
	Afford(account keys.Name, cost int64) error
	// Charge adds to an account's use; a negative amount is a refund.
	Charge(account keys.Name, amount int64)
}

type held struct {
	Leased record.Leased `cbor:"1,keyasint"`
	Room   room          `cbor:"2,keyasint"`
	// Payer is kept only for a repair. That of a put may be an account, which the record can outlast.
	Payer fair.Client `cbor:"3,keyasint"`
}

func slotKey(s record.Slot) kv.Key {
	return kv.Join(s.Key[:], []byte{byte(s.Form)}, s.Signer[:], s.Nonce[:])
}

func listName(arc ring.Arc) [32]byte { return keys.Sum("directory arc", []byte{byte(arc)}) }

// List returns the content list of an arc.
func (b Book) List(arc ring.Arc) *contentlist.List { return b.Lists.Of(listName(arc)) }

// News reports whether a record would change what the book has.
func (b Book) News(l record.Leased) bool {
	old, taken := records.Get(b.Tx, slotKey(l.Record.Slot))
	return l.KeptUntil() > b.Now && (!taken || l.Compare(old.Leased) > 0)
}

// Admit stores a put at a client's cost, unless its slot has as good. It may return a [Wait].
func (b Book) Admit(client fair.Client, l record.Leased) error {
	if l.Record.Removed {
		return b.store(client, l, removals)
	}
	return b.store(client, l, puts)
}

// Merge stores a record that was admitted elsewhere, in the room for repairs, of which one
// client can take half. Past that it competes with puts, and may return a [Wait].
func (b Book) Merge(client fair.Client, l record.Leased) error {
	if used, _ := repaired.Get(b.Tx, kv.Word(client)); used+weight(l.Record) <= b.limits(repairs).Capacity/2 {
		if err := b.store(client, l, repairs); !errors.As(err, new(Wait)) {
			return err
		}
	}
	return b.Admit(client, l)
}

// tally counts a record in, or with a sign of -1 out of, what its payer has in repairs.
func (b Book) tally(h held, sign int64) {
	if h.Room.Pool != repairs {
		return
	}
	key := kv.Word(h.Payer)
	used, _ := repaired.Get(b.Tx, key)
	if used += sign * h.Room.Lease.Size; used == 0 {
		repaired.Delete(b.Tx, key)
	} else {
		repaired.Put(b.Tx, key, used)
	}
}

func (b Book) store(client fair.Client, l record.Leased, p pool) error {
	if !b.News(l) {
		return nil
	}
	if l.KeptUntil().Sub(b.Now) > longest {
		return wire.Early.Errorf("the record's lease is dated in the future; one of the servers has the wrong time")
	}
	granted, err := b.ask(p, client, weight(l.Record), l.KeptUntil())
	if err != nil {
		return err
	}
	key, id := slotKey(l.Record.Slot), ring.ID(l)
	b.remove(key)
	h := held{Leased: l, Room: granted}
	if p == repairs {
		h.Payer = client
	}
	records.Put(b.Tx, key, h)
	b.tally(h, 1)
	slots.Put(b.Tx, id[:], key)
	b.Lists.Add(listName(ring.ArcOf(l.Record.Slot.Key)), id)
	return nil
}

func (b Book) remove(key kv.Key) {
	if old, taken := records.Get(b.Tx, key); taken {
		id := ring.ID(old.Leased)
		records.Delete(b.Tx, key)
		slots.Delete(b.Tx, id[:])
		b.Lists.Remove(listName(ring.ArcOf(old.Leased.Record.Slot.Key)), id)
		b.giveBack(old.Room)
		b.tally(old, -1)
	}
}

// Drop forgets the record with an ID, if it is here.
func (b Book) Drop(id contentlist.ID) {
	if key, ok := slots.Get(b.Tx, id[:]); ok {
		b.remove(key)
	}
}

// Fetch returns the record with an ID.
func (b Book) Fetch(id contentlist.ID) (record.Leased, bool) {
	key, ok := slots.Get(b.Tx, id[:])
	if !ok {
		return record.Leased{}, false
	}
	h, ok := records.Get(b.Tx, key)
	return h.Leased, ok
}

// Scan yields the records that match a query in the order of their slots, from a slot on.
func (b Book) Scan(q record.Query, from record.Slot, yield func(record.Leased) bool) {
	span := kv.Range{Prefix: kv.Join(q.Key[:], []byte{byte(q.Form)})}
	if q.Signer != (keys.Public{}) {
		span.Prefix = kv.Join(span.Prefix, q.Signer[:])
	}
	if start := slotKey(from); string(start) > string(span.Prefix) {
		if !q.Matches(from) {
			return
		}
		if h, ok := records.Get(b.Tx, start); ok && !yield(h.Leased) {
			return
		}
		span.After = start
	}
	for _, h := range records.Scan(b.Tx, span) {
		if !yield(h.Leased) {
			return
		}
	}
}

// Ended returns the first few IDs of the records that may be forgotten at a time.
func (b Book) Ended(now tism.Time, limit int) (ids []contentlist.ID) {
	for key := range slots.ScanKeys(b.Tx, kv.Range{Limit: limit}) {
		if ring.KeptUntil(contentlist.ID(key)) > now {
			break
		}
		ids = append(ids, contentlist.ID(key))
	}
	return ids
}

// Totals counts what the book has.
func (b Book) Totals() wire.DirectoryStatus {
	totals := wire.DirectoryStatus{Records: slots.Count(b.Tx, kv.Range{}), Kept: orders.Count(b.Tx, kv.Range{}), Size: b.Size}
	for key, row := range pools.Scan(b.Tx, kv.Range{}) {
		for _, promise := range row.Pool.Promises.After(b.Now) {
			if pool(key[0]) < ownPuts {
				totals.Used += promise.Size
			}
		}
	}
	return totals
}
