package users

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// succeeds reports whether a card is of a later generation than an account's. It
// refuses one that is neither that nor of the same.
func succeeds(tx *tables.Tx, name keys.Name, next *target.Card) (bool, error) {
	card, err := tx.Card(name)
	switch err = cmp.Or(err, tx.Resident(name)); {
	case err != nil:
		return false, err
	case next.Address != card.Address || next.Identity.Root != card.Identity.Root:
		return false, wire.Denied.Errorf("the new keys are not signed by the root key of %s", card.Address)
	case tables.Vaults.Has(tx.Tx, kv.Word(name)):
		return false, wire.Unsupported.Errorf("the keys of a hosted account cannot be replaced")
	case next.Identity.Generation > wire.MaxGeneration:
		return false, wire.TooLarge.Errorf("an account may have %d generations of keys", wire.MaxGeneration)
	case next.Identity.Generation < card.Identity.Generation:
		return false, tables.Outdated()
	}
	return next.Identity.Generation > card.Identity.Generation, nil
}

// ensure makes one of an account's first targets, unless the account has it.
func ensure(tx *tables.Tx, name keys.Name, c *target.Charter, role tables.TargetRole) error {
	if _, err := tx.Owned(c.ID(), name); err == nil {
		return nil
	}
	return tx.Create(name, c, role)
}

// Prepare makes the state log of an account's next generation.
type Prepare struct {
	Account keys.Name
	Next    *wire.Founding
}

// Apply implements [store.Command].
func (c Prepare) Apply(tx *tables.Tx) (wire.Nothing, error) {
	later, err := succeeds(tx, c.Account, &c.Next.Card)
	if later {
		err = ensure(tx, c.Account, &c.Next.State, tables.StateRole)
	}
	return wire.Nothing{}, err
}

// Renew replaces an account's card and first targets, voids its join links and hooks,
// and shuts out each of its devices until [Rekey]. It reports whether it did.
type Renew struct {
	Device tables.Device
	*wire.Renewal
}

// Apply implements [store.Command].
func (c Renew) Apply(tx *tables.Tx) (bool, error) {
	name, next := c.Device.Account, &c.Founding
	if later, err := succeeds(tx, name, &next.Card); !later {
		return false, err
	}
	for _, closing := range c.Closing {
		t, err := tx.Owned(closing.ID(), name)
		if c.Copied != nil && err == nil && t.Role == tables.StateRole && (!tx.Knows(*c.Copied) || tx.HasNews(tables.Topic(closing.ID()), c.Copied.Seq)) {
			return false, wire.Unavailable.Errorf("another of your devices has changed something meanwhile")
		}
	}
	for role, charter := range []*target.Charter{tables.PlainRole: &next.Own, tables.InboxRole: &next.Inbox, tables.StateRole: &next.State} {
		if err := ensure(tx, name, charter, tables.TargetRole(role)); err != nil {
			return false, err
		}
	}
	for _, closing := range c.Closing {
		if t, err := tx.Target(closing.ID()); err == nil && t.Owner == name {
			tx.Amend(t, &closing)
		}
	}
	tables.Cards.Put(tx.Tx, kv.Word(name), next.Card)
	a := tx.Account(name)
	a.Inbox, a.Revocations = next.Inbox.ID(), a.Revocations+1
	tx.DropPlan(a.Name)
	tables.Accounts.Put(tx.Tx, kv.Word(name), a)
	tx.Hooks().RemoveAll(name)
	tx.Notes().Outdate(name)
	for _, device := range tx.DevicesOf(name) {
		device.Outdated = c.Copied != nil || device.Key != c.Device.Key
		tables.Devices.Put(tx.Tx, device.Key[:], device)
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

// Apply implements [store.Command].
func (c Rekey) Apply(tx *tables.Tx) (keys.Identity, error) {
	device, known := tables.Devices.Get(tx.Tx, c.Key[:])
	switch {
	case !known || device.Account != c.Account:
		return keys.Identity{}, wire.Denied.Errorf("%s does not know this device; use `ums recover`", tx.Domain)
	case device.Revoked != 0, device.Moved != "", device.Disabled:
		return keys.Identity{}, device.Standing()
	}
	card, err := tx.Card(c.Account)
	if err == nil && device.Outdated && c.Holds >= card.Identity.Generation {
		device.Outdated = false
		tables.Devices.Put(tx.Tx, c.Key[:], device)
	}
	return card.Identity, err
}
