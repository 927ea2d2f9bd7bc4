// Package people is what a user knows and has decided about others: whose keys
// are pinned, who is accepted or blocked, and the mailboxes that each side has
// given the other.
package people

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
)

// issuers only grows, so mail that was verified once stays so.
const issuers kv.Table[[]keys.Public] = "issuers" // blinded domain

// provisional has the key that only the tree gives for a domain, as the agent last said.
const provisional kv.Table[[]keys.Public] = "provisional-issuers" // blinded domain

// Tx adds people to a transaction.
type Tx struct{ *replica.Tx }

// Trust is how far a signer can be believed. Package ua documents the degrees.
type Trust string

// The degrees of trust.
const (
	Verified   Trust = "verified"
	Unknown    Trust = "unknown"
	KeyChanged Trust = "key changed"
	Superseded Trust = "superseded key"
	Forged     Trust = "forged"
	Unsigned   Trust = "unsigned"
)

// Trust judges a certificate whose signatures hold.
func (tx Tx) Trust(c keys.Certificate) Trust { return tx.TrustGiven(c, nil) }

// TrustGiven is Trust as it would be after [Tx.LearnIssuers].
func (tx Tx) TrustGiven(c keys.Certificate, said Issuers) Trust {
	pin, pinned := tx.Pinned(c.Address)
	if pinned && pin == c.Identity.Root {
		if c.Identity.Generation < tx.Latest(c.Address) {
			return Superseded
		}
		return Verified
	}
	known := tx.issuersGiven(c.Address.Domain(), said)
	vouched := slices.Contains(known, c.Issuer)
	switch {
	case tx.Self.Is(c.Address), len(known) > 0 && !vouched:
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

func (tx Tx) issuersGiven(domain keys.Domain, said Issuers) []keys.Public {
	key := tx.Blind(string(domain))
	known, _ := issuers.Get(tx.DB, key)
	latest, asked := said[domain]
	if !asked {
		latest.Keys, _ = provisional.Get(tx.DB, key)
	}
	return slices.Concat(known, latest.Keys)
}

// LearnIssuers remembers the keys of domains' agents.
func (tx Tx) LearnIssuers(said Issuers) {
	for domain, issuer := range said {
		key := tx.Blind(string(domain))
		lasting := len(issuer.Keys)
		if issuer.Provisional && lasting > 0 {
			lasting--
		}
		switch was, _ := provisional.Get(tx.DB, key); {
		case slices.Equal(was, issuer.Keys[lasting:]):
		case lasting == len(issuer.Keys):
			provisional.Delete(tx.DB, key)
		default:
			provisional.Put(tx.DB, key, issuer.Keys[lasting:])
		}
		known, _ := issuers.Get(tx.DB, key)
		if fresh := slices.DeleteFunc(slices.Clone(issuer.Keys[:lasting]), func(k keys.Public) bool { return slices.Contains(known, k) }); len(fresh) > 0 {
			issuers.Put(tx.DB, key, append(known, fresh...))
		}
	}
}

// Meet takes note of someone who has signed a message. At first that pins their
// key. If it has changed since, the mailbox that they gave the user is dropped,
// so that the next message looks at their card, and stops.
func (tx Tx) Meet(c keys.Certificate) {
	switch tx.Trust(c) {
	case KeyChanged:
		tx.dropOffer(c.Address)
	case Verified:
		tx.pinFirst(c.Address, c.Identity.Root)
		tx.SeeIdentity(c.Address, c.Identity)
	}
}
