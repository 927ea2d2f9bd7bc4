package spread

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// maxFresh bounds the entries that wait to be pushed to one neighbour, and those
// that one has named and that are waited for.
const maxFresh = 4096

// fresh is an entry that waits to be pushed: whole, or only by name.
type fresh struct {
	target target.ID
	entry  target.EntryID
	whole  bool
}

// push sends new entries once, with whatever else is waiting. Pushes have their
// own goroutine, and wait for no visit, pull or body. The caller holds mu.
func (s *Spreader) push(c *circle, domain keys.Domain, arrivals []tables.Arrived) {
	n := s.neighbour(domain)
	for _, a := range arrivals {
		if len(n.fresh) == maxFresh {
			s.soon(domain, c.id)
			break
		}
		if a.From != domain {
			n.fresh = append(n.fresh, fresh{c.id, a.Entry, s.sendsWhole(c, a, domain)})
		}
	}
	s.pushes.do(&s.crew, domain, func() error { return s.pushWaiting(domain) })
}

// sendsWhole reports whether an entry reaches a neighbour by way of this agent.
// The homes all reckon alike, so one sends it and the others only name it.
func (s *Spreader) sendsWhole(c *circle, a tables.Arrived, to keys.Domain) bool {
	switch {
	case a.Origin == to, slices.Contains(c.homes, a.From):
		return false
	case slices.Contains(c.homes, to):
		// The poster's agent delivers it, unless its own receipt was enough.
		return a.Origin == s.Domain && c.terms.Quorum == 1
	}
	up := func(home keys.Domain) bool { return s.neighbours[home] == nil || !s.neighbours[home].down() }
	if a.Origin == s.Domain || slices.Contains(c.homes, a.Origin) && up(a.Origin) {
		return a.Origin == s.Domain
	}
	first := slices.IndexFunc(c.homes, up)
	return first < 0 || first >= c.place
}

func (s *Spreader) pushWaiting(domain keys.Domain) error {
	var waiting []fresh
	s.locked(func() {
		n := s.neighbour(domain)
		waiting, n.fresh = n.fresh, nil
	})
	for len(waiting) > 0 {
		request, count, err := s.pack(waiting[:min(len(waiting), wire.MaxItems)])
		if err == nil {
			err = s.send(domain, request)
		}
		if err != nil {
			// A visit makes it good. The carrier subscribes again if it is there.
			s.locked(func() {
				for _, lost := range waiting {
					s.soon(domain, lost.target)
				}
			})
			return err
		}
		waiting = waiting[count:]
	}
	return nil
}

// pack returns the request for as many of the first entries as fit one.
func (s *Spreader) pack(waiting []fresh) (request []wire.Fresh, count int, err error) {
	var whole []target.EntryID
	for _, f := range waiting {
		if f.whole {
			whole = append(whole, f.entry)
		}
	}
	fetched, err := reading.Items(s.Store, whole)
	if err != nil {
		return nil, 0, err
	}
	at := map[target.ID]int{}
	part := func(id target.ID) *wire.Fresh {
		if _, ok := at[id]; !ok {
			at[id], request = len(request), append(request, wire.Fresh{Target: id})
		}
		return &request[at[id]]
	}
	for _, item := range fetched.Items {
		p := part(item.Entry.Target)
		p.Items = append(p.Items, item)
	}
	for i, f := range waiting {
		if !f.whole {
			p := part(f.target)
			p.Named = append(p.Named, f.entry)
		} else if fetched.Covered--; fetched.Covered < 0 {
			return request, i, nil
		}
	}
	return request, len(waiting), nil
}

func (s *Spreader) send(domain keys.Domain, request []wire.Fresh) error {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	conn, err := s.Peers.Connect(ctx, domain)
	if err == nil {
		_, err = wire.Push.Call(ctx, conn, request)
	}
	return err
}
