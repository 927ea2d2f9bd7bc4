package spread

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// maxAppointments bounds the targets in which this agent stands in for one peer.
const maxAppointments = 1024

// appointment lets a peer list a target with a home here, to stand in for it.
type appointment struct {
	until tism.Time
	// wanted is set while the placement has a use for it.
	wanted bool
}

// appointAll has the peers asked whose appointments are new or a third used, and
// leaves the others to lapse. The caller holds mu.
func (s *Spreader) appointAll(wanted map[seat]bool) {
	for _, c := range s.circles {
		maps.DeleteFunc(c.appointed, func(domain keys.Domain, a *appointment) bool {
			a.wanted = wanted[seat{c, domain}]
			return a.until <= s.now()
		})
	}
	due := map[keys.Domain][]*circle{}
	for at := range wanted {
		if a := at.circle.appointed[at.domain]; a == nil || a.until < s.now().Add(leaseTerm*2/3) {
			due[at.domain] = append(due[at.domain], at.circle)
		}
	}
	for domain, circles := range due {
		s.appointments.do(&s.crew, domain, func() error {
			for some := range slices.Chunk(circles, wire.MaxVisits) {
				if err := s.appoint(domain, some); err != nil {
					s.Log.Debug("a peer does not stand in", "domain", domain, "error", err)
					s.locked(func() { s.neighbour(domain).declines = time.Now().Add(leaseTerm) })
					return err
				}
			}
			return nil
		})
	}
}

func (s *Spreader) appoint(domain keys.Domain, circles []*circle) error {
	var charters []target.Charter
	for _, c := range circles {
		if t, err := s.Store.Home(c.id); err == nil {
			charters = append(charters, t.Charter)
			// This comes first, since its visit may overtake its answer.
			s.locked(func() { c.appointed[domain] = &appointment{s.now().Add(leaseTerm), true} })
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	conn, err := s.Peers.Connect(ctx, domain)
	if err == nil {
		_, err = wire.Appoint.Call(ctx, conn, charters)
	}
	if err != nil {
		s.locked(func() {
			for _, c := range circles {
				delete(c.appointed, domain)
			}
		})
	}
	return err
}

// hasAppointed reports whether a peer stands in for this agent in a target.
func (s *Spreader) hasAppointed(domain keys.Domain, id target.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circles[id]
	return c != nil && s.places(c) && c.terms.Listing == target.ReadersList && c.appointed[domain] != nil && c.appointed[domain].until > s.now()
}

// Appointed takes a home's request to stand in for it. The answer depends on the
// operator's consent and not on what is cached, which is no peer's business.
func (s *Spreader) Appointed(by keys.Domain, charters []target.Charter) error {
	if len(charters) > wire.MaxVisits {
		return wire.TooLarge.Errorf("an appointment may be for %d targets at most", wire.MaxVisits)
	}
	if peer, err := s.Store.Peer(by); err != nil || peer.Allowed() == 0 {
		return wire.Denied.Errorf("%s keeps nothing for %s", s.Domain, by)
	}
	s.appointing.Lock()
	defer s.appointing.Unlock()
	held := map[target.ID]bool{}
	s.locked(func() {
		for id := range s.neighbour(by).shared {
			if s.circles[id].patron == by {
				held[id] = true
			}
		}
	})
	for i := range charters {
		if held[charters[i].ID()] = true; charters[i].Verify() != nil {
			return wire.Invalid.Errorf("a charter that its owner has not signed")
		}
	}
	if len(held) > maxAppointments {
		return wire.Full.Errorf("%s stands in for %s in %d targets at most", s.Domain, by, maxAppointments)
	}
	var commands errgroup.Group
	for i := range charters {
		commands.Go(func() error {
			_, err := store.Do(s.Store, keeping.StandIn{Appointment: tables.Appointment{By: by, Until: s.now().Add(leaseTerm)}, Charter: &charters[i]})
			if s.Review(charters[i].ID()); errors.Is(err, wire.Denied) {
				return nil // The home sends nobody here, since no visit follows.
			}
			return err
		})
	}
	return commands.Wait()
}
