package people

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ua/internal/state"
)

const aliasesSeen state.Table[SeenAlias] = "alias-seen" // address; column: its owner's root key

// SeenAlias is the latest version of an alias that a device has met.
type SeenAlias struct {
	Rank alias.Rank `cbor:"1,keyasint"`
	// Over says that the alias has gone, and that the user has let go of it.
	Over bool `cbor:"2,keyasint,omitempty"`
}

// SeenAlias returns that of an address, if its pinned key was met as an alias's owner.
func (tx Tx) SeenAlias(address keys.Address) (SeenAlias, bool) {
	pin, _ := tx.Pinned(address)
	return aliasesSeen.Get(tx.State, keyColumn(address, pin))
}

// TakeAlias pins the owner of a verified alias to its address, as a card would. It stops at a
// changed key, and at a version before one that was seen.
func (tx Tx) TakeAlias(a alias.Alias) error {
	root := a.Owner.Root
	if _, pinned := tx.Pinned(a.Address); !pinned {
		pins.Init(tx.State, keyColumn(a.Address, root), root)
	}
	if pin, _ := tx.Pinned(a.Address); pin != root {
		return &KeyChangedError{a.Address, pin, root}
	}
	switch seen, _ := tx.SeenAlias(a.Address); {
	case a.Rank().Before(seen.Rank):
		return wire.Unavailable.Errorf("a server shows a version of the alias %s that its owner has replaced", a.Address)
	case seen != SeenAlias{Rank: a.Rank()}:
		aliasesSeen.Set(tx.State, keyColumn(a.Address, root), SeenAlias{Rank: a.Rank()})
	}
	tx.reseal(a.Address)
	return nil
}

// LetGo lets the name of an alias that has gone be a shared address.
func (tx Tx) LetGo(address keys.Address) {
	if seen, ok := tx.SeenAlias(address); ok && !seen.Over {
		pin, _ := tx.Pinned(address)
		aliasesSeen.Set(tx.State, keyColumn(address, pin), SeenAlias{seen.Rank, true})
	}
}
