package bulletinbook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The tables of this agent's own posts. They have no payer: each row goes with a
// post that costs its target's owner several times as much.
const (
	waiting   kv.Table[kv.Mark]         = "unannounced" // entry
	announced kv.Table[wire.Withdrawal] = "announced"   // target, TISM
)

func postKey(id target.ID, message tism.ID) kv.Key { return kv.Join(id[:], message[:]) }

// Posted has a new post wait for its announcement, and reports whether it does.
func (b Book) Posted(h target.Header, id target.EntryID) bool {
	if !b.timely(h.Time) || announced.Has(b.Tx, postKey(h.Target, h.Pointer.TISM)) {
		return false
	}
	waiting.Put(b.Tx, id[:], kv.Mark{})
	return true
}

// Waiting returns the oldest posts that are not announced yet.
func (b Book) Waiting(limit int) (ids []target.EntryID) {
	for key := range waiting.ScanKeys(b.Tx, kv.Range{Limit: limit}) {
		ids = append(ids, target.EntryID(key))
	}
	return ids
}

// Draft is the announcement of a post. Without Sealed, the post is to have none.
type Draft struct {
	Entry      target.EntryID
	Target     target.ID
	TISM       tism.ID
	Sealed     []byte
	Withdrawal wire.Withdrawal
}

// Announce adds a draft to the log, if its post still stands and waits.
func (b Book) Announce(d Draft) (grown bool) {
	if !waiting.Has(b.Tx, d.Entry[:]) {
		return false
	}
	waiting.Delete(b.Tx, d.Entry[:])
	key := postKey(d.Target, d.TISM)
	if len(d.Sealed) == 0 || announced.Has(b.Tx, key) {
		return false
	}
	announced.Put(b.Tx, key, d.Withdrawal)
	return b.add(Record{ID: d.Withdrawal.ID(), Time: d.Withdrawal.Time, Sealed: d.Sealed})
}

// Removed goes with the removal of a post. Unless another post of its message
// stands in the target, that withdraws the announcement.
func (b Book) Removed(h target.Header, stands func() bool) (grown bool) {
	if id := h.ID(); waiting.Has(b.Tx, id[:]) {
		waiting.Delete(b.Tx, id[:])
	}
	key := postKey(h.Target, h.Pointer.TISM)
	w, ok := announced.Get(b.Tx, key)
	if !ok || stands() {
		return false
	}
	announced.Delete(b.Tx, key)
	return b.add(Withdrawing(w))
}
