package people

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ua/internal/state"
)

const sightings state.Table[Sighting] = "alias-seen" // address; column: its owner's root key

// Sighting is the latest version of an alias that a device has met.
type Sighting struct {
	Rank alias.Rank `cbor:"1,keyasint"`
	// Over says that the alias has gone, and that the user has let go of it.
	Over bool `cbor:"2,keyasint,omitempty"`
}

// Sighting returns that of an address, if its pinned key was met as an alias's owner.
func (tx Tx) Sighting(address keys.Address) (Sighting, bool) {
	pin, _ := tx.Pinned(address)
	return sightings.Get(tx.State, keyColumn(address, pin))
}

// TakeAlias pins the owner of a verified alias to its address, as a card would. It stops at a
// changed key, and at a version before one that was seen.
func (tx Tx) TakeAlias(a alias.Alias) error {
	root := a.Owner.Root
	tx.pinFirst(a.Address, root)
	if pin, _ := tx.Pinned(a.Address); pin != root {
		return &KeyChangedError{a.Address, pin, root}
	}
	switch seen, _ := tx.Sighting(a.Address); {
	case a.Rank().Before(seen.Rank):
		return wire.Unavailable.Errorf("a server shows a version of the alias %s that its owner has replaced", a.Address)
	case seen != Sighting{Rank: a.Rank()}:
		sightings.Set(tx.State, keyColumn(a.Address, root), Sighting{Rank: a.Rank()})
	}
	tx.reseal(a.Address)
	return nil
}

// LetGo lets the name of an alias that has gone be a shared address.
func (tx Tx) LetGo(address keys.Address) {
	if seen, ok := tx.Sighting(address); ok && !seen.Over {
		pin, _ := tx.Pinned(address)
		sightings.Set(tx.State, keyColumn(address, pin), Sighting{seen.Rank, true})
	}
}
