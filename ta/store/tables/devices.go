package tables

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Device is a connection key, and the account that it belongs to.
type Device struct {
	wire.Device `cbor:"1,keyasint"`
	Account     keys.Name `cbor:"2,keyasint"`
	// Moved and Disabled are those of its account, which each request would otherwise have to look up.
	Moved    keys.Address `cbor:"3,keyasint,omitempty"`
	Disabled bool         `cbor:"4,keyasint,omitempty"`
}

// NoDevice refuses a key that is not in [Devices].
func (tx *Tx) NoDevice() error {
	return wire.Denied.Errorf("%s does not know this device; if it was put back from a backup, use `ums join` with a new link, or `ums recover`, in this same profile; if your account has been removed, ask its operator", tx.Domain)
}

// Standing returns why the device is shut out, or nil.
func (d Device) Standing() error {
	if d.Revoked != 0 {
		return wire.Denied.Errorf("this device has been revoked; to use it again, join or recover in a new profile")
	}
	if d.Disabled {
		return wire.Disabled()
	}
	if d.Moved != "" {
		return MovedTo(d.Moved)
	}
	if d.Outdated {
		return Outdated()
	}
	return nil
}

// DevicesOf returns an account's devices, revoked ones too, oldest first.
func (tx *Tx) DevicesOf(name keys.Name) []Device {
	var found []Device
	for _, key := range deviceKeys.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		device, _ := Devices.Get(tx.Tx, key[:])
		found = append(found, device)
	}
	slices.SortFunc(found, func(a, b Device) int { return cmp.Compare(a.Enrolled, b.Enrolled) })
	return found
}

// PutDevice stores one, with the standing of its account.
func (tx *Tx) PutDevice(d Device) {
	d.Disabled = tx.Enabled(d.Account) != nil
	Devices.Put(tx.Tx, d.Key[:], d)
	deviceKeys.Put(tx.Tx, kv.Join(kv.Word(d.Account), d.Key[:]), d.Key)
}

// Outdated refuses a device whose keys have been replaced.
func Outdated() error {
	return wire.Denied.Errorf("your keys have been replaced; run `ums device rekey` on this device, with your recovery phrase")
}

// BarsRemoval reports whether an entry that does not come from the target's own
// account must be refused, since the account has replaced its keys and a revoked
// device has the owner key that signs it.
func (tx *Tx) BarsRemoval(t *Target, h target.Header) bool {
	if len(h.Removes) == 0 || t.Owner == "" || t.Charter.Policy.Phase == target.Open {
		return false
	}
	card, _ := Cards.Get(tx.Tx, kv.Word(t.Owner))
	return card.Identity.Generation > 1
}
