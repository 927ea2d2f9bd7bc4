package store

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/farewellbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (tx *tx) farewells() farewellbook.Book { return farewellbook.Book{Tx: tx.Tx} }

// Disable is [wire.DisableUser].
type Disable wire.Switch

// Shutout is the result of a command that may shut an account out.
type Shutout struct {
	// Devices may have connections to cut.
	Devices []keys.Public
	// Asked counts the targets whose owners are to be told.
	Asked int
}

func (c Disable) apply(tx *tx) (Shutout, error) {
	a, err := tx.user(c.Name)
	switch {
	case err != nil:
		return Shutout{}, err
	case a.Moved != "" && c.Disabled:
		return Shutout{}, wire.Exists.Errorf("%s has moved to %s, and has no way in here; `umsd user rm` ends the forwarding of their mail", c.Name, a.Moved)
	case c.Disabled:
		return tx.disable(a), nil
	}
	tx.farewells().Withdraw(wire.Farewell{Name: a.Name, Since: a.Disabled})
	a.Disabled = 0
	tx.switchTo(a)
	return Shutout{}, nil
}

func (tx *tx) disable(a account) (out Shutout) {
	if a.Disabled == 0 {
		a.Disabled = tx.now
		out.Asked = tx.bidFarewell(a)
	}
	if a.Moved == "" {
		tx.dropPlan(a.Name)
	}
	out.Devices = tx.switchTo(a)
	return out
}

// switchTo stores an account, gives its standing to its devices, and returns their keys.
func (tx *tx) switchTo(a account) (all []keys.Public) {
	accounts.Put(tx.Tx, kv.Word(a.Name), a)
	for _, device := range tx.devicesOf(a.Name) {
		tx.putDevice(device)
		all = append(all, device.Key)
	}
	return all
}

// enabled refuses a disabled account.
func (tx *tx) enabled(name keys.Name) error {
	if tx.account(name).Disabled != 0 {
		return wire.Disabled()
	}
	return nil
}

// bidFarewell owes a farewell to each home of each target that an account reads, and returns
// how many targets those are. A closed link counts, since its successor may be on its way to
// the account. A public target does not: new keys would keep nobody out.
func (tx *tx) bidFarewell(a account) (count int) {
	for _, f := range follows.Values(tx.Tx, kv.Range{Prefix: kv.Word(a.Name)}) {
		t, _ := targets.Get(tx.Tx, f.Target[:])
		if f.Grant == nil || t.Charter.Alive(tx.now) != nil || t.Charter.Policy.Audience == target.Anyone {
			continue
		}
		homes := t.Keepers()
		if t.Owner != "" {
			homes = []keys.Domain{tx.domain}
		}
		for _, home := range homes {
			tx.farewells().Owe(farewellbook.Owed{Farewell: wire.Farewell{Name: a.Name, Since: a.Disabled, Grant: *f.Grant}, To: home})
		}
		if t.Charter.Policy.Phase == target.Open {
			count++
		}
	}
	return count
}

// Farewells returns those that are owed.
func (s *Store) Farewells() ([]farewellbook.Owed, error) {
	return read(s, func(tx *tx) ([]farewellbook.Owed, error) { return tx.farewells().All(), nil })
}

// SettleFarewell records that an agent has one, has no use for it, or has named another.
type SettleFarewell struct {
	farewellbook.Owed
	Referral keys.Domain
}

func (c SettleFarewell) apply(tx *tx) (wire.Nothing, error) {
	tx.farewells().Settle(c.Owed, c.Referral)
	return wire.Nothing{}, nil
}

// TakeFarewell is [wire.TellLeft], for one whose grant has been verified.
type TakeFarewell struct {
	From keys.Domain
	wire.Farewell
}

func (c TakeFarewell) apply(tx *tx) (keys.Domain, error) {
	t, err := tx.charted(c.Grant.Target)
	if err != nil {
		return "", err
	}
	if t.Charter.Policy.Audience == target.Anyone {
		return "", wire.Denied.Errorf("anyone can have the keys of a public target, so its owner is not asked to rotate it")
	}
	if t.Owner == "" {
		return t.Lineage.Owner.Domain(), nil
	}
	if t.Awaited || tx.resident(t.Owner) != nil {
		return "", wire.Unavailable.Errorf("the target's owner is moving")
	}
	if err = tx.notes().KeepLeaver(t.Owner, wire.Leaver{Address: c.Name.At(c.From), Target: c.Grant.Target}, c.Since); err == nil {
		tx.changes.Accounts = append(tx.changes.Accounts, t.Owner)
	}
	return "", err
}

// HostedDevice is [Store.Device] for [wire.ActAs].
func (s *Store) HostedDevice(key keys.Public) (Device, error) {
	return read(s, func(tx *tx) (Device, error) {
		device, _ := devices.Get(tx.Tx, key[:])
		_, err := tx.vault(device.Account)
		device.Disabled = false
		return device, cmp.Or(err, device.standing())
	})
}
