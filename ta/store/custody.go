package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// custody reports whether the poster's agent must keep a large body, of which
// a home took no copy, and until when; zero is for ever.
func (tx *tx) custody(p *posting, c *target.Charter) (tism.Time, bool) {
	if c == nil || p.Mailing != nil || p.Holds == (tism.ID{}) || removed.Has(tx.Tx, removedKey(c.ID(), p.Outcome.Entry)) {
		return 0, false
	}
	t := tx.tism(p.Holds)
	if !t.Large() {
		return 0, false
	}
	ends := []tism.Time{t.Expires, c.Descriptor.Expires}
	if retention := c.Descriptor.Retention; retention != 0 {
		ends = append(ends, p.Outcome.Entry.Time().Add(retention.Duration()))
	}
	if ends = slices.DeleteFunc(ends, func(t tism.Time) bool { return t == 0 }); len(ends) == 0 {
		return 0, true
	}
	return slices.Min(ends), true
}

// takeCustody notes where to ask whether a posting's body is still wanted.
func (tx *tx) takeCustody(p *posting, c *target.Charter) {
	p.Ward = c.ID()
	custodies.Put(tx.Tx, removedKey(p.Ward, p.Outcome.Entry), kv.Mark{})
	if known, ok := wards.Get(tx.Tx, p.Ward[:]); !ok || c.Policy.Supersedes(&known.Policy) {
		wards.Put(tx.Tx, p.Ward[:], *c)
	}
}

// amendWard keeps up with the homes of a target that has custodies.
func (tx *tx) amendWard(c *target.Charter) {
	id := c.ID()
	if known, ok := wards.Get(tx.Tx, id[:]); ok && c.Policy.Supersedes(&known.Policy) {
		wards.Put(tx.Tx, id[:], *c)
	}
}

func (tx *tx) dropCustody(p *posting) {
	if p.Ward == (target.ID{}) {
		return
	}
	if custodies.Delete(tx.Tx, removedKey(p.Ward, p.Outcome.Entry)); !custodies.Any(tx.Tx, p.Ward[:]) {
		wards.Delete(tx.Tx, p.Ward[:])
	}
	p.Ward = target.ID{}
}

// endCustody lets go of the body of an entry that was removed or has expired.
func (tx *tx) endCustody(id target.EntryID) {
	if p, ok := postings.Get(tx.Tx, id[:]); ok && p.Entry == nil && p.Holds != (tism.ID{}) {
		tx.letGo(&p)
		tx.save(&p, false)
	}
}

// releaseVictim ends a custody at the word of a removal in a target, which has
// no say over the posts of any other.
func (tx *tx) releaseVictim(id target.ID, victim target.EntryID) {
	if custodies.Has(tx.Tx, removedKey(id, victim)) {
		tx.endCustody(victim)
	}
}

// releaseAll ends every custody for a target that has no list any more.
func (tx *tx) releaseAll(id target.ID) {
	for _, key := range custodies.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		tx.endCustody(target.EntryID(key[len(id):]))
	}
}

// Wards returns a page of the charters of the targets for which bodies are in
// custody here, after an ID.
func (s *Store) Wards(after target.ID) ([]target.Charter, error) {
	return read(s, func(tx *tx) ([]target.Charter, error) {
		return wards.Values(tx.Tx, kv.Range{After: after[:], Limit: page}), nil
	})
}

// Custodies returns up to [wire.MaxItems] of a target's entries whose bodies are
// in custody here, after one.
func (s *Store) Custodies(id target.ID, after target.EntryID) ([]target.EntryID, error) {
	return read(s, func(tx *tx) (ids []target.EntryID, _ error) {
		for key := range custodies.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: removedKey(id, after), Limit: wire.MaxItems}) {
			ids = append(ids, target.EntryID(key[len(id):]))
		}
		return ids, nil
	})
}

// Release ends the custodies that a target's charter, or some of its removals,
// leave no reason for. Their signatures have been checked.
type Release struct {
	Charter  *target.Charter
	Removals []target.Item
	// Posts are those that the removals were asked about.
	Posts []target.EntryID
}

//nolint:unparam // The results are those of every [Command].
func (c Release) apply(tx *tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	tx.amendWard(c.Charter)
	// A target that is kept here says for itself when it has ended.
	if t, err := tx.shared(id); c.Charter.Alive(tx.now) != nil && (err != nil || !t.Kept()) {
		tx.releaseAll(id)
	}
	barred := map[tism.ID]tism.Time{}
	for _, removal := range c.Removals {
		barred[removal.Entry.Bars] = max(barred[removal.Entry.Bars], removal.Entry.Time)
		for _, victim := range removal.Entry.Victims() {
			tx.releaseVictim(id, victim)
		}
	}
	for _, post := range c.Posts {
		if p, _ := postings.Get(tx.Tx, post[:]); post.Time() < barred[p.Holds] {
			tx.releaseVictim(id, post)
		}
	}
	return wire.Nothing{}, nil
}
