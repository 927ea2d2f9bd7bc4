// Package people is what a user knows and has decided about others: whose keys
// are pinned, who is accepted or blocked, and the mailboxes that each side has
// given the other.
package people

import (
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	pins     state.Table[keys.Public] = "pin"      // address
	compared state.Table[keys.Public] = "compared" // address
	// issuers only grows, so mail that was verified once stays so.
	issuers kv.Table[[]keys.Public] = "issuers" // blinded domain
)

// Tx adds people to a transaction.
type Tx struct{ *replica.Tx }

// Trust is how far a signer can be believed. Package ua documents the degrees.
type Trust string

// The degrees of trust.
const (
	Verified   Trust = "verified"
	Unknown    Trust = "unknown"
	KeyChanged Trust = "key changed"
	Forged     Trust = "forged"
)

// KeyChangedError stops a message to someone whose root key is not the pinned one.
type KeyChangedError struct {
	Address       keys.Address
	Pinned, Shown keys.Public
}

func (e *KeyChangedError) Error() string {
	return fmt.Sprintf("the key of %s has changed from %s to %s; ask them whether that is so, and then run `ums contact trust %s`",
		e.Address, e.Pinned.Fingerprint(), e.Shown.Fingerprint(), e.Address)
}

// Trust judges a certificate whose signatures hold.
func (tx Tx) Trust(c keys.Certificate) Trust {
	pin, pinned := tx.Pinned(c.Address)
	if pinned && pin == c.Identity.Root {
		return Verified
	}
	known, _ := issuers.Get(tx.Tx.Tx, tx.Blind(string(c.Address.Domain())))
	vouched := slices.Contains(known, c.Issuer)
	switch {
	case c.Address == tx.Self.Address(), len(known) > 0 && !vouched:
		return Forged
	case pinned:
		return KeyChanged
	case vouched:
		return Verified
	}
	return Unknown
}

// Issuers is what the user's agent has said of some domains.
type Issuers map[keys.Domain]wire.Issuer

// LearnIssuers remembers the keys of domains' agents.
func (tx Tx) LearnIssuers(said Issuers) {
	for domain, issuer := range said {
		key := tx.Blind(string(domain))
		known, _ := issuers.Get(tx.Tx.Tx, key)
		if fresh := slices.DeleteFunc(slices.Clone(issuer.Keys), func(k keys.Public) bool { return slices.Contains(known, k) }); len(fresh) > 0 {
			issuers.Put(tx.Tx.Tx, key, append(known, fresh...))
		}
	}
}

// Pinned returns the root key that is pinned for an address.
func (tx Tx) Pinned(address keys.Address) (keys.Public, bool) {
	if address == tx.Self.Address() {
		return tx.Self.Root(), true
	}
	return pins.Get(tx.State, state.Row(address))
}

// Meet takes note of someone who has signed a message. At first that pins their
// key. If it has changed since, the mailbox that they gave the user is dropped,
// so that the next message looks at their card, and stops.
func (tx Tx) Meet(c keys.Certificate) {
	switch trust := tx.Trust(c); {
	case trust == KeyChanged:
		tx.dropOffer(c.Address)
	case trust == Verified && c.Address != tx.Self.Address():
		pins.Init(tx.State, state.Row(c.Address), c.Identity.Root)
	}
}

// Repin is the user's word that someone's key has changed. The mailbox given to
// the old key is closed.
func (tx Tx) Repin(address keys.Address, root keys.Public) {
	if pin, pinned := pins.Get(tx.State, state.Row(address)); pinned && pin != root {
		tx.retireMailbox(address, tx.Standing(address))
		pins.Set(tx.State, state.Row(address), root)
	}
}

// Pins returns all pins as state records, for a device that reads no state log.
func (tx Tx) Pins() [][]byte { return pins.Snapshot(tx.State) }

// SetCompared records that the user has checked a key with its holder.
func (tx Tx) SetCompared(address keys.Address, root keys.Public) {
	compared.Set(tx.State, state.Row(address), root)
}

// Compared reports whether the key pinned now is one that was checked.
func (tx Tx) Compared(address keys.Address) bool {
	pin, _ := tx.Pinned(address)
	checked, ok := compared.Get(tx.State, state.Row(address))
	return ok && checked == pin
}
