package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Chore is what to do at a deadline. Each looks again at whether it is still
// called for, so a deadline that is left behind does no harm. Distant ones are
// withdrawn all the same, since nobody is charged for them.
type Chore byte

// The chores. Their numbers are in the keys of [Deadlines].
const (
	endEntry Chore = iota + 1
	PurgeTarget
	EndLease
	EndTicket
	EndFollow
	endPosting
	tendCache
	EndLead
	reroute
	tendList
	endNote
)

// TimeSize is that of the time with which a key of [Deadlines] starts.
const TimeSize = 8

func (c Chore) key(at tism.Time, key kv.Key) kv.Key { return kv.Join(at.Bytes(), []byte{byte(c)}, key) }

// Schedule sets a deadline for a chore.
func (tx *Tx) Schedule(at tism.Time, c Chore, key kv.Key) {
	Deadlines.Put(tx.Tx, c.key(at, key), kv.Mark{})
}

// Unschedule withdraws a deadline, if it is there.
func (tx *Tx) Unschedule(at tism.Time, c Chore, key kv.Key) { Deadlines.Delete(tx.Tx, c.key(at, key)) }

// reschedule moves a deadline. Zero stands for none.
func (tx *Tx) reschedule(from, to tism.Time, c Chore, key kv.Key) {
	if tx.Unschedule(from, c, key); to != 0 {
		tx.Schedule(to, c, key)
	}
}

// DoChore does one whose time has come.
func (tx *Tx) DoChore(c Chore, key kv.Key) {
	switch c {
	case endEntry:
		tx.deleteEntry(target.EntryID(key))
	case PurgeTarget:
		tx.purge(target.ID(key))
	case EndLease:
		if until, ok := Leases.Get(tx.Tx, key); until > tx.Now {
			tx.Schedule(until, EndLease, key)
		} else if ok {
			tx.EndLease(SplitHoldKey(key))
		}
	case tendCache:
		tx.tendCache(key)
	case EndLead:
		tx.endLead(key)
	case reroute:
		tx.reroute(key)
	case tendList:
		tx.ListBook().Tend(keys.Address(key))
	case endNote:
		tx.Notes().Expire(key)
	case EndTicket:
		tx.DropTicket(keys.Hash(key))
	case EndFollow:
		tx.endFollow(key)
	case endPosting:
		tx.endPosting(target.EntryID(key))
	}
}
