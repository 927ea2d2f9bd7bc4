package users

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/farewellbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func farewells(tx *tables.Tx) farewellbook.Book { return farewellbook.Book{Tx: tx.Tx} }

// Disable is [wire.DisableUser].
type Disable wire.Switch

// Shutout is the result of a command that may shut an account out.
type Shutout struct {
	// Devices may have connections to cut.
	Devices []keys.Public
	// Asked counts the targets whose owners are to be told.
	Asked int
}

// Apply implements [store.Command].
func (c Disable) Apply(tx *tables.Tx) (Shutout, error) {
	a, err := tx.User(c.Name)
	switch {
	case err != nil:
		return Shutout{}, err
	case a.Moved != "" && c.Disabled:
		return Shutout{}, wire.Exists.Errorf("%s has moved to %s, and has no way in here; `umsd user rm` ends the forwarding of their mail", c.Name, a.Moved)
	case c.Disabled:
		return ShutOut(tx, a), nil
	}
	farewells(tx).Withdraw(wire.Farewell{Name: a.Name, Since: a.Disabled})
	a.Disabled = 0
	switchTo(tx, a)
	return Shutout{}, nil
}

// ShutOut disables an account, ends a move that it has planned, and owes its farewells.
func ShutOut(tx *tables.Tx, a tables.Account) (out Shutout) {
	if a.Disabled == 0 {
		a.Disabled = tx.Now
		out.Asked = bidFarewell(tx, a)
	}
	if a.Moved == "" {
		tx.DropPlan(a.Name)
	}
	out.Devices = switchTo(tx, a)
	return out
}

// switchTo stores an account, gives its standing to its devices, and returns their keys.
func switchTo(tx *tables.Tx, a tables.Account) (all []keys.Public) {
	tables.Accounts.Put(tx.Tx, kv.Word(a.Name), a)
	for _, device := range tx.DevicesOf(a.Name) {
		tx.PutDevice(device)
		all = append(all, device.Key)
	}
	return all
}

// bidFarewell owes a farewell to each home of each target that an account reads, and returns
// how many targets those are. A closed link counts, since its successor may be on its way to
// the account. A public target does not: new keys would keep nobody out.
func bidFarewell(tx *tables.Tx, a tables.Account) (count int) {
	for _, f := range tables.Follows.Values(tx.Tx, kv.Range{Prefix: kv.Word(a.Name)}) {
		t, _ := tables.Targets.Get(tx.Tx, f.Target[:])
		if f.Grant == nil || t.Charter.Alive(tx.Now) != nil || t.Charter.Policy.Audience == target.Anyone {
			continue
		}
		homes := t.Keepers()
		if t.Owner != "" {
			homes = []keys.Domain{tx.Domain}
		}
		for _, home := range homes {
			farewells(tx).Owe(farewellbook.Owed{Farewell: wire.Farewell{Name: a.Name, Since: a.Disabled, Grant: *f.Grant}, To: home})
		}
		if t.Charter.Policy.Phase == target.Open {
			count++
		}
	}
	return count
}

// Farewells returns those that are owed.
func Farewells(s *store.Store) ([]farewellbook.Owed, error) {
	return store.Read(s, func(tx *tables.Tx) ([]farewellbook.Owed, error) { return farewells(tx).All(), nil })
}

// SettleFarewell records that an agent has one, has no use for it, or has named another.
type SettleFarewell struct {
	farewellbook.Owed
	Referral keys.Domain
}

// Apply implements [store.Command].
func (c SettleFarewell) Apply(tx *tables.Tx) (wire.Nothing, error) {
	farewells(tx).Settle(c.Owed, c.Referral)
	return wire.Nothing{}, nil
}

// TakeFarewell is [wire.TellLeft], for one whose grant has been verified.
type TakeFarewell struct {
	From keys.Domain
	wire.Farewell
}

// Apply implements [store.Command].
func (c TakeFarewell) Apply(tx *tables.Tx) (keys.Domain, error) {
	t, err := tx.Charted(c.Grant.Target)
	if err != nil {
		return "", err
	}
	if t.Charter.Policy.Audience == target.Anyone {
		return "", wire.Denied.Errorf("anyone can have the keys of a public target, so its owner is not asked to rotate it")
	}
	if t.Owner == "" {
		return t.Lineage.Owner.Domain(), nil
	}
	if t.Awaited || tx.Resident(t.Owner) != nil {
		return "", wire.Unavailable.Errorf("the target's owner is moving")
	}
	if err = tx.Notes().KeepLeaver(t.Owner, wire.Leaver{Address: c.Name.At(c.From), Target: c.Grant.Target}, c.Since); err == nil {
		tx.Changes.Accounts = append(tx.Changes.Accounts, t.Owner)
	}
	return "", err
}

// HostedDevice is [store.Store.Device] for [wire.ActAs].
func HostedDevice(s *store.Store, key keys.Public) (tables.Device, error) {
	return store.Read(s, func(tx *tables.Tx) (tables.Device, error) {
		device, _ := tables.Devices.Get(tx.Tx, key[:])
		_, err := tx.Vault(device.Account)
		device.Disabled = false
		return device, cmp.Or(err, device.Standing())
	})
}
