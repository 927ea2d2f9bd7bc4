package keeping

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Enact makes a target in an account, or gives it a policy that supersedes its
// present one. A policy that does not is ignored.
type Enact struct {
	Account keys.Name
	Charter *target.Charter
	// Claim has been checked. It shows the homes that this is the owner's agent.
	Claim target.Claim
	// Final is as in [wire.EnactRequest].
	Final []target.EntryID
}

// Apply implements [store.Command].
func (c Enact) Apply(tx *tables.Tx) (wire.Cursor, error) {
	if err := tx.Resident(c.Account); err != nil {
		return wire.Cursor{}, err
	}
	t, err := tx.Target(c.Charter.ID())
	switch {
	case err != nil:
		t = &tables.Target{Charter: *c.Charter, Owner: c.Account}
		c.claim(tx, t)
		err = tx.Establish(t)
		return tx.Head(), err
	case !t.Guarded() && c.Claim != target.Claim{} && tx.CameAlone(c.Account):
		// It is cached or mirrored here, and has no other owner's agent left.
		tx.Reassign(t, func() { t.Owner, t.Sponsor, t.Left, t.Shed, t.Shared = c.Account, "", false, tables.NotShed, true })
		tx.AddFollow(c.Account, tables.Follow{Target: c.Charter.ID()})
	case t.Owner != c.Account:
		return wire.Cursor{}, wire.Denied.Errorf("this target belongs to another account")
	}
	c.claim(tx, t)
	if c.Charter.Policy.Supersedes(&t.Charter.Policy) {
		if err = tx.Supports(t, c.Charter); err == nil {
			tx.Amend(t, c.Charter)
		}
	}
	if err == nil && t.Unsealed() && target.FinalHash(c.Final) == t.Charter.Policy.Final {
		tx.Seal(t, c.Final)
	}
	return tx.Head(), err
}

func (c Enact) claim(tx *tables.Tx, t *tables.Target) {
	if c.Claim != (target.Claim{}) {
		t.Lineage.Owner, t.Lineage.Claim = c.Account.At(tx.Domain), c.Claim
	}
}
