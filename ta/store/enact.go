package store

import (
	"cmp"
	"slices"

	"example.org/ums/keys"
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

func (c Enact) apply(tx *tx) (wire.Cursor, error) {
	if err := tx.resident(c.Account); err != nil {
		return wire.Cursor{}, err
	}
	t, err := tx.target(c.Charter.ID())
	switch {
	case err != nil:
		t = &Target{Charter: *c.Charter, Owner: c.Account}
		c.claim(tx, t)
		err = tx.establish(t)
		return tx.head(), err
	case !t.Guarded() && c.Claim != target.Claim{} && tx.cameAlone(c.Account):
		// It is cached or mirrored here, and has no other owner's agent left.
		tx.reassign(t, func() { t.Owner, t.Sponsor, t.Left, t.Shed, t.Shared = c.Account, "", false, notShed, true })
		tx.addFollow(c.Account, follow{Target: c.Charter.ID()})
	case t.Owner != c.Account:
		return wire.Cursor{}, wire.Denied.Errorf("this target belongs to another account")
	}
	c.claim(tx, t)
	if c.Charter.Policy.Supersedes(&t.Charter.Policy) {
		if err = tx.supports(t, c.Charter); err == nil {
			tx.amend(t, c.Charter)
		}
	}
	if err == nil && t.Unsealed() && target.FinalHash(c.Final) == t.Charter.Policy.Final {
		tx.seal(t, c.Final)
	}
	return tx.head(), err
}

func (c Enact) claim(tx *tx, t *Target) {
	if c.Claim != (target.Claim{}) {
		t.Lineage.Owner, t.Lineage.Claim = c.Account.At(tx.domain), c.Claim
	}
}

// supports refuses a charter whose promises this agent would not keep.
func (tx *tx) supports(t *Target, c *target.Charter) error {
	homes := c.Policy.Homes()
	switch {
	case c.Descriptor.Unstored && len(homes) > 1:
		return wire.Unsupported.Errorf("a target that stores nothing has nothing to mirror")
	case t.Role != plainRole && len(except(homes, tx.domain)) > 0:
		return wire.Unsupported.Errorf("an account's inbox and state log have %s as their one home", tx.domain)
	case t.Lineage.Owner == "" && !slices.Contains(homes, tx.domain):
		return wire.Unsupported.Errorf("a target whose homes are all elsewhere needs its owner's claim")
	}
	return nil
}

func (tx *tx) create(owner keys.Name, c *target.Charter, role targetRole) error {
	return tx.establish(&Target{Charter: *c, Owner: owner, Role: role})
}

// establish adds a new target to its owner's account.
func (tx *tx) establish(t *Target) error {
	id := t.Charter.ID()
	if targets.Has(tx.Tx, id[:]) {
		return wire.Exists.Errorf("this target exists already")
	}
	if err := cmp.Or(tx.supports(t, &t.Charter), tx.afford(t.payer(), targetWeight, essential, yours)); err != nil {
		return err
	}
	tx.addFollow(t.Owner, follow{Target: id})
	tx.place(t)
	tx.add(t)
	return nil
}
