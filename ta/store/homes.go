package store

import (
	"cmp"
	"math"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
)

// Kept reports whether this agent has a full copy, which is never evicted: as a
// home, as the owner's agent, or as a former home that has yet to hand over.
// Any other target here is a cached copy.
func (t *Target) Kept() bool { return t.Owner != "" || t.Sponsor != "" && !t.Left }

// AtHome reports whether this agent is one of the target's homes.
func (t *Target) AtHome() bool { return t.Kept() && !t.Away }

// Leaving reports whether this agent is a former home that has yet to hand over.
func (t *Target) Leaving() bool { return t.Sponsor != "" && t.Away && !t.Left }

func (t *Target) awayFrom(here keys.Domain) bool {
	return t.Shed != notShed || !slices.Contains(t.Charter.Policy.Homes(), here)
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
func (t *Target) Sources() []keys.Domain { return union(t.Keepers(), t.Lineage.Former) }

func union(a, b []keys.Domain) []keys.Domain {
	return append(slices.Clone(a), except(b, a...)...)
}

func except(domains []keys.Domain, unwanted ...keys.Domain) []keys.Domain {
	return slices.DeleteFunc(slices.Clone(domains), func(d keys.Domain) bool { return slices.Contains(unwanted, d) })
}

// others returns the target's sources, apart from this agent.
func (tx *tx) others(t *Target) []keys.Domain { return except(t.Sources(), tx.domain) }

// Charted returns a target that this agent speaks for: one that it keeps, or of
// which it was a home. Strangers must not learn what is merely cached.
func (s *Store) Charted(id target.ID) (*Target, error) {
	return read(s, func(tx *tx) (*Target, error) { return tx.charted(id) })
}

func (tx *tx) charted(id target.ID) (*Target, error) {
	t, err := tx.target(id)
	if err == nil && !t.Kept() && !t.Left {
		return nil, tx.noTarget()
	}
	return t, err
}

func (tx *tx) isReplicated(t *Target) bool { return t.Kept() && len(tx.others(t)) > 0 }

// put stores a target, and keeps the indexes of targets in step.
func (tx *tx) put(t *Target) {
	id := t.Charter.ID()
	targets.Put(tx.Tx, id[:], *t)
	delete(tx.homes, id)
	tx.index(replicated, id, tx.isReplicated(t))
	tx.index(duties, id, t.hasDuties())
}

func (tx *tx) index(table kv.Table[kv.Mark], id target.ID, belongs bool) {
	if belongs {
		table.Put(tx.Tx, id[:], kv.Mark{})
	} else {
		table.Delete(tx.Tx, id[:])
	}
}

// recharge moves what a target's entries cost to its present payer, as it turns
// from a cached copy into a kept one, or back, or its owner moves.
func (tx *tx) recharge(t *Target) {
	payer := cmp.Or(payer(t.Owner), t.payer()) // as in [tx.merge]
	for _, id := range tx.listed(t.Charter.ID()) {
		e, _ := entries.Get(tx.Tx, id[:])
		item, cached := tx.item(e.Entry), tx.cachedWeight(e)
		tx.charge(e.Payer, -e.Entry.Weight())
		tx.charge(payer, e.Entry.Weight())
		kept := e.Extent && extent(e.Payer != cachePayer && t.Kept())
		if item.TISM != nil {
			tx.noteCorrespondent(t, e.Entry.Pointer.Home)
			tx.hold(e.Entry.Pointer.TISM, item.TISM, payer, kept)
			tx.release(e.Entry.Pointer.TISM, e.Payer, e.Extent)
		}
		e.Payer, e.Extent = payer, kept
		entries.Put(tx.Tx, id[:], e)
		tx.tally(e.Entry.Target, tx.cachedWeight(e)-cached)
		if t.Kept() && kept != withBody && t.extent(item) == withBody {
			lacking.Put(tx.Tx, removedKey(e.Entry.Target, id), kv.Mark{})
		} else {
			lacking.Delete(tx.Tx, removedKey(e.Entry.Target, id))
		}
	}
}

// listed returns a target's whole list, oldest first.
func (tx *tx) listed(id target.ID) []target.EntryID { return tx.oldest(id, math.MaxInt) }

// oldest returns the start of a target's list.
func (tx *tx) oldest(id target.ID, limit int) (ids []target.EntryID) {
	for entryID, err := range tx.lists.Of(id).All() {
		if tx.Fail(err); err != nil || len(ids) == limit {
			break
		}
		ids = append(ids, target.EntryID(entryID))
	}
	return ids
}
