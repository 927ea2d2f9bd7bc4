package spread

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// patience is how long a neighbour has to answer a visit or a push.
const patience = 10 * time.Second

// visit meets a neighbour about some targets, and finishes the attempt of each.
// It returns an error if the neighbour did not answer.
func (s *Spreader) visit(domain keys.Domain, ids []target.ID, attempts map[target.ID]*attempt) error {
	var visits []wire.Visit
	var held []copies.Copy
	for _, id := range ids {
		here, err := s.review(id)
		if err != nil {
			attempts[id].finish(nil, err)
			continue
		}
		visits, held = append(visits, s.visitFor(domain, here)), append(held, here)
	}
	if len(visits) == 0 {
		return nil
	}
	welcomes, err := s.meet(s.ctx, domain, visits)
	for i, visit := range visits {
		var pull *attempt
		failed := err
		if err == nil {
			pull, failed = s.welcomed(domain, held[i], visit, welcomes[i])
		}
		if pull == nil {
			s.locked(func() {
				t := s.tie(visit.Target, domain)
				t.standing = t.standing.after(failed)
			})
		}
		attempts[visit.Target].finish(pull, failed)
	}
	return err
}

func (s *Spreader) visitFor(domain keys.Domain, here copies.Copy) wire.Visit {
	id := here.Charter.ID()
	visit := wire.Visit{Target: id, Grant: here.Grant, Policy: hashOf(&here.Charter), List: here.List}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tie(id, domain)
	if t.show {
		visit.Charter, t.show = &here.Charter, false
	}
	if c := s.circles[id]; c != nil && slices.Contains(c.homes, domain) {
		visit.Subscribe = s.on(c, replication.Tick).Has(replication.Subscribe)
		if visit.LookUps, t.lookUps = uint16(min(t.lookUps, math.MaxUint16)), 0; visit.LookUps > 0 {
			visit.RoundTrip, visit.Near = uint32(s.neighbour(domain).roundTrip.Microseconds()), t.near
		}
	}
	return visit
}

func (s *Spreader) meet(ctx context.Context, domain keys.Domain, visits []wire.Visit) (welcomes []wire.Welcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := s.Peers.Connect(ctx, domain)
	began := time.Now()
	if err == nil {
		welcomes, err = wire.Meet.Call(ctx, conn, visits)
	}
	if err == nil && len(welcomes) != len(visits) {
		err = wire.Unavailable.Errorf("%s answered for targets that it was not asked about", domain)
	}
	s.reached(domain, conn, time.Since(began), err)
	return welcomes, err
}

// welcomed acts on a neighbour's answer, and returns the pull that it calls for.
func (s *Spreader) welcomed(domain keys.Domain, here copies.Copy, visit wire.Visit, welcome wire.Welcome) (*attempt, error) {
	if theirs := welcome.Charter; theirs != nil {
		if err := s.learn(domain, here, theirs); err != nil {
			return nil, err
		}
		if here.Charter.Policy.Supersedes(&theirs.Policy) {
			s.show(domain, here, visit)
		}
		var err error
		if here, err = s.review(visit.Target); err != nil {
			return nil, err
		}
	}
	if slices.Contains(here.Rumour.Homes, domain) {
		if _, err := store.Do(s.Store, keeping.Dispel{Target: visit.Target, Home: domain}); err != nil {
			return nil, err
		}
		s.Review(visit.Target)
	}
	if welcome.Error != nil {
		return nil, s.refused(domain, here, visit, welcome.Error.Tamed())
	}
	if slices.Contains(here.Charter.Policy.Homes(), domain) && !here.Kept() {
		s.heed(domain, visit.Target, welcome)
		s.acquaint(here, welcome.Carriers)
	}
	var standsIn bool
	s.locked(func() {
		c := s.circles[visit.Target]
		s.tie(visit.Target, domain).heard, standsIn = s.now(), c != nil && c.standIn() == domain
	})
	if standsIn && !welcome.Current {
		return nil, wire.Unavailable.Errorf("%s does not have the list as it stands", domain)
	}
	if welcome.List == nil && here.Charter.Alive(s.now()) == nil {
		return nil, wire.Unavailable.Errorf("%s does not keep the list", domain)
	}
	return s.follow(domain, here, welcome.List), nil
}

// refused drops a carrier that has left, and shows the charter to a home that
// may have missed it, or lost it.
func (s *Spreader) refused(domain keys.Domain, here copies.Copy, visit wire.Visit, refusal error) error {
	if !errors.Is(refusal, wire.Denied) {
		return refusal
	}
	if !slices.Contains(here.Sources(), domain) {
		s.forget(here, domain)
		return refusal
	}
	if here.Kept() {
		s.show(domain, here, visit)
	}
	return wire.Denied.Errorf("%s does not have the target, or does not let %s list it", domain, s.Domain)
}

// show gives the charter to a neighbour that lacks it. Between those who keep a
// target that is the steward's work, which is asked again only once it is done.
func (s *Spreader) show(domain keys.Domain, here copies.Copy, visit wire.Visit) {
	switch {
	case here.Kept() && slices.Contains(here.Sources(), domain):
		if !slices.Contains(here.Untold, domain) {
			s.tells.do(&s.crew, tieKey{visit.Target, domain}, func() error {
				return s.Steward.Tell(s.ctx, here.Target, []keys.Domain{domain})[0]
			})
		}
	case visit.Charter == nil:
		s.locked(func() {
			s.tie(visit.Target, domain).show = true
			s.soon(domain, visit.Target)
		})
	}
}

// learn takes a charter if it is true and newer.
func (s *Spreader) learn(from keys.Domain, here copies.Copy, theirs *target.Charter) error {
	if theirs.ID() != here.Charter.ID() || theirs.Verify() != nil {
		return wire.Unavailable.Errorf("%s gave a false description of the target", from)
	}
	// A revoked device may still know the owner key, and must not reach the
	// owner's copy by way of any agent that it likes.
	if !theirs.Policy.Supersedes(&here.Charter.Policy) || here.Guarded() && !slices.Contains(here.Sources(), from) {
		return nil
	}
	_, err := store.Do(s.Store, keeping.Learn{Charter: theirs})
	return err
}

// acquaint remembers carriers to exchange with. They are on disk, for a restart
// while the homes are down. Once there are enough, a newcomer only takes the
// place of one that does not answer.
func (s *Spreader) acquaint(here copies.Copy, introduced []keys.Domain) {
	known := slices.Clone(here.Carriers)
	s.locked(func() {
		c := s.circles[here.Charter.ID()]
		if c == nil || c.keeper || !s.on(c, replication.Tick).Has(replication.ExchangeList) {
			return
		}
		for _, domain := range s.introduced(introduced) {
			unsound := slices.IndexFunc(known, func(d keys.Domain) bool { return s.tie(c.id, d).standing != sound })
			switch {
			case slices.Contains(known, domain), slices.Contains(c.homes, domain):
			case len(known) < wire.MaxIntroduced:
				known = append(known, domain)
			case unsound >= 0:
				known[unsound] = domain
			}
		}
	})
	s.remember(here, known)
}

// forget drops a carrier that says it is none.
func (s *Spreader) forget(here copies.Copy, domain keys.Domain) {
	s.remember(here, slices.DeleteFunc(slices.Clone(here.Carriers), func(d keys.Domain) bool { return d == domain }))
	s.locked(func() {
		if c := s.circles[here.Charter.ID()]; c != nil {
			s.endLease(c, domain)
		}
	})
}

func (s *Spreader) remember(here copies.Copy, carriers []keys.Domain) {
	if slices.Equal(carriers, here.Carriers) {
		return
	}
	if _, err := store.Do(s.Store, copies.Acquaint{Target: here.Charter.ID(), Carriers: carriers}); err == nil {
		s.Review(here.Charter.ID())
	}
}

func (s *Spreader) connect(ctx context.Context, domain keys.Domain) (*peers.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.Peers.Connect(ctx, domain)
}
