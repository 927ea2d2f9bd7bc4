package replica

import (
	"bytes"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// left has the targets that the user has left or destroyed. Their keys stay in
// the state log, as all keys do, and their names are free again.
const left state.Table[bool] = "left" // target

// HasLeft reports whether the user has left a target, and not come back.
func (tx *Tx) HasLeft(id target.ID) bool {
	gone, _ := left.Get(tx.State, state.Row(id[:]))
	return gone
}

// Leave takes a target from those that are named, and its list from this
// device. The user's other devices follow at their next [Tx.Expire].
func (tx *Tx) Leave(id target.ID) {
	left.Set(tx.State, state.Row(id[:]), true)
	tx.forget(id)
}

// Return undoes Leave, under a title that may be new.
func (tx *Tx) Return(t Held) {
	left.Set(tx.State, state.Row(t.ID[:]), false)
	titles.Set(tx.State, state.Row(t.ID[:]), t.Title)
}

// Ungrant has the next sync follow a target afresh, if it is still named then.
func (tx *Tx) Ungrant(id target.ID) { grants.Delete(tx.DB, id[:]) }

// Lingering returns the targets that another device has left, and whose lists are still here.
func (tx *Tx) Lingering() (all []Held) {
	for key, gone := range left.All(tx.State) {
		if !gone || !entries.Any(tx.DB, key.Row) {
			continue
		}
		if t, ok := tx.Held(target.ID(key.Row)); ok {
			all = append(all, t)
		}
	}
	return all
}

func (tx *Tx) forgetLeft() {
	var gone []target.ID
	for key, is := range left.All(tx.State) {
		if is {
			gone = append(gone, target.ID(key.Row))
		}
	}
	for _, id := range gone {
		tx.forget(id)
	}
}

// forget writes nothing if there is nothing to forget, as at most syncs.
func (tx *Tx) forget(id target.ID) {
	tx.dropBefore(id, tism.MaxTime)
	for _, key := range unopened.Keys(tx.DB, kv.Range{Prefix: id[:]}) {
		unopened.Delete(tx.DB, key)
	}
	if grants.Has(tx.DB, id[:]) {
		tx.Ungrant(id)
	}
	if !behind.Has(tx.DB, id[:]) {
		behind.Put(tx.DB, id[:], kv.Mark{})
	}
}

// Returned returns the user's own targets whose lists this device has dropped, and
// should have again.
func (tx *Tx) Returned() (own []Held) {
	for _, key := range behind.Keys(tx.DB, kv.Range{}) {
		if t, ok := tx.Held(target.ID(key)); ok && t.Owns() && !tx.HasLeft(t.ID) {
			own = append(own, t)
		}
	}
	return own
}

// MessagesIn returns the messages that are posted in a target, once each.
func (tx *Tx) MessagesIn(id target.ID) (all []tism.ID) {
	for _, e := range entries.Scan(tx.DB, kv.Range{Prefix: id[:]}) {
		if e.boxed() {
			all = append(all, e.Message)
		}
	}
	slices.SortFunc(all, func(a, b tism.ID) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(all)
}
