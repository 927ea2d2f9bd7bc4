package notebook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// KeepLeaver makes a note for a target's owner of a reader who was disabled at some time,
// unless it has before. Those of one target and one agent share the start of their IDs, by
// which they are counted.
func (b Book) KeepLeaver(owner keys.Name, leaver wire.Leaver, since tism.Time) error {
	const shared = 5
	source, own := keys.Sum("leavers", leaver.Target[:], []byte(leaver.Address.Domain())), keys.Sum("leaver", since.Bytes(), []byte(leaver.Address))
	n := note{ID: wire.NoteID(kv.Join(source[:shared], own[:])), Account: owner, Arrived: b.Now, Note: &wire.Note{}, Leaver: &leaver}
	switch {
	case notes.Has(b.Tx, noteKey(owner, n.ID)):
		return nil
	case notes.Count(b.Tx, kv.Range{Prefix: kv.Join(kv.Word(owner), source[:shared])}) >= wire.MaxFarewells, b.Ledger.Afford(n.payer(), n.weight()) != nil:
		return wire.Full.Errorf("the target's owner has no room for more just now")
	}
	b.Ledger.Charge(n.payer(), n.weight())
	notes.Put(b.Tx, noteKey(owner, n.ID), n)
	waiting.Put(b.Tx, n.waitingKey(), kv.Mark{})
	return nil
}

// Erase deletes some of an account's notes, and returns how many.
func (b Book) Erase(account keys.Name, limit int) int {
	some := notes.Values(b.Tx, kv.Range{Prefix: kv.Word(account), Limit: limit})
	for _, n := range some {
		key := kv.Join([]byte{noteEnds}, noteKey(account, n.ID))
		b.Ledger.Reschedule(key, n.Arrived.Add(wire.TrailTerm), 0)
		waiting.Delete(b.Tx, n.waitingKey())
		b.Expire(key)
	}
	return len(some)
}
