package target

import (
	"cmp"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Person is what anyone may know about the holder of an address.
type Person struct {
	Version  keys.Version  `cbor:"0,keyasint"`
	Address  keys.Address  `cbor:"1,keyasint"`
	Identity keys.Identity `cbor:"2,keyasint"`
	// Sealing is the key whose hash is in the identity.
	Sealing keys.Recipient `cbor:"3,keyasint"`
	// Inbox is the public inbox, where strangers write.
	Inbox Route `cbor:"4,keyasint"`
}

// Card is a person's description, signed by their identity. Their target agent
// serves it, and cannot change it without changing the root key in it.
type Card struct {
	Person    `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// NewCard makes the card of an account.
func NewCard(address keys.Address, account keys.Account, identity keys.Identity, inbox Route) Card {
	person := Person{Version: keys.Current, Address: address, Identity: identity, Sealing: account.Opener().Recipient(), Inbox: inbox}
	return Card{person, account.Voice().Signer().Sign("card", codec.Encode(person))}
}

// Verify checks that the card is whole, and claims to be that of address.
func (c *Card) Verify(address keys.Address) error {
	if c.Address != address {
		return fmt.Errorf("%w: the card of %s is made out to %.80q", ErrMismatch, address, c.Address)
	}
	if c.Sealing.Hash() != c.Identity.Sealing || c.Inbox.Invite.Secrets().Rights() != (Rights{Post: true}) {
		return mismatch("a card with the wrong keys in it")
	}
	_, err := c.Inbox.Unlock()
	return cmp.Or(err, c.Version.Check(), c.Identity.Verify(), c.Identity.Signing.Verify("card", codec.Encode(c.Person), c.Signature))
}

// UnmarshalCBOR accepts only the one encoding of a card.
func (c *Card) UnmarshalCBOR(data []byte) error {
	type plain Card
	return codec.DecodeChecked(data, (*plain)(c), func() error { return cmp.Or(c.Version.Check(), c.Address.Check()) })
}
