package tables

import (
	"cmp"
	"math"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Kept reports whether this agent has a full copy, which is never evicted: as a
// home, as the owner's agent, or as a former home that has yet to hand over.
// Any other target here is a cached copy.
func (t *Target) Kept() bool { return t.Owner != "" || t.Sponsor != "" && !t.Left }

// AtHome reports whether this agent is one of the target's homes.
func (t *Target) AtHome() bool { return t.Kept() && !t.Away }

// Leaving reports whether this agent is a former home that has yet to hand over.
func (t *Target) Leaving() bool { return t.Sponsor != "" && t.Away && !t.Left }

// AwayFrom reports whether an agent is not a home, by the policy or by its operator's wish.
func (t *Target) AwayFrom(here keys.Domain) bool {
	return t.Shed != NotShed || !slices.Contains(t.Charter.Policy.Homes(), here)
}

// Keepers returns the agents that keep the target, and so may list it without a
// grant: its homes, and its owner's agent where that is known.
func (t *Target) Keepers() []keys.Domain {
	homes := t.Charter.Policy.Homes()
	if owner := t.Lineage.Owner; owner != "" && !slices.Contains(homes, owner.Domain()) {
		homes = append(homes, owner.Domain())
	}
	return homes
}

// Sources returns the keepers, and the former homes that may still have entries
// which those lack. This agent may be among them.
func (t *Target) Sources() []keys.Domain { return Union(t.Keepers(), t.Lineage.Former) }

// Union returns a, and then those of b that it lacks.
func Union(a, b []keys.Domain) []keys.Domain {
	return append(slices.Clone(a), Except(b, a...)...)
}

// Except returns a copy of domains without some.
func Except(domains []keys.Domain, unwanted ...keys.Domain) []keys.Domain {
	return slices.DeleteFunc(slices.Clone(domains), func(d keys.Domain) bool { return slices.Contains(unwanted, d) })
}

// Others returns the target's sources, apart from this agent.
func (tx *Tx) Others(t *Target) []keys.Domain { return Except(t.Sources(), tx.Domain) }

// Charted returns a target that this agent keeps, or of which it was a home.
func (tx *Tx) Charted(id target.ID) (*Target, error) {
	t, err := tx.Target(id)
	if err == nil && !t.Kept() && !t.Left {
		return nil, tx.NoTarget()
	}
	return t, err
}

// IsReplicated reports whether a target is kept both here and elsewhere.
func (tx *Tx) IsReplicated(t *Target) bool { return t.Kept() && len(tx.Others(t)) > 0 }

// PutTarget stores a target, and keeps the indexes of targets in step.
func (tx *Tx) PutTarget(t *Target) {
	id := t.Charter.ID()
	Targets.Put(tx.Tx, id[:], *t)
	delete(tx.homes, id)
	tx.index(Replicated, id, tx.IsReplicated(t))
	tx.index(Duties, id, t.HasDuties())
}

func (tx *Tx) index(table kv.Table[kv.Mark], id target.ID, belongs bool) {
	if belongs {
		table.Put(tx.Tx, id[:], kv.Mark{})
	} else {
		table.Delete(tx.Tx, id[:])
	}
}

// Recharge moves what a target's entries cost to its present payer, as it turns
// from a cached copy into a kept one, or back, or its owner moves.
func (tx *Tx) Recharge(t *Target) {
	payer := cmp.Or(Payer(t.Owner), t.Payer()) // as in [Tx.Merge]
	for _, id := range tx.Listed(t.Charter.ID()) {
		e, _ := Entries.Get(tx.Tx, id[:])
		item, cached := tx.Item(e.Entry), tx.CachedWeight(e)
		tx.Charge(e.Payer, -e.Entry.Weight())
		tx.Charge(payer, e.Entry.Weight())
		kept := e.Extent && Extent(e.Payer != CachePayer && t.Kept())
		if item.TISM != nil {
			tx.NoteCorrespondent(t, e.Entry.Pointer.Home)
			tx.Hold(e.Entry.Pointer.TISM, item.TISM, payer, kept)
			tx.Release(e.Entry.Pointer.TISM, e.Payer, e.Extent)
		}
		e.Payer, e.Extent = payer, kept
		Entries.Put(tx.Tx, id[:], e)
		tx.Tally(e.Entry.Target, tx.CachedWeight(e)-cached)
		if t.Kept() && kept != WithBody && t.Extent(item) == WithBody {
			Lacking.Put(tx.Tx, EntryKey(e.Entry.Target, id), kv.Mark{})
		} else {
			Lacking.Delete(tx.Tx, EntryKey(e.Entry.Target, id))
		}
	}
}

// Listed returns a target's whole list, oldest first.
func (tx *Tx) Listed(id target.ID) []target.EntryID { return tx.oldest(id, math.MaxInt) }

// oldest returns the start of a target's list.
func (tx *Tx) oldest(id target.ID, limit int) (ids []target.EntryID) {
	for entryID, err := range tx.Lists.Of(id).All() {
		if tx.Fail(err); err != nil || len(ids) == limit {
			break
		}
		ids = append(ids, target.EntryID(entryID))
	}
	return ids
}

// Shedding is how far the operator has withdrawn from being a target's home.
type Shedding uint8

// The stages of shedding.
const (
	NotShed Shedding = iota
	// HandingOver keeps the copy until the other homes have all of it.
	HandingOver
	// Discarding gives it up whatever they have.
	Discarding
)

// Appointment is a home's request to cache a target, with or without readers
// here, and to answer look-ups in its place.
type Appointment struct {
	By    keys.Domain `cbor:"1,keyasint"`
	Until tism.Time   `cbor:"2,keyasint"`
}

// Patron returns the home that this agent stands in for, if there is one.
func (t *Target) Patron(now tism.Time) keys.Domain {
	if t.Appointed.Until <= now || t.Kept() || !slices.Contains(t.Charter.Policy.Homes(), t.Appointed.By) {
		return ""
	}
	return t.Appointed.By
}
