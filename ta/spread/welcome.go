package spread

import (
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Peer is another agent that makes a request.
type Peer struct {
	Domain keys.Domain
	Key    keys.Public
}

// errStranger is also the answer about a target that is not here, or anyone could
// learn what the users here follow.
var errStranger = wire.Denied.Wrap(target.ErrNoGrant)

// MayList returns an error unless a peer may list a target here: as one of its
// keepers, or by a grant.
func (s *Spreader) MayList(from Peer, listing wire.Listing) error {
	t, err := s.Store.Target(listing.Target)
	if errors.Is(err, wire.NotFound) {
		return errStranger
	} else if err != nil {
		return err
	}
	return s.mayList(from, t, listing.Grant)
}

func (s *Spreader) mayList(from Peer, t *tables.Target, grant *target.Grant) error {
	if slices.Contains(t.Keepers(), from.Domain) || grant != nil && grant.Verify(&t.Charter, from.Key, s.now()) == nil ||
		s.hasAppointed(from.Domain, t.Charter.ID()) {
		return nil
	}
	return errStranger
}

// Welcome answers a neighbour's visits.
func (s *Spreader) Welcome(from Peer, visits []wire.Visit) ([]wire.Welcome, error) {
	if len(visits) > wire.MaxVisits {
		return nil, wire.TooLarge.Errorf("a meeting may be about %d targets at most", wire.MaxVisits)
	}
	s.Alive(from.Domain)
	welcomes := make([]wire.Welcome, len(visits))
	for i, visit := range visits {
		var err error
		if welcomes[i], err = s.welcome(from, visit); errors.Is(err, wire.Denied) {
			welcomes[i].Error = wire.AsError(errStranger)
		} else if err != nil {
			return nil, err
		}
	}
	return welcomes, nil
}

func (s *Spreader) welcome(from Peer, visit wire.Visit) (welcome wire.Welcome, err error) {
	here, err := copies.Of(s.Store, visit.Target)
	if err == nil && visit.Charter != nil && s.learn(from.Domain, here, visit.Charter) == nil {
		here, err = s.review(visit.Target)
	}
	if errors.Is(err, wire.NotFound) {
		return welcome, errStranger
	} else if err != nil {
		return welcome, err
	}
	err = s.mayList(from, here.Target, visit.Grant)
	// A home describes a target to anyone, and so tells of the policy that shuts a visitor out.
	if hashOf(&here.Charter) != visit.Policy && (err == nil || here.Kept() || here.Left) {
		welcome.Charter = &here.Charter
	}
	if err != nil {
		return welcome, err
	}
	welcome.List = here.List
	if !slices.Contains(here.Keepers(), from.Domain) && here.List != nil && visit.List != nil {
		s.receive(from.Domain, here, visit, &welcome)
		s.acquaint(here, []keys.Domain{from.Domain})
	}
	// With another policy the visitor may know of a close, and comes again.
	if welcome.Charter == nil {
		s.follow(from.Domain, here, visit.List)
	}
	return welcome, nil
}

// receive gives a carrier its lease, and what a home has to tell carriers.
func (s *Spreader) receive(domain keys.Domain, here copies.Copy, visit wire.Visit, welcome *wire.Welcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circles[visit.Target]
	if c == nil {
		c = s.circleOf(visit.Target)
		s.update(c, here)
	}
	actions := s.on(c, replication.Tick)
	welcome.Current = s.current(c)
	if !c.home && !actions.Has(replication.ExchangeList) {
		return
	}
	l := s.renew(c, domain, visit)
	if !c.home {
		return
	}
	welcome.Asked = l != nil && l.holds(s.Clock())
	if actions.Has(replication.ExchangeList) {
		welcome.Carriers = c.some(domain, func(*lease) bool { return true })
	}
	if actions.Has(replication.PlaceCopies) {
		s.advise(c, domain, l, welcome)
	}
}
