package store

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// chore is what to do at a deadline. Each looks again at whether it is still
// called for, so a deadline that is left behind does no harm. Distant ones are
// withdrawn all the same, since nobody is charged for them.
type chore byte

const (
	endEntry chore = iota + 1
	purgeTarget
	endLease
	endTicket
	endFollow
	endPosting
	tendCache
	endLead
	reroute
	tendList
	endNote
)

const timeSize = 8

func (c chore) key(at tism.Time, key kv.Key) kv.Key { return kv.Join(at.Bytes(), []byte{byte(c)}, key) }

func (tx *tx) schedule(at tism.Time, c chore, key kv.Key) {
	deadlines.Put(tx.Tx, c.key(at, key), kv.Mark{})
}

func (tx *tx) unschedule(at tism.Time, c chore, key kv.Key) { deadlines.Delete(tx.Tx, c.key(at, key)) }

// reschedule moves a deadline. Zero stands for none.
func (tx *tx) reschedule(from, to tism.Time, c chore, key kv.Key) {
	if tx.unschedule(from, c, key); to != 0 {
		tx.schedule(to, c, key)
	}
}

// Expire does some of the chores that are due. Its result is how many; repeat
// it until that is zero.
type Expire struct{}

func (Expire) apply(tx *tx) (int, error) {
	const step = 500
	done, before := 0, tx.Writes()
	for _, key := range deadlines.Keys(tx.Tx, kv.Range{Limit: step}) {
		if tism.Time(binary.BigEndian.Uint64(key)) > tx.now || tx.Writes()-before > maxWrites {
			break
		}
		deadlines.Delete(tx.Tx, key)
		tx.do(chore(key[timeSize]), key[timeSize+1:])
		done++
	}
	return done + tx.bulletins().Expire(step) + tx.records().ExpireClaims(step), nil
}

func (tx *tx) do(c chore, key kv.Key) {
	switch c {
	case endEntry:
		tx.deleteEntry(target.EntryID(key))
	case purgeTarget:
		tx.purge(target.ID(key))
	case endLease:
		if until, ok := leases.Get(tx.Tx, key); until > tx.now {
			tx.schedule(until, endLease, key)
		} else if ok {
			tx.endLease(splitHoldKey(key))
		}
	case tendCache:
		tx.tendCache(key)
	case endLead:
		tx.endLead(key)
	case reroute:
		tx.reroute(key)
	case tendList:
		tx.listbook().Tend(keys.Address(key))
	case endNote:
		tx.notes().Expire(key)
	case endTicket:
		tx.dropTicket(keys.Hash(key))
	case endFollow:
		tx.endFollow(key)
	case endPosting:
		tx.endPosting(target.EntryID(key))
	}
}

func splitHoldKey(key kv.Key) (tism.ID, payer) {
	id := tism.ID(key)
	return id, payer(key[len(id) : len(key)-1])
}
