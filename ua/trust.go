package ua

import (
	"context"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

// Trust is how far the user can believe that a signer is who they claim to be.
type Trust string

// The degrees of trust.
const (
	// Verified: the root key is the one pinned for the address or, with none
	// pinned, the agent of the address's domain vouches for it.
	Verified Trust = "verified"
	// Unknown: the key of that agent is not known, so nobody vouches.
	Unknown Trust = "unknown"
	// KeyChanged: another root key is pinned. See [Agent.Trust].
	KeyChanged Trust = "key changed"
	// Forged: the certificate is not from the agent of the address's domain.
	Forged Trust = "forged"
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

// issuer is what this device remembers of a domain's agent.
type issuer struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Keys only grows, so mail that was verified once stays so.
	Keys []keys.Public `cbor:"2,keyasint,omitempty"`
}

// trust judges a certificate whose signatures hold.
func (s *session) trust(c keys.Certificate) Trust {
	pin, pinned := s.pinned(c.Address)
	if pinned && pin == c.Identity.Root {
		return Verified
	}
	known, _ := issuers.Get(s.Tx, s.blind(string(c.Address.Domain())))
	vouched := slices.Contains(known.Keys, c.Issuer)
	switch {
	case c.Address == s.agent.Address(), len(known.Keys) > 0 && !vouched:
		return Forged
	case pinned:
		return KeyChanged
	case vouched:
		return Verified
	}
	return Unknown
}

func (s *session) pinned(address keys.Address) (keys.Public, bool) {
	if address == s.agent.Address() {
		return s.agent.Root(), true
	}
	return pins.Get(s.state, state.Row(address))
}

// pin remembers the root key of someone who is met for the first time.
func (s *session) pin(c keys.Certificate) {
	if c.Address != s.agent.Address() && s.trust(c) == Verified {
		pins.Init(s.state, state.Row(c.Address), c.Identity.Root)
	}
}

// askIssuers adds to known what the agent remembers of the domains not yet in it.
func (a *Agent) askIssuers(ctx context.Context, domains []keys.Domain, known map[keys.Domain]wire.Issuer) error {
	known[a.domain()] = wire.Issuer{Keys: []keys.Public{a.ring.Agent.Key}, Near: true}
	slices.Sort(domains)
	domains = slices.DeleteFunc(slices.Compact(domains), func(d keys.Domain) bool { _, ok := known[d]; return ok })
	for some := range slices.Chunk(domains, wire.MaxItems) {
		answers, err := wire.Issuers.Call(ctx, a.home, some)
		if err != nil {
			return err
		}
		for i, answer := range answers[:min(len(answers), len(some))] {
			known[some[i]] = answer
		}
	}
	return nil
}

func (s *session) learnIssuers(known map[keys.Domain]wire.Issuer, domains ...keys.Domain) {
	for _, domain := range domains {
		old, had := issuers.Get(s.Tx, s.blind(string(domain)))
		fresh := slices.DeleteFunc(slices.Clone(known[domain].Keys), func(key keys.Public) bool { return slices.Contains(old.Keys, key) })
		if !had || len(fresh) > 0 {
			issuers.Put(s.Tx, s.blind(string(domain)), issuer{domain, append(old.Keys, fresh...)})
		}
	}
}

// fetchCard returns the card that an address's agent serves now.
func (a *Agent) fetchCard(ctx context.Context, address keys.Address) (target.Card, error) {
	card, err := wire.Card.Call(ctx, a.home, address)
	if err != nil {
		return card, err
	}
	if err := card.Verify(address); err != nil {
		return card, wire.Invalid.Errorf("the card served for %s is false: %v", address, err)
	}
	return card, nil
}

// takeCard pins a card's root key on first use, and stops at a changed one.
func (s *session) takeCard(card target.Card) error {
	row, root := state.Row(card.Address), card.Identity.Root
	switch pin, pinned := s.pinned(card.Address); {
	case !pinned:
		pins.Init(s.state, row, root)
	case pin != root:
		return &KeyChangedError{card.Address, pin, root}
	}
	if old, _ := inboxes.Get(s.state, row); old.Root != root || old.Route.Invite != card.Inbox.Invite {
		inboxes.Set(s.state, row, offer{Route: &card.Inbox, Root: root})
	}
	return nil
}

// Trust accepts the root key that an address has now, in place of the pinned
// one, and returns it. Mail that was verified under the old key stays so.
func (a *Agent) Trust(ctx context.Context, address keys.Address) (keys.Public, error) {
	card, err := a.fetchCard(ctx, address)
	if err != nil {
		return keys.Public{}, err
	}
	root := card.Identity.Root
	return root, a.change(func(s *session) error {
		if pin, pinned := s.pinned(address); pinned && pin != root {
			if err := s.closeMailboxOf(address); err != nil {
				return err
			}
			pins.Set(s.state, state.Row(address), root)
		}
		if err := s.takeCard(card); err != nil || s.contact(address).Standing != Accepted {
			return err
		}
		return s.accept(address)
	})
}
