package ua

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

// held is a target of which the user has secrets.
type held struct {
	*target.Access
	home keys.Domain
	// contact is set for the mailbox that the user has given to one person.
	contact keys.Address
}

// place is what the state log has of a held target, besides its secrets.
type place struct {
	Descriptor target.Descriptor `cbor:"1,keyasint"`
	Home       keys.Domain       `cbor:"2,keyasint"`
	Contact    keys.Address      `cbor:"3,keyasint,omitempty"`
	// First is the policy that a target of the user's own began with, unless
	// that is a plain mailbox's.
	First *target.Policy `cbor:"4,keyasint,omitempty"`
}

// columns names each secret in the state log. They are fields of their own, and
// never replaced, so that no device's write can lose another's key.
func columns(s *target.Secrets) map[string]*keys.Secret {
	return map[string]*keys.Secret{"owner": &s.Owner, "post": &s.Post, "read": &s.Read}
}

// hold logs a target's secrets, in addition to any that the user has.
func (s *session) hold(t held, first *target.Policy) {
	places.Init(s.state, state.Row(t.ID[:]), place{t.Descriptor, t.home, t.contact, first})
	for column, secret := range columns(&t.Secrets) {
		if !secret.IsZero() {
			secrets.Init(s.state, state.Key{Row: t.ID[:], Column: column}, *secret)
		}
	}
}

func (s *session) held(id target.ID) (held, bool) {
	a := s.agent
	for _, first := range []*target.Access{a.own, a.inbox, a.stateLog} {
		if first != nil && first.ID == id {
			return held{Access: first, home: a.domain()}, true
		}
	}
	p, ok := places.Get(s.state, state.Row(id[:]))
	if !ok {
		return held{}, false
	}
	var have target.Secrets
	for column, secret := range columns(&have) {
		*secret, _ = secrets.Get(s.state, state.Key{Row: id[:], Column: column})
	}
	access, err := a.unlock(id, p.Descriptor, have)
	return held{access, p.Home, p.Contact}, err == nil
}

// accessKey says how an access was come by: from a seed, or by unlocking.
type accessKey struct {
	seed    keys.Secret
	target  target.ID
	secrets target.Secrets
}

// unlock and derive remember their results, whose keys are slow to make.
func (a *Agent) unlock(id target.ID, d target.Descriptor, have target.Secrets) (*target.Access, error) {
	return a.remember(accessKey{target: id, secrets: have}, func() (*target.Access, error) { return target.Unlock(d, have) })
}

func (a *Agent) derive(seed keys.Secret) *target.Access {
	access, _ := a.remember(accessKey{seed: seed}, func() (*target.Access, error) { return target.New(seed, target.Lifetime{}), nil })
	return access
}

func (a *Agent) remember(key accessKey, build func() (*target.Access, error)) (*target.Access, error) {
	const remembered = 1000
	a.mu.Lock()
	defer a.mu.Unlock()
	if access := a.accesses[key]; access != nil {
		return access, nil
	}
	if len(a.accesses) == remembered {
		clear(a.accesses)
	}
	access, err := build()
	a.accesses[key] = access
	return access, err
}

// titled is a held target that the user knows by name.
type titled struct {
	held
	title target.Title
}

func (s *session) title(id target.ID) target.Title {
	title, _ := titles.Get(s.state, state.Row(id[:]))
	return title
}

// named returns the targets that have names, in order of those.
func (s *session) named() []titled {
	var all []titled
	for key, title := range titles.All(s.state) {
		if t, ok := s.held(target.ID(key.Row)); ok {
			all = append(all, titled{t, title})
		}
	}
	slices.SortFunc(all, func(a, b titled) int {
		return cmp.Or(cmp.Compare(fold(a.title.Name), fold(b.title.Name)), slices.Compare(a.ID[:], b.ID[:]))
	})
	return all
}

func mailboxTerms(home keys.Domain) target.Terms {
	preset, _ := target.Mailbox.Preset()
	return preset.Terms(home)
}

// charter returns the latest charter of one of the user's own targets. One that
// the feed has not shown yet has the terms that it began with.
func (s *session) charter(access *target.Access) (target.Charter, error) {
	if charter, ok := charters.Get(s.Tx, access.ID[:]); ok {
		return charter, nil
	}
	if p, _ := places.Get(s.state, state.Row(access.ID[:])); p.First != nil {
		return target.Charter{Descriptor: access.Descriptor, Policy: *p.First}, nil
	}
	return access.Enact(mailboxTerms(s.agent.domain()))
}

// amend changes the terms of one of the user's own targets.
func (s *session) amend(access *target.Access, change func(*target.Terms)) error {
	charter, err := s.charter(access)
	if err != nil {
		return err
	}
	terms := charter.Policy.Terms
	terms.Serial++
	change(&terms)
	return s.enact(access, terms)
}

// describe asks a target's home for its charter, and remembers it.
func (a *Agent) describe(ctx context.Context, p wire.Place) (target.Charter, error) {
	charter, err := wire.Describe.Call(ctx, a.home, p)
	if err != nil {
		return charter, err
	}
	if charter.ID() != p.Target || charter.Verify() != nil {
		return charter, wire.Invalid.Errorf("%s gave a false description of the target", p.Home)
	}
	err = a.update(func(s *session) error {
		s.keepCharter(charter)
		charter, _ = charters.Get(s.Tx, p.Target[:])
		return nil
	})
	return charter, err
}
