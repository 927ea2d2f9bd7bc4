package replica

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// A rotation replaces a target by a successor. The targets that follow one
// another in this way are the links of a chain, which has one name and folder.
const (
	successors state.Table[succession] = "successor" // target
	// reserved has the target that each successor of the user's own was made for.
	reserved state.Table[target.ID] = "reserved" // successor
	// dismissed has the final policy of each target that the user was kicked from.
	dismissed state.Table[target.Policy] = "dismissed" // target
)

type succession struct {
	Next  target.ID     `cbor:"1,keyasint"`
	Final target.Policy `cbor:"2,keyasint,omitzero"`
	// List stands in for Final in a link that was found from its successor.
	List keys.Hash `cbor:"3,keyasint,omitzero"`
}

// Link makes one held target the successor of another, which ended with a
// verified policy, or the zero one if that is not known. None may close a circle.
//
// A member's first link stands. An owner's last one does: a device links only
// what it sees unlinked, so an earlier link had not been logged, nor told to anyone.
func (tx *Tx) Link(old Held, final target.Policy, next target.ID) {
	if slices.ContainsFunc(tx.from(next), func(t Held) bool { return t.ID == old.ID }) {
		return
	}
	if final.Target == old.ID {
		tx.KeepCharter(target.Charter{Descriptor: old.Descriptor, Policy: final})
	}
	write := successors.Init
	if old.Owns() {
		write = successors.Set
	}
	write(tx.State, state.Row(old.ID[:]), succession{Next: next, Final: final})
}

// LinkBack is Link by the word of the successor, which has the final list's hash.
// The caller sees to it that old is not the head of next's chain.
func (tx *Tx) LinkBack(old target.ID, list keys.Hash, next target.ID) {
	successors.Init(tx.State, state.Row(old[:]), succession{Next: next, List: list})
}

// Reenact has the agent told of a charter of the user's own that is here already.
func (tx *Tx) Reenact(charter target.Charter) { tx.enact(charter) }

// Reserve keeps a target from its name for as long as it is not old's successor.
func (tx *Tx) Reserve(next, old target.ID) { reserved.Init(tx.State, state.Row(next[:]), old) }

// Reserved returns the targets that the user has made to succeed one.
func (tx *Tx) Reserved(old target.ID) (all []Held) {
	for key, from := range reserved.All(tx.State) {
		if from != old {
			continue
		}
		if t, ok := tx.Held(target.ID(key.Row)); ok && t.Owns() {
			all = append(all, t)
		}
	}
	return all
}

// Forsaken maps each target that the user has made in vain to the one that it was
// to succeed, which has gone on to another.
func (tx *Tx) Forsaken() map[target.ID]target.ID {
	all := map[target.ID]target.ID{}
	for key, old := range reserved.All(tx.State) {
		if s, linked := successors.Get(tx.State, state.Row(old[:])); linked && s.Next != target.ID(key.Row) {
			all[target.ID(key.Row)] = old
		}
	}
	return all
}

// Dormant reports whether a target was made to succeed old, and does not.
func (tx *Tx) Dormant(id target.ID) (old target.ID, is bool) {
	old, is = reserved.Get(tx.State, state.Row(id[:]))
	s, _ := successors.Get(tx.State, state.Row(old[:]))
	return old, is && s.Next != id
}

// Successor returns the target that has replaced one.
func (tx *Tx) Successor(id target.ID) (Held, bool) {
	if s, ok := successors.Get(tx.State, state.Row(id[:])); ok {
		return tx.Held(s.Next)
	}
	return Held{}, false
}

// Replaced reports whether a target has a successor here.
func (tx *Tx) Replaced(id target.ID) bool {
	_, ok := tx.Successor(id)
	return ok
}

// from returns a link and those after it.
func (tx *Tx) from(id target.ID) (links []Held) {
	seen := map[target.ID]bool{}
	for t, ok := tx.Held(id); ok && !seen[t.ID]; t, ok = tx.Successor(t.ID) {
		links, seen[t.ID] = append(links, t), true
	}
	return links
}

// Head returns the latest link of the chain that a target is in.
func (tx *Tx) Head(id target.ID) (Held, bool) {
	if links := tx.from(id); len(links) > 0 {
		return links[len(links)-1], true
	}
	return Held{}, false
}

// Chain returns the links that the user holds up to one, oldest first.
func (tx *Tx) Chain(head Held) []Held {
	before := map[target.ID]target.ID{}
	for key, s := range successors.All(tx.State) {
		before[s.Next] = target.ID(key.Row)
	}
	var links []Held
	for t, ok := head, true; ok; {
		id := t.ID
		links = append(links, t)
		t, ok = tx.Held(before[id])
		delete(before, id)
	}
	slices.Reverse(links)
	return links
}

// Named returns the latest link of each chain, in order of their names.
func (tx *Tx) Named() []Held {
	return slices.DeleteFunc(tx.Links(), func(t Held) bool {
		_, dormant := tx.Dormant(t.ID)
		return dormant || tx.Replaced(t.ID)
	})
}

// Dismiss records that a target has gone on without the user.
func (tx *Tx) Dismiss(t Held, final target.Policy) {
	tx.KeepCharter(target.Charter{Descriptor: t.Descriptor, Policy: final})
	dismissed.Init(tx.State, state.Row(t.ID[:]), final)
}

// Dismissed reports whether the user has been told so.
func (tx *Tx) Dismissed(id target.ID) bool {
	_, told := dismissed.Get(tx.State, state.Row(id[:]))
	return told
}

// Final returns the policy that fixes a target's list, if one does. The one in the
// state log stands, so no agent can hide it from a new device, and whoever still
// has the owner key, such as a former owner, cannot sign another list.
func (tx *Tx) Final(id target.ID) (target.Policy, bool) {
	linked, _ := successors.Get(tx.State, state.Row(id[:]))
	told, _ := dismissed.Get(tx.State, state.Row(id[:]))
	charter, _ := tx.Charter(id)
	for _, p := range []target.Policy{linked.Final, told, charter.Policy} {
		if p.Final != (keys.Hash{}) {
			return p, true
		}
	}
	return target.Policy{}, false
}

// FinalHash returns the hash of a target's final list, if it has one.
func (tx *Tx) FinalHash(id target.ID) (keys.Hash, bool) {
	if linked, _ := successors.Get(tx.State, state.Row(id[:])); linked.List != (keys.Hash{}) {
		return linked.List, true
	}
	final, ok := tx.Final(id)
	return final.Final, ok
}

// Destroyed reports whether a target is, and its chain with it. Whoever has only an
// earlier link's owner key, as a former owner does, cannot take that from devices.
func (tx *Tx) Destroyed(id target.ID) bool {
	gone := func(id target.ID) bool {
		charter, _ := tx.Charter(id)
		return charter.Policy.Phase == target.Destroyed
	}
	if !gone(id) {
		return false
	}
	head, held := tx.Head(id)
	return held && gone(head.ID)
}

// PresentTitle returns a target's title as its owner last gave it.
func (tx *Tx) PresentTitle(t Held) target.Title {
	if charter, ok := tx.Charter(t.ID); ok {
		if title, err := t.OpenTitle(charter.Policy.Title); err == nil {
			return title
		}
	}
	return t.Title
}

// Posts returns the headers of a target's posts, those that were removed too.
func (tx *Tx) Posts(id target.ID) []target.Header {
	return slices.DeleteFunc(tx.before(id, tism.MaxTime), func(h target.Header) bool { return h.Pointer == nil })
}
