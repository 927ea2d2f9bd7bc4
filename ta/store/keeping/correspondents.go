package keeping

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// NoteVisits records that an agent has shown its right to list some targets.
func NoteVisits(s *store.Store, from keys.Domain, ids []target.ID) error {
	fresh, err := store.Read(s, func(tx *tables.Tx) ([]target.ID, error) {
		return slices.DeleteFunc(slices.Clone(ids), func(id target.ID) bool {
			if tables.Correspondents.Has(tx.Tx, tables.CorrespondentKey(id, from)) {
				return true
			}
			t, err := tx.Shared(id)
			return err != nil || !tx.WouldNote(t, from)
		}), nil
	})
	if len(fresh) > 0 {
		_, err = store.Do(s, Visited{from, fresh})
	}
	return err
}

// Visited makes an agent a correspondent of some targets.
type Visited struct {
	From    keys.Domain
	Targets []target.ID
}

// Apply implements [store.Command].
func (c Visited) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, id := range c.Targets {
		if t, err := tx.Shared(id); err == nil {
			tx.NoteCorrespondent(t, c.From)
		}
	}
	return wire.Nothing{}, nil
}

// Introduce makes correspondents of the agents of a target's members. They are owed
// its policy if a former home, which would have told them, has yet to hand over or is gone.
type Introduce wire.CanvassRequest

// Apply implements [store.Command].
func (c Introduce) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	for _, domain := range c.Members {
		tx.NoteCorrespondent(t, domain)
	}
	if (len(t.Lineage.Former) > 0 || tx.CameAlone(t.Owner)) && len(c.Members) > 0 {
		tx.OweCorrespondents(t)
		tx.PutTarget(t)
		tx.Changes.Policies = append(tx.Changes.Policies, c.Target)
	}
	return wire.Nothing{}, nil
}

// Owed returns the correspondents that have yet to be told of a target's homes.
func Owed(s *store.Store, id target.ID) ([]keys.Domain, error) {
	return store.Read(s, func(tx *tables.Tx) ([]keys.Domain, error) { return owed(tx, id), nil })
}

func owed(tx *tables.Tx, id target.ID) (domains []keys.Domain) {
	for key, c := range tables.Correspondents.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if c.Owed {
			domains = append(domains, tables.CorrespondentOf(key))
		}
	}
	return domains
}

// Heralded records that some correspondents have a charter, or are given up on.
type Heralded struct {
	Charter *target.Charter
	Domains []keys.Domain
}

// Apply implements [store.Command].
func (c Heralded) Apply(tx *tables.Tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	t, err := tx.Target(id)
	if err != nil || t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		return wire.Nothing{}, err
	}
	for _, domain := range c.Domains {
		if key := tables.CorrespondentKey(id, domain); tables.Correspondents.Has(tx.Tx, key) {
			tables.Correspondents.Put(tx.Tx, key, tables.Correspondent{})
		}
	}
	if t.Heralding = len(owed(tx, id)) > 0; t.Left && !t.Heralding {
		tx.ForgetCorrespondents(id)
	}
	tx.PutTarget(t)
	return wire.Nothing{}, nil
}
