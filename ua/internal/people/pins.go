package people

import (
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/state"
)

const (
	// pins has, under the empty column, the root key that the user has chosen
	// for an address, and under its own text each that a device met first.
	pins state.Table[keys.Public] = "pin" // address
	// retired has the keys that were pinned until the user trusted another.
	retired  state.Table[bool]        = "retired"  // address; column: the key
	compared state.Table[keys.Public] = "compared" // address
	// unsealed is true for those to whom the user lets mail go unsealed, until ums
	// next reaches them. It is false for an address that was reached sealed and has
	// no key of its own to pin.
	unsealed state.Table[bool] = "unsealed" // address
)

func keyColumn(address keys.Address, root keys.Public) state.Key {
	return state.Key{Row: []byte(address), Column: root.String()}
}

// KeyChangedError stops a message to someone whose root key is not the pinned one.
type KeyChangedError struct {
	Address keys.Address
	// Pinned is zero if the user's devices have met different keys.
	Pinned, Shown keys.Public
}

func (e *KeyChangedError) Error() string {
	what := fmt.Sprintf("the key of %s has changed from %s to %s", e.Address, e.Pinned.Fingerprint(), e.Shown.Fingerprint())
	if e.Pinned == (keys.Public{}) {
		what = fmt.Sprintf("your devices have met different keys for %s, and it now shows %s", e.Address, e.Shown.Fingerprint())
	}
	return fmt.Sprintf("%s; ask them whether that is theirs, and then run `ums contact trust %s` (for a hosted account: `umsd user trust`)", what, e.Address)
}

// Pinned returns the root key that is pinned for an address. If devices have met
// different keys and the user has not chosen, it is the zero key, which is nobody's.
func (tx Tx) Pinned(address keys.Address) (pin keys.Public, pinned bool) {
	if tx.Self.Is(address) {
		return tx.Self.Root(), true
	}
	met := 0
	for key, root := range pins.Columns(tx.State, []byte(address)) {
		if key.Column == "" {
			return root, true
		}
		pin, met = root, met+1
	}
	if met > 1 {
		return keys.Public{}, true
	}
	return pin, met == 1
}

func (tx Tx) pinFirst(address keys.Address, root keys.Public) {
	if _, pinned := tx.Pinned(address); !pinned {
		pins.Init(tx.State, keyColumn(address, root), root)
		tx.Sight(address, root)
	}
}

// Repin is the user's word that someone's key has changed. The mailbox given to
// the old key is closed.
func (tx Tx) Repin(address keys.Address, root keys.Public) {
	pin, pinned := tx.Pinned(address)
	if !pinned || pin == root || tx.Self.Is(address) {
		return
	}
	ending := []keys.Address{address}
	if tx.Present(address) == address {
		ending = tx.Addresses(address)
	} else if standing := tx.Standing(address); standing != Stranger {
		// A former address has passed to someone else, and the decision stays with who had it.
		contacts.Set(tx.State, state.Row(tx.Present(address)), standing)
	}
	retired.Init(tx.State, keyColumn(address, pin), true)
	pins.Set(tx.State, state.Row(address), root)
	tx.Sight(address, root)
	for _, each := range ending {
		tx.endGeneration(each, tx.generation(each))
	}
	tx.review(address)
}

// Retired reports whether a certificate's key was once the pinned one.
func (tx Tx) Retired(c keys.Certificate) bool {
	was, _ := retired.Get(tx.State, keyColumn(c.Address, c.Identity.Root))
	return was
}

// SealedOnly reports whether someone was once reached by ums, and so must not be
// written to as ordinary mail.
func (tx Tx) SealedOnly(address keys.Address) bool {
	_, pinned := tx.Pinned(address)
	lifted, known := unsealed.Get(tx.State, state.Row(tx.Present(address)))
	return (pinned || known) && !lifted
}

// Unsealed reports whether the user has lifted that rule for someone.
func (tx Tx) Unsealed(address keys.Address) bool {
	lifted, _ := unsealed.Get(tx.State, state.Row(tx.Present(address)))
	return lifted
}

// Unseal lifts it, and forgets the ways to them, so that the next message asks.
func (tx Tx) Unseal(address keys.Address) {
	unsealed.Set(tx.State, state.Row(tx.Present(address)), true)
	tx.dropOffer(address)
	for _, each := range tx.Addresses(address) {
		inboxes.Set(tx.State, state.Row(each), Offer{})
	}
}

// ReachedSealed puts a shared address under the rule.
func (tx Tx) ReachedSealed(address keys.Address) {
	unsealed.Init(tx.State, state.Row(address), false)
	tx.reseal(address)
}

// reseal brings the rule back for someone who has been found with ums.
func (tx Tx) reseal(address keys.Address) {
	if tx.Unsealed(address) {
		unsealed.Set(tx.State, state.Row(address), false)
	}
}

// Pins returns all pins, moves and exceptions to that rule, as state records, for a device that reads no state log.
func (tx Tx) Pins() [][]byte {
	return slices.Concat(unsealed.Snapshot(tx.State), pins.Snapshot(tx.State), generations.Snapshot(tx.State), moved.Snapshot(tx.State), came.Snapshot(tx.State))
}

// SetCompared records that the user has checked a key with its holder, which
// makes it their choice, whatever another device has met.
func (tx Tx) SetCompared(address keys.Address, root keys.Public) {
	pins.Set(tx.State, state.Row(address), root)
	tx.Index.Reconsider(address)
	compared.Set(tx.State, state.Row(address), root)
}

// Compared reports whether the key pinned now is one that was checked.
func (tx Tx) Compared(address keys.Address) bool {
	pin, _ := tx.Pinned(address)
	return slices.ContainsFunc(tx.Addresses(address), func(each keys.Address) bool {
		checked, ok := compared.Get(tx.State, state.Row(each))
		return ok && checked == pin
	})
}
