package people

import (
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

const (
	// generations has each identity after someone's first that a device has met.
	// It only grows, so no device that is behind can bring old keys back.
	generations state.Table[keys.Identity] = "generation" // address; column: root key and generation
	// rerouted has the generations of the user's own keys in which the ways to
	// others have been dropped.
	rerouted state.Table[bool] = "rerouted" // that generation's public inbox
)

// Latest returns the latest generation known of the keys under someone's pin.
func (tx Tx) Latest(address keys.Address) keys.Generation {
	if tx.Self.Is(address) {
		return tx.Self.Generation()
	}
	latest := keys.Generation(1)
	for _, each := range tx.Addresses(address) {
		for _, identity := range generations.Columns(tx.State, []byte(each)) {
			if pin, _ := tx.Pinned(address); identity.Root == pin {
				latest = max(latest, identity.Generation)
			}
		}
	}
	return latest
}

// SeeIdentity takes note of a verified identity, if it is a later one under the
// root that is pinned for an address.
func (tx Tx) SeeIdentity(address keys.Address, identity keys.Identity) {
	if identity.Generation <= 1 || tx.Self.Is(address) {
		return
	}
	if pin, _ := tx.Pinned(address); pin == identity.Root && identity.Generation > tx.Latest(address) {
		generations.Init(tx.State, state.Key{Row: []byte(address), Column: fmt.Sprintf("%s %d", pin, identity.Generation)}, identity)
		tx.Index.Reconsider(address)
	}
}

// DropWays forgets the mailboxes at which others take the user's mail, once in
// each generation of the user's keys. Whoever had the old keys may have put their
// own there. The next message to each person goes by their card.
func (tx Tx) DropWays() {
	row := state.Row(tx.Self.Inbox.ID[:])
	if done, _ := rerouted.Get(tx.State, row); done {
		return
	}
	rerouted.Init(tx.State, row, true)
	for _, table := range []state.Table[Offer]{replyTo, inboxes} {
		var all []state.Key
		for key := range table.All(tx.State) {
			all = append(all, key)
		}
		for _, key := range all {
			table.Set(tx.State, key, Offer{})
		}
	}
}

// CloseFormerMailboxes closes each that is not derived from the user's present
// keys, and returns the contacts who had one.
func (tx Tx) CloseFormerMailboxes() (holders []keys.Address) {
	all := map[target.ID]keys.Address{}
	for key, m := range given.All(tx.State) {
		all[m.Target] = keys.Address(key.Row)
	}
	for id, address := range all {
		t, held := tx.Held(id)
		if present, _ := tx.mailboxOf(address); !held || !t.Owns() || id == present.ID || tx.OwnCharter(t.Access).Policy.Phase != target.Open {
			continue
		}
		if tx.Close(t.Access); tx.Standing(address) == Accepted {
			holders = append(holders, tx.Present(address))
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}
