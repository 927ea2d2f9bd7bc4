package store

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// The most devices that an account has at once, and has ever had.
const (
	maxDevices    = 100
	maxDevicesHad = 2000
)

// Device is a connection key, and the account that it belongs to.
type Device struct {
	wire.Device `cbor:"1,keyasint"`
	Account     keys.Name `cbor:"2,keyasint"`
	// Moved and Disabled are those of its account, which each request would otherwise have to look up.
	Moved    keys.Address `cbor:"3,keyasint,omitempty"`
	Disabled bool         `cbor:"4,keyasint,omitempty"`
}

// Device returns the device with a key, unless it is unknown or revoked.
func (s *Store) Device(key keys.Public) (Device, error) {
	return read(s, func(tx *tx) (Device, error) {
		device, ok := devices.Get(tx.Tx, key[:])
		if !ok {
			return device, tx.noDevice()
		}
		return device, device.standing()
	})
}

func (tx *tx) noDevice() error {
	return wire.Denied.Errorf("%s does not know this device; if it was put back from a backup, use `ums join` with a new link, or `ums recover`, in this same profile; if your account has been removed, ask its operator", tx.domain)
}

func (d Device) standing() error {
	if d.Revoked != 0 {
		return wire.Denied.Errorf("this device has been revoked; to use it again, join or recover in a new profile")
	}
	if d.Disabled {
		return wire.Disabled()
	}
	if d.Moved != "" {
		return movedTo(d.Moved)
	}
	if d.Outdated {
		return outdated()
	}
	return nil
}

// devicesOf returns an account's devices, revoked ones too, oldest first.
func (tx *tx) devicesOf(name keys.Name) []Device {
	var found []Device
	for _, key := range deviceKeys.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		device, _ := devices.Get(tx.Tx, key[:])
		found = append(found, device)
	}
	slices.SortFunc(found, func(a, b Device) int { return cmp.Compare(a.Enrolled, b.Enrolled) })
	return found
}

// Enrol adds a device to an account whose root key has consented.
type Enrol struct {
	Account keys.Name
	Key     keys.Public
	Name    string
}

func (c Enrol) apply(tx *tx) (Welcome, error) {
	return tx.enrol(c.Account, wire.Device{Key: c.Key, Name: c.Name})
}

func (tx *tx) enrol(name keys.Name, d wire.Device) (Welcome, error) {
	card, err := tx.card(name)
	if err = cmp.Or(err, tx.resident(name), tx.enabled(name)); err != nil {
		return Welcome{}, err
	}
	if known, ok := devices.Get(tx.Tx, d.Key[:]); ok {
		if known.Account != name {
			return Welcome{}, wire.Exists.Errorf("this device key belongs to another account")
		}
		return Welcome{Device: known, Identity: card.Identity}, known.standing()
	}
	had := tx.devicesOf(name)
	active := slices.DeleteFunc(slices.Clone(had), func(d Device) bool { return d.Revoked != 0 })
	if len(active) >= maxDevices || len(had) >= maxDevicesHad {
		return Welcome{}, wire.TooLarge.Errorf("an account may have %d devices, and %d in its lifetime; revoke one first", maxDevices, maxDevicesHad)
	}
	d.Name, d.Enrolled = freeName(d.Name, had), tx.now
	device := Device{Device: d, Account: name}
	tx.putDevice(device)
	return Welcome{Device: device, Identity: card.Identity}, nil
}

func (tx *tx) putDevice(d Device) {
	d.Disabled = tx.enabled(d.Account) != nil
	devices.Put(tx.Tx, d.Key[:], d)
	deviceKeys.Put(tx.Tx, kv.Join(kv.Word(d.Account), d.Key[:]), d.Key)
}

// freeName numbers a name that another device has.
func freeName(wanted string, others []Device) string {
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

//nolint:unparam // The results are those of every [Command].
func (c Revoke) apply(tx *tx) (wire.Nothing, error) {
	if err := tx.resident(c.Account); err != nil {
		return wire.Nothing{}, err
	}
	device, known := devices.Get(tx.Tx, c.Key[:])
	if known && device.Account != c.Account {
		return wire.Nothing{}, wire.NotFound.Errorf("this account has no such device")
	}
	if device.Revoked != 0 {
		return wire.Nothing{}, nil
	}
	if device.Revoked = tx.now; known {
		devices.Put(tx.Tx, c.Key[:], device)
	}
	a := tx.account(c.Account)
	a.Revocations++
	tx.dropPlan(c.Account)
	accounts.Put(tx.Tx, kv.Word(c.Account), a)
	return wire.Nothing{}, nil
}
