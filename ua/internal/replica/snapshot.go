package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

const (
	// snapshots has one row: the weight of the latest.
	snapshots state.Table[int64] = "snapshot"
	// compactions has one row while this device is making one, and covered has
	// the entries that were live when it began.
	compactions kv.Table[compaction] = "compaction"
	covered     kv.Table[kv.Mark]    = "covered" // entry
)

// snapshotSlack is how much the state log may outweigh twice its last snapshot
// before the next is made. The work of snapshots thus follows that of writes.
const snapshotSlack = 256 << 10

type compaction struct {
	// Next is where in the map to go on from.
	Next   kv.Key `cbor:"1,keyasint,omitempty"`
	Weight int64  `cbor:"2,keyasint"`
	// Posted is set once only the removals are left.
	Posted bool `cbor:"3,keyasint,omitempty"`
}

// compactLog takes one step in replacing a state log that has grown long by a
// snapshot, so that a map of any size takes little memory. The removals name
// only entries that the snapshot covers, and are posted after all of it.
func (tx *Tx) compactLog() {
	c, begun := compactions.Get(tx.DB, only)
	if last, _ := snapshots.Get(tx.State, state.Key{}); !begun {
		if tx.Progress().LogWeight <= 2*last+snapshotSlack {
			return
		}
		for _, key := range records.Keys(tx.DB, kv.Range{}) {
			covered.Put(tx.DB, key, kv.Mark{})
		}
	}
	if !c.Posted {
		var some [][]byte
		some, c.Next = tx.State.Snapshot(c.Next)
		c.Weight, c.Posted = c.Weight+tx.logRecords(some), c.Next == nil
		if compactions.Put(tx.DB, only, c); !c.Posted {
			return
		}
		snapshots.Set(tx.State, state.Key{}, c.Weight)
	}
	var victims []target.EntryID
	for _, key := range covered.Keys(tx.DB, kv.Range{Limit: target.MaxVictims}) {
		covered.Delete(tx.DB, key)
		victims = append(victims, target.EntryID(key))
	}
	if tx.Remove(tx.Self.StateLog, victims); !covered.Any(tx.DB, nil) {
		compactions.Delete(tx.DB, only)
	}
}
