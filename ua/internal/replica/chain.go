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
	// dormant is true for a successor that was made before its time.
	dormant state.Table[bool] = "dormant" // target
	// dismissed has the final policy of each target that the user was kicked from.
	dismissed state.Table[target.Policy] = "dismissed" // target
)

type succession struct {
	Next  target.ID     `cbor:"1,keyasint"`
	Final target.Policy `cbor:"2,keyasint,omitzero"`
}

// Link makes one held target the successor of another, which ended with a
// verified policy, or the zero one if that is not known. The first link stands, and none may close a circle.
func (tx *Tx) Link(old Held, final target.Policy, next target.ID) {
	if slices.ContainsFunc(tx.from(next), func(t Held) bool { return t.ID == old.ID }) {
		return
	}
	if final.Target == old.ID {
		tx.KeepCharter(target.Charter{Descriptor: old.Descriptor, Policy: final})
	}
	successors.Init(tx.State, state.Row(old.ID[:]), succession{next, final})
	if tx.isDormant(next) {
		dormant.Set(tx.State, state.Row(next[:]), false)
	}
}

// Reenact has the agent told of a charter of the user's own that is here already.
func (tx *Tx) Reenact(charter target.Charter) { tx.enact(charter) }

// Reserve keeps a target from its name until it is linked.
func (tx *Tx) Reserve(id target.ID) { dormant.Init(tx.State, state.Row(id[:]), true) }

func (tx *Tx) isDormant(id target.ID) bool {
	is, _ := dormant.Get(tx.State, state.Row(id[:]))
	return is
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
	return slices.DeleteFunc(tx.Links(), func(t Held) bool { return tx.Replaced(t.ID) || tx.isDormant(t.ID) })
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

// Final returns the policy that fixes a target's list, if one does. What the
// state log has counts too, so no agent can hide it from a new device.
func (tx *Tx) Final(id target.ID) (final target.Policy, ok bool) {
	charter, _ := tx.Charter(id)
	linked, _ := successors.Get(tx.State, state.Row(id[:]))
	told, _ := dismissed.Get(tx.State, state.Row(id[:]))
	for _, p := range []target.Policy{charter.Policy, linked.Final, told} {
		if p.Final != (keys.Hash{}) && (!ok || p.Supersedes(&final)) {
			final, ok = p, true
		}
	}
	return final, ok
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
