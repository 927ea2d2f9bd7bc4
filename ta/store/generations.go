package store

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// succeeds reports whether a card is of a later generation than an account's. It
// refuses one that is neither that nor of the same.
func (tx *tx) succeeds(name keys.Name, next *target.Card) (bool, error) {
	card, err := tx.card(name)
	switch err = cmp.Or(err, tx.resident(name)); {
	case err != nil:
		return false, err
	case next.Address != card.Address || next.Identity.Root != card.Identity.Root:
		return false, wire.Denied.Errorf("the new keys are not signed by the root key of %s", card.Address)
	case vaults.Has(tx.Tx, kv.Word(name)):
		return false, wire.Unsupported.Errorf("the keys of a hosted account cannot be replaced")
	case next.Identity.Generation > wire.MaxGeneration:
		return false, wire.TooLarge.Errorf("an account may have %d generations of keys", wire.MaxGeneration)
	case next.Identity.Generation < card.Identity.Generation:
		return false, outdated()
	}
	return next.Identity.Generation > card.Identity.Generation, nil
}

func outdated() error {
	return wire.Denied.Errorf("your keys have been replaced; run `ums device rekey` on this device, with your recovery phrase")
}

// ensure makes one of an account's first targets, unless the account has it.
func (tx *tx) ensure(name keys.Name, c *target.Charter, role targetRole) error {
	if _, err := tx.owned(c.ID(), name); err == nil {
		return nil
	}
	return tx.create(name, c, role)
}

// Prepare makes the state log of an account's next generation.
type Prepare struct {
	Account keys.Name
	Next    *wire.Founding
}

//nolint:unparam // The results are those of every [Command].
func (c Prepare) apply(tx *tx) (wire.Nothing, error) {
	later, err := tx.succeeds(c.Account, &c.Next.Card)
	if later {
		err = tx.ensure(c.Account, &c.Next.State, stateRole)
	}
	return wire.Nothing{}, err
}

// Renew replaces an account's card and first targets, voids its join links and hooks,
// and shuts out each of its devices until [Rekey]. It reports whether it did.
type Renew struct {
	Device Device
	*wire.Renewal
}

func (c Renew) apply(tx *tx) (bool, error) {
	name, next := c.Device.Account, &c.Founding
	if later, err := tx.succeeds(name, &next.Card); !later {
		return false, err
	}
	for _, closing := range c.Closing {
		t, err := tx.owned(closing.ID(), name)
		if c.Copied != nil && err == nil && t.Role == stateRole && (!tx.knows(*c.Copied) || tx.hasNews(topic(closing.ID()), c.Copied.Seq)) {
			return false, wire.Unavailable.Errorf("another of your devices has changed something meanwhile")
		}
	}
	for role, charter := range []*target.Charter{plainRole: &next.Own, inboxRole: &next.Inbox, stateRole: &next.State} {
		if err := tx.ensure(name, charter, targetRole(role)); err != nil {
			return false, err
		}
	}
	for _, closing := range c.Closing {
		if t, err := tx.target(closing.ID()); err == nil && t.Owner == name {
			tx.amend(t, &closing)
		}
	}
	cards.Put(tx.Tx, kv.Word(name), next.Card)
	a := tx.account(name)
	a.Inbox, a.Revocations = next.Inbox.ID(), a.Revocations+1
	tx.dropPlan(a.Name)
	accounts.Put(tx.Tx, kv.Word(name), a)
	tx.hooks().RemoveAll(name)
	tx.notes().Outdate(name)
	for _, device := range tx.devicesOf(name) {
		device.Outdated = c.Copied != nil || device.Key != c.Device.Key
		devices.Put(tx.Tx, device.Key[:], device)
	}
	return true, nil
}

// Rekey returns the present identity of a device's account, and lets the device in
// again if it holds the keys of that.
type Rekey struct {
	Account keys.Name
	Key     keys.Public
	Holds   keys.Generation
}

func (c Rekey) apply(tx *tx) (keys.Identity, error) {
	device, known := devices.Get(tx.Tx, c.Key[:])
	switch {
	case !known || device.Account != c.Account:
		return keys.Identity{}, wire.Denied.Errorf("%s does not know this device; use `ums recover`", tx.domain)
	case device.Revoked != 0, device.Moved != "", device.Disabled:
		return keys.Identity{}, device.standing()
	}
	card, err := tx.card(c.Account)
	if err == nil && device.Outdated && c.Holds >= card.Identity.Generation {
		device.Outdated = false
		devices.Put(tx.Tx, c.Key[:], device)
	}
	return card.Identity, err
}

// barsRemoval reports whether an entry that does not come from the target's own
// account must be refused, since the account has replaced its keys and a revoked
// device has the owner key that signs it.
func (tx *tx) barsRemoval(t *Target, h target.Header) bool {
	if len(h.Removes) == 0 || t.Owner == "" || t.Charter.Policy.Phase == target.Open {
		return false
	}
	card, _ := cards.Get(tx.Tx, kv.Word(t.Owner))
	return card.Identity.Generation > 1
}
