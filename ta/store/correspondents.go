package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// correspondent is an agent that has posted to a target kept here, or listed it.
// It would go on asking homes that the target has left, unless it is told.
type correspondent struct {
	// Owed is set while it has yet to be told of a change of homes.
	Owed bool `cbor:"1,keyasint,omitempty"`
}

func correspondentKey(id target.ID, domain keys.Domain) kv.Key {
	return kv.Join(id[:], kv.Word(domain))
}

func correspondentOf(key kv.Key) keys.Domain { return keys.Domain(key[len(target.ID{}) : len(key)-1]) }

// wouldNote reports whether a domain is to be added to a target's correspondents.
func (tx *tx) wouldNote(t *Target, domain keys.Domain) bool {
	id := t.Charter.Policy.Target
	return domain != tx.domain && t.Kept() && t.Role == plainRole && t.Charter.Alive(tx.now) == nil &&
		!correspondents.Has(tx.Tx, correspondentKey(id, domain)) &&
		correspondents.Count(tx.Tx, kv.Range{Prefix: id[:]}) < wire.MaxCorrespondents
}

func (tx *tx) noteCorrespondent(t *Target, domain keys.Domain) {
	if tx.wouldNote(t, domain) {
		correspondents.Put(tx.Tx, correspondentKey(t.Charter.Policy.Target, domain), correspondent{})
	}
}

// NoteVisits records that an agent has shown its right to list some targets.
func (s *Store) NoteVisits(from keys.Domain, ids []target.ID) error {
	fresh, err := read(s, func(tx *tx) ([]target.ID, error) {
		return slices.DeleteFunc(slices.Clone(ids), func(id target.ID) bool {
			if correspondents.Has(tx.Tx, correspondentKey(id, from)) {
				return true
			}
			t, err := tx.shared(id)
			return err != nil || !tx.wouldNote(t, from)
		}), nil
	})
	if len(fresh) > 0 {
		_, err = Do(s, Visited{from, fresh})
	}
	return err
}

// Visited makes an agent a correspondent of some targets.
type Visited struct {
	From    keys.Domain
	Targets []target.ID
}

func (c Visited) apply(tx *tx) (wire.Nothing, error) {
	for _, id := range c.Targets {
		if t, err := tx.shared(id); err == nil {
			tx.noteCorrespondent(t, c.From)
		}
	}
	return wire.Nothing{}, nil
}

// Introduce makes correspondents of the agents of a target's members. They are owed
// its policy if a former home, which would have told them, has yet to hand over or is gone.
type Introduce wire.CanvassRequest

//nolint:unparam // The results are those of every [Command].
func (c Introduce) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	for _, domain := range c.Members {
		tx.noteCorrespondent(t, domain)
	}
	if (len(t.Lineage.Former) > 0 || tx.cameAlone(t.Owner)) && len(c.Members) > 0 {
		tx.oweCorrespondents(t)
		tx.put(t)
		tx.changes.Policies = append(tx.changes.Policies, c.Target)
	}
	return wire.Nothing{}, nil
}

// oweCorrespondents makes a target's charter due to all but its sources, who get
// it with its lineage.
func (tx *tx) oweCorrespondents(t *Target) {
	id, sources := t.Charter.ID(), t.Sources()
	t.Heralding = false
	for _, key := range correspondents.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		owed := !slices.Contains(sources, correspondentOf(key))
		correspondents.Put(tx.Tx, key, correspondent{owed})
		t.Heralding = t.Heralding || owed
	}
}

func (tx *tx) forgetCorrespondents(id target.ID) {
	for _, key := range correspondents.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		correspondents.Delete(tx.Tx, key)
	}
}

// Owed returns the correspondents that have yet to be told of a target's homes.
func (s *Store) Owed(id target.ID) ([]keys.Domain, error) {
	return read(s, func(tx *tx) ([]keys.Domain, error) { return tx.owed(id), nil })
}

func (tx *tx) owed(id target.ID) (domains []keys.Domain) {
	for key, c := range correspondents.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if c.Owed {
			domains = append(domains, correspondentOf(key))
		}
	}
	return domains
}

// Heralded records that some correspondents have a charter, or are given up on.
type Heralded struct {
	Charter *target.Charter
	Domains []keys.Domain
}

//nolint:unparam // The results are those of every [Command].
func (c Heralded) apply(tx *tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	t, err := tx.target(id)
	if err != nil || t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		return wire.Nothing{}, err
	}
	for _, domain := range c.Domains {
		if key := correspondentKey(id, domain); correspondents.Has(tx.Tx, key) {
			correspondents.Put(tx.Tx, key, correspondent{})
		}
	}
	if t.Heralding = len(tx.owed(id)) > 0; t.Left && !t.Heralding {
		tx.forgetCorrespondents(id)
	}
	tx.put(t)
	return wire.Nothing{}, nil
}
