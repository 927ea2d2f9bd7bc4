package ua

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/aliases"
	"example.org/ums/ua/internal/people"
)

// Standing is what the user has decided about someone.
type Standing = people.Standing

// The standings.
const (
	Stranger Standing = people.Stranger
	Accepted Standing = people.Accepted
	Blocked  Standing = people.Blocked
)

// KeyChangedError stops a message to someone whose root key is not the pinned
// one. It has the Address, and the keys Pinned and Shown. See [Agent.Trust].
type KeyChangedError = people.KeyChangedError

// Contact is someone whom the user has accepted, written to or blocked.
type Contact struct {
	Address  keys.Address
	Standing Standing
	// Root is the pinned key, or zero if there is none.
	Root keys.Public
	// Compared says that the user has checked its fingerprint with them.
	Compared bool
	// Disputed says that there is none since the user's devices have met different keys.
	Disputed bool
	// SealedOnly says that they get no ordinary mail, and Unsealed that [Agent.Unseal]
	// has lifted that rule.
	SealedOnly, Unsealed bool
}

func (s session) contact(address keys.Address) Contact {
	address = s.Present(address)
	root, pinned := s.Pinned(address)
	return Contact{
		Address: address, Standing: s.Standing(address), Root: root, Compared: s.Compared(address),
		Disputed: pinned && root == keys.Public{}, SealedOnly: s.SealedOnly(address), Unsealed: s.Unsealed(address),
	}
}

// Contacts returns the user's contacts, by address.
func (a *Agent) Contacts() ([]Contact, error) {
	return viewFull(a, func(s session) (all []Contact, _ error) {
		for _, address := range s.Contacts() {
			all = append(all, s.contact(address))
		}
		return all, nil
	})
}

// KnownContact returns what this device knows of an address. It asks nobody, and pins nothing.
func (a *Agent) KnownContact(address keys.Address) (Contact, error) {
	return viewFull(a, func(s session) (Contact, error) { return s.contact(address), nil })
}

// Contact returns what is known of an address, after pinning its key if none is
// pinned yet.
func (a *Agent) Contact(ctx context.Context, address keys.Address) (Contact, error) {
	if c, err := a.KnownContact(address); err != nil || c.Root != (keys.Public{}) {
		return c, err
	}
	if err := a.device.TakeCard(ctx, address); err != nil {
		return Contact{}, err
	}
	return a.KnownContact(address)
}

// AddContact accepts someone, or lifts a block: their mail moves from Requests
// to the inbox, and they are given a mailbox of their own.
func (a *Agent) AddContact(ctx context.Context, address keys.Address) error {
	failure := a.device.TakeCard(ctx, address)
	return a.updateFull(func(s session) error {
		// Someone whose key is pinned can be accepted while out of reach.
		_, changed := errors.AsType[*KeyChangedError](failure)
		if _, pinned := s.Pinned(address); failure != nil && (!pinned || changed || wire.Final(failure)) {
			return failure
		}
		s.Welcome(address)
		return nil
	})
}

// Block closes someone's mailbox, and files what they send by any other way,
// and whatever of theirs waits in Requests, under [Refused].
func (a *Agent) Block(address keys.Address) error {
	if a.self.Is(address) {
		return errors.New("you cannot block yourself")
	}
	return a.updateFull(func(s session) error {
		s.Block(address)
		s.RefuseRequests(address)
		return nil
	})
}

// Unseal lets mail to someone who was reached sealed go as internet mail, for as
// long as ums does not reach them.
func (a *Agent) Unseal(address keys.Address) error {
	return a.apply(func(s session) { s.Unseal(address) })
}

// Compare checks a fingerprint that the user got from the person themselves
// against the pinned key, and records a match.
func (a *Agent) Compare(ctx context.Context, address keys.Address, fingerprint string) error {
	c, err := a.Contact(ctx, address)
	if disputed, ok := errors.AsType[*KeyChangedError](err); ok {
		c.Root = disputed.Shown // Devices have met different keys, so there is no pin.
	} else if err != nil {
		return err
	}
	if !isFingerprint(fingerprint, c.Root) {
		return fmt.Errorf("that is not the fingerprint pinned for %s, which is %s; unless it was mistyped, someone else has that key", address, c.Root.Fingerprint())
	}
	return a.apply(func(s session) { s.SetCompared(s.Present(address), c.Root) })
}

// ShownKey returns the root key that an address has now, by its server's word. It pins
// nothing.
func (a *Agent) ShownKey(ctx context.Context, address keys.Address) (keys.Public, error) {
	root, _, err := a.shownKey(ctx, address)
	return root, err
}

// shownKey also returns what makes that key the pinned one.
func (a *Agent) shownKey(ctx context.Context, address keys.Address) (_ keys.Public, pin func(session) error, _ error) {
	card, err := a.device.FetchCard(ctx, address)
	if err != nil {
		alias, err := aliases.Shown(ctx, a.device, address, err)
		return alias.Owner.Root, func(s session) error {
			s.Repin(address, alias.Owner.Root)
			return s.TakeAlias(alias)
		}, err
	}
	return card.Identity.Root, func(s session) error {
		s.Repin(address, card.Identity.Root)
		err := s.TakeCard(card)
		if err == nil && s.Standing(address) == Accepted {
			s.Welcome(address)
		}
		return err
	}, nil
}

// Trust accepts the root key that an address has now, in place of the pinned
// one, and returns it. Mail that was verified under the old key stays so.
func (a *Agent) Trust(ctx context.Context, address keys.Address) (keys.Public, error) {
	root, pin, err := a.shownKey(ctx, address)
	if err != nil {
		return keys.Public{}, err
	}
	// A device that only sends reads no state log, and so keeps pins of its own.
	return root, a.update(pin)
}

// TrustOnly is Trust for the key with a fingerprint that the user has seen. If the address
// has any other by now, nothing changes.
func (a *Agent) TrustOnly(ctx context.Context, address keys.Address, fingerprint string) error {
	root, pin, err := a.shownKey(ctx, address)
	if err != nil {
		return err
	}
	if !isFingerprint(fingerprint, root) {
		return fmt.Errorf("the server of %s now shows another key, %s, so none was trusted; ask them which is theirs", address, root.Fingerprint())
	}
	return a.update(pin)
}

// isFingerprint forgives letter case, and whatever stands between or around the groups.
func isFingerprint(typed string, of keys.Public) bool {
	bare := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	return strings.Map(bare, typed) == strings.Map(bare, of.Fingerprint())
}
