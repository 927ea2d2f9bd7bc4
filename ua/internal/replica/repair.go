package replica

import (
	"encoding/binary"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const (
	// witnesses has the points of the agent's history at which it confirmed a
	// change, until a sync has found them still there. A later one says nothing
	// of an earlier: the history may have been replaced in between.
	witnesses kv.Table[wire.Cursor] = "witnesses" // sequence number, hash
	// owed has the user's targets of which the agent may lack something.
	owed kv.Table[tism.Time] = "owed" // target; when to try next

	// revoked lets any device repeat a revocation that the agent has lost.
	revoked state.Table[keys.Public] = "revoked" // connection key
)

// repairEvery is how often a target that could not be repaired is tried again.
const repairEvery = time.Hour

func witnessKey(c wire.Cursor) kv.Key {
	return append(binary.BigEndian.AppendUint64(nil, c.Seq), c.Hash[:]...)
}

// Witness notes a point at which the agent confirmed a change.
func (tx *Tx) Witness(c wire.Cursor) { witnesses.Put(tx.DB, witnessKey(c), c) }

// SyncRequest returns what to ask the agent for next.
func (tx *Tx) SyncRequest() wire.SyncRequest {
	return wire.SyncRequest{Cursor: tx.Progress().Cursor, Witnesses: witnesses.Values(tx.DB, kv.Range{Limit: wire.MaxItems}), Except: tx.Spared()}
}

// LogRevocation records that the user has cut off the device with a key.
func (tx *Tx) LogRevocation(key keys.Public) { revoked.Set(tx.State, state.Row(key[:]), key) }

// Revoked returns all such keys.
func (tx *Tx) Revoked() (all []keys.Public) {
	for _, key := range revoked.All(tx.State) {
		all = append(all, key)
	}
	return all
}

// OweAll begins the repair of all the user's targets but the state log, and has
// those of others followed afresh.
func (tx *Tx) OweAll() {
	for _, access := range tx.owned() {
		owed.Put(tx.DB, access.ID[:], 0)
		published.Delete(tx.DB, access.ID[:])
	}
	for _, key := range grants.Keys(tx.DB, kv.Range{}) {
		grants.Delete(tx.DB, key)
		behind.Put(tx.DB, key, kv.Mark{})
	}
	tx.Advance(func(p *Progress) { p.Repair, p.Settling = false, false })
}

// Owed returns the targets whose repair is due.
func (tx *Tx) Owed() (due []*target.Access) {
	for key, next := range owed.Scan(tx.DB, kv.Range{}) {
		// A time further ahead than that was set by a clock that was wrong.
		if t, ok := tx.Held(target.ID(key)); ok && (next <= tx.Now || next > tx.Now.Add(repairEvery)) {
			due = append(due, t.Access)
		}
	}
	return due
}

// Owes reports whether any target has yet to be repaired.
func (tx *Tx) Owes() bool { return owed.Any(tx.DB, nil) }

// Repaid records a try at repairing a target.
func (tx *Tx) Repaid(t target.ID, inFull bool) {
	if inFull {
		owed.Delete(tx.DB, t[:])
	} else {
		owed.Put(tx.DB, t[:], tx.Now.Add(repairEvery))
	}
}
