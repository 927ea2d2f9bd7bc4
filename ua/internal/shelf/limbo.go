package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Another device may have moved or copied a message whose last copy this one is
// told to delete. So that copy first goes to limbo, a folder that nobody is shown,
// and the message is destroyed only once the state log has been read again.
const limbo FolderID = "\x00limbo"

// doomed has the clock of the place from which a copy was put in limbo, or zero
// if it had never been moved. It is this device's alone.
const doomed kv.Table[tism.Time] = "doomed" // message, blinded slot

func (tx Tx) doomKey(id tism.ID, slot Slot) kv.Key { return kv.Join(id[:], tx.Blind(string(slot))) }

func placeClock(placed []state.Field, slot Slot) tism.Time {
	if at := slices.IndexFunc(placed, func(f state.Field) bool { return f.Column == string(slot) }); at >= 0 {
		return placed[at].Clock
	}
	return 0
}

// withLimbo puts the doomed ones of some copies in limbo, and last.
func (tx Tx) withLimbo(id tism.ID, copies []Copy, placed []state.Field) []Copy {
	if !doomed.Any(tx.DB, id[:]) {
		return copies
	}
	var live, dead []Copy
	for _, c := range copies {
		if clock, ok := doomed.Get(tx.DB, tx.doomKey(id, c.Slot)); ok && clock == placeClock(placed, c.Slot) {
			c.Folder = limbo
			dead = append(dead, c)
		} else {
			live = append(live, c)
		}
	}
	return append(live, dead...)
}

// Gone reports whether the message has no copy left that the user can see.
func (m Message) Gone() bool { return m.Copies[0].Folder == limbo }

// Last reports whether it has one at most.
func (m Message) Last() bool { return len(m.Copies) == 1 || m.Copies[1].Folder == limbo }

// Drop deletes a copy. If that is its message's last, [Tx.Destroy] does the rest.
func (tx Tx) Drop(m Message, c Copy) {
	if m.Last() {
		doomed.Put(tx.DB, tx.doomKey(m.ID, c.Slot), placeClock(tx.placedSince(m.ID, tx.freshSince(m)), c.Slot))
	} else {
		tx.setPlace(m.ID, c.Slot, "")
	}
	tx.refile(m)
}

// Doomed returns the messages that have had a copy put in limbo.
func (tx Tx) Doomed() (ids []tism.ID) {
	for key := range doomed.ScanKeys(tx.DB, kv.Range{}) {
		ids = append(ids, tism.ID(key))
	}
	return slices.Compact(ids)
}

// Destroy deletes what is still in limbo of some messages. Call it only with
// those that were doomed before the state log was last read to its end.
func (tx Tx) Destroy(ids []tism.ID) {
	var gone []tism.ID
	for _, id := range ids {
		for _, key := range doomed.Keys(tx.DB, kv.Range{Prefix: id[:]}) {
			doomed.Delete(tx.DB, key)
		}
		m, ok := tx.get(id[:])
		if ok && m.Gone() {
			gone = append(gone, id)
		} else if ok {
			for _, c := range m.Copies {
				if c.Folder == limbo {
					tx.setPlace(id, c.Slot, "")
				}
			}
			tx.refile(m)
		}
	}
	tx.delete(gone, false)
}
