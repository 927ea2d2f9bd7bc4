package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Standing is what the user has decided about someone.
type Standing string

// The standings.
const (
	Stranger Standing = ""
	Accepted Standing = "accepted"
	Blocked  Standing = "blocked"
)

type contact struct {
	Standing Standing `cbor:"1,keyasint"`
	// Generation counts the mailboxes of theirs that have been closed.
	Generation keys.Generation `cbor:"2,keyasint,omitempty"`
}

// Contact is someone whom the user has accepted, written to or blocked.
type Contact struct {
	Address  keys.Address
	Standing Standing
	// Root is the pinned key, or zero if there is none.
	Root keys.Public
	// Compared says that the user has checked its fingerprint with them.
	Compared bool
}

func (s *session) contact(address keys.Address) contact {
	c, _ := contacts.Get(s.state, state.Row(address))
	return c
}

func (s *session) describeContact(address keys.Address) Contact {
	root, _ := s.pinned(address)
	checked, ok := compared.Get(s.state, state.Row(address))
	return Contact{Address: address, Standing: s.contact(address).Standing, Root: root, Compared: ok && checked == root}
}

// Contacts returns the user's contacts, by address.
func (a *Agent) Contacts() ([]Contact, error) {
	return consult(a, func(s *session) (all []Contact, _ error) {
		for key := range contacts.All(s.state) {
			all = append(all, s.describeContact(keys.Address(key.Row)))
		}
		slices.SortFunc(all, func(a, b Contact) int { return cmp.Compare(a.Address, b.Address) })
		return all, nil
	})
}

// Contact returns what is known of an address, after pinning its key if none is
// pinned yet.
func (a *Agent) Contact(ctx context.Context, address keys.Address) (Contact, error) {
	read := func(s *session) (Contact, error) { return s.describeContact(address), nil }
	if c, err := consult(a, read); err != nil || c.Root != (keys.Public{}) {
		return c, err
	}
	card, err := a.fetchCard(ctx, address)
	if err == nil {
		err = a.update(func(s *session) error { return s.takeCard(card) })
	}
	if err != nil {
		return Contact{}, err
	}
	return view(a, read)
}

// AddContact accepts someone, or lifts a block: their mail moves from Requests
// to the inbox, and they are given a mailbox of their own.
func (a *Agent) AddContact(ctx context.Context, address keys.Address) error {
	card, cardErr := a.fetchCard(ctx, address)
	return a.change(func(s *session) error {
		if _, pinned := s.pinned(address); cardErr == nil {
			cardErr = s.takeCard(card)
		} else if pinned && !wire.Final(cardErr) {
			cardErr = nil
		}
		if cardErr != nil {
			return cardErr
		}
		return s.accept(address)
	})
}

// Block closes someone's mailbox, and files what they send by any other way,
// and whatever of theirs waits in Requests, under [Refused].
func (a *Agent) Block(address keys.Address) error {
	if address == a.Address() {
		return errors.New("you cannot block yourself")
	}
	return a.change(func(s *session) error {
		c := s.contact(address)
		if c.Standing == Blocked {
			return nil
		}
		if err := s.closeMailboxOf(address); err != nil {
			return err
		}
		contacts.Set(s.state, state.Row(address), contact{Standing: Blocked, Generation: c.Generation + 1})
		for id := range s.requestsFrom(address) {
			s.file(id, Refused)
		}
		return nil
	})
}

// Compare checks a fingerprint that the user got from the person themselves
// against the pinned key, and records a match.
func (a *Agent) Compare(ctx context.Context, address keys.Address, fingerprint string) error {
	c, err := a.Contact(ctx, address)
	if err != nil {
		return err
	}
	bare := strings.NewReplacer("-", "", " ", "")
	if !strings.EqualFold(bare.Replace(fingerprint), bare.Replace(c.Root.Fingerprint())) {
		return fmt.Errorf("that is not the fingerprint pinned for %s, which is %s; unless it was mistyped, someone else has that key", address, c.Root.Fingerprint())
	}
	return a.change(func(s *session) error { compared.Set(s.state, state.Row(address), c.Root); return nil })
}

// accept is the user's explicit yes to someone whose key is pinned.
func (s *session) accept(address keys.Address) error {
	if address == s.agent.Address() {
		return nil
	}
	if c := s.contact(address); c.Standing != Accepted {
		contacts.Set(s.state, state.Row(address), contact{Standing: Accepted, Generation: c.Generation})
	}
	s.admitRequests(address)
	if _, given := s.mailboxOf(address); given {
		return nil
	}
	if _, err := s.giveMailbox(address); err != nil {
		return err
	}
	welcome := tism.Draft{Summary: tism.Summary{Type: tism.Welcome}, Created: s.agent.now(), Body: strings.NewReader("")}
	sealed, err := s.agent.sealSmall(welcome, tism.NewKey())
	if err == nil {
		s.addDelivery(sealed, delivery{note: note{To: string(address), Address: address, Silent: true}})
	}
	return err
}

// admitRequests moves someone's verified mail from Requests to the inbox.
func (s *session) admitRequests(address keys.Address) {
	for id, m := range s.requestsFrom(address) {
		if s.trust(m.Sender) == Verified {
			s.takeOffer(address, m.Reply)
			s.file(id, Inbox)
		}
	}
}

func (s *session) requestsFrom(address keys.Address) map[tism.ID]message {
	found := map[tism.ID]message{}
	for _, id := range s.shelved(Requests, kv.Range{}) {
		if m, _ := messages.Get(s.Tx, id[:]); m.Sender.Address == address {
			found[id] = m
		}
	}
	return found
}

// mailboxSeed is the same on every device, so two that accept the same person
// at once make the same mailbox.
func (s *session) mailboxSeed(address keys.Address) keys.Secret {
	root, _ := s.pinned(address)
	return keys.Secret(s.agent.ring.Account).Derive("contact mailbox", root[:], s.contact(address).Generation.Bytes(), []byte(address))
}

// mailboxOf returns the mailbox that the user has given someone, if any.
func (s *session) mailboxOf(address keys.Address) (held, bool) {
	return s.held(s.agent.derive(s.mailboxSeed(address)).ID)
}

func (s *session) giveMailbox(address keys.Address) (*target.Access, error) {
	if t, given := s.mailboxOf(address); given {
		return t.Access, nil
	}
	access := s.agent.derive(s.mailboxSeed(address))
	s.hold(held{Access: access, home: s.agent.domain(), contact: address}, nil)
	return access, s.enact(access, mailboxTerms(s.agent.domain()))
}

func (s *session) closeMailboxOf(address keys.Address) error {
	if t, given := s.mailboxOf(address); given {
		return s.amend(t.Access, func(terms *target.Terms) { terms.Phase = target.Closed })
	}
	return nil
}
