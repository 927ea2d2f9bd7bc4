package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// custody reports whether the poster's agent must keep a large body, of which
// a home took no copy, and until when; zero is for ever.
func (tx *Tx) custody(p *Posting, c *target.Charter) (tism.Time, bool) {
	if c == nil || p.Mailing != nil || p.Holds == (tism.ID{}) || removed.Has(tx.Tx, EntryKey(c.ID(), p.Outcome.Entry)) {
		return 0, false
	}
	t := tx.TISM(p.Holds)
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
func (tx *Tx) takeCustody(p *Posting, c *target.Charter) {
	p.Ward = c.ID()
	Custodies.Put(tx.Tx, EntryKey(p.Ward, p.Outcome.Entry), kv.Mark{})
	if known, ok := Wards.Get(tx.Tx, p.Ward[:]); !ok || c.Policy.Supersedes(&known.Policy) {
		Wards.Put(tx.Tx, p.Ward[:], *c)
	}
}

// AmendWard keeps up with the homes of a target that has custodies.
func (tx *Tx) AmendWard(c *target.Charter) {
	id := c.ID()
	if known, ok := Wards.Get(tx.Tx, id[:]); ok && c.Policy.Supersedes(&known.Policy) {
		Wards.Put(tx.Tx, id[:], *c)
	}
}

// DropCustody undoes takeCustody. The posting still holds its body.
func (tx *Tx) DropCustody(p *Posting) {
	if p.Ward == (target.ID{}) {
		return
	}
	if Custodies.Delete(tx.Tx, EntryKey(p.Ward, p.Outcome.Entry)); !Custodies.Any(tx.Tx, p.Ward[:]) {
		Wards.Delete(tx.Tx, p.Ward[:])
	}
	p.Ward = target.ID{}
}

// endCustody lets go of the body of an entry that was removed or has expired.
func (tx *Tx) endCustody(id target.EntryID) {
	if p, ok := Postings.Get(tx.Tx, id[:]); ok && p.Entry == nil && p.Holds != (tism.ID{}) {
		tx.LetGo(&p)
		tx.Save(&p, false)
	}
}

// ReleaseVictim ends a custody at the word of a removal in a target, which has
// no say over the posts of any other.
func (tx *Tx) ReleaseVictim(id target.ID, victim target.EntryID) {
	if Custodies.Has(tx.Tx, EntryKey(id, victim)) {
		tx.endCustody(victim)
	}
}

// ReleaseAll ends every custody for a target that has no list any more.
func (tx *Tx) ReleaseAll(id target.ID) {
	for _, key := range Custodies.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		tx.endCustody(target.EntryID(key[len(id):]))
	}
}
