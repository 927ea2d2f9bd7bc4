package users

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// The most devices that an account has at once, and has ever had.
const (
	maxDevices    = 100
	maxDevicesHad = 2000
)

// Enrol adds a device to an account whose root key has consented.
type Enrol struct {
	Account keys.Name
	Key     keys.Public
	Name    string
}

// Apply implements [store.Command].
func (c Enrol) Apply(tx *tables.Tx) (Welcome, error) {
	return enrol(tx, c.Account, wire.Device{Key: c.Key, Name: c.Name})
}

func enrol(tx *tables.Tx, name keys.Name, d wire.Device) (Welcome, error) {
	card, err := tx.Card(name)
	if err = cmp.Or(err, tx.Resident(name), tx.Enabled(name)); err != nil {
		return Welcome{}, err
	}
	if known, ok := tables.Devices.Get(tx.Tx, d.Key[:]); ok {
		if known.Account != name {
			return Welcome{}, wire.Exists.Errorf("this device key belongs to another account")
		}
		return Welcome{Device: known, Identity: card.Identity}, known.Standing()
	}
	had := tx.DevicesOf(name)
	active := slices.DeleteFunc(slices.Clone(had), func(d tables.Device) bool { return d.Revoked != 0 })
	if len(active) >= maxDevices || len(had) >= maxDevicesHad {
		return Welcome{}, wire.TooLarge.Errorf("an account may have %d devices, and %d in its lifetime; revoke one first", maxDevices, maxDevicesHad)
	}
	d.Name, d.Enrolled = freeName(d.Name, had), tx.Now
	device := tables.Device{Device: d, Account: name}
	tx.PutDevice(device)
	return Welcome{Device: device, Identity: card.Identity}, nil
}

// freeName numbers a name that another device has.
func freeName(wanted string, others []tables.Device) string {
	taken := map[string]bool{}
	for _, other := range others {
		taken[other.Name] = true
	}
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name
}

// Revoke shuts a device out of an account, and voids the account's join links,
// any of which it may have seen. It does that even for a key that is not known,
// since a store that was put back may have the link that the device joined by.
type Revoke struct {
	Account keys.Name
	Key     keys.Public
}

// Apply implements [store.Command].
func (c Revoke) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if err := tx.Resident(c.Account); err != nil {
		return wire.Nothing{}, err
	}
	device, known := tables.Devices.Get(tx.Tx, c.Key[:])
	if known && device.Account != c.Account {
		return wire.Nothing{}, wire.NotFound.Errorf("this account has no such device")
	}
	if device.Revoked != 0 {
		return wire.Nothing{}, nil
	}
	if device.Revoked = tx.Now; known {
		tables.Devices.Put(tx.Tx, c.Key[:], device)
	}
	a := tx.Account(c.Account)
	a.Revocations++
	tx.DropPlan(c.Account)
	tables.Accounts.Put(tx.Tx, kv.Word(c.Account), a)
	return wire.Nothing{}, nil
}
