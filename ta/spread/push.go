package spread

import (
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// maxFresh bounds the entries that wait to be pushed to one neighbour.
const maxFresh = 4096

// push sends an entry once, with whatever else is waiting. Pushes have their own
// goroutine, and wait for no visit, pull or body. The caller holds mu.
func (s *Spreader) push(domain keys.Domain, arrived store.Arrived) {
	n := s.neighbour(domain)
	if len(n.fresh) == maxFresh {
		s.soon(domain, arrived.Target)
		return
	}
	n.fresh = append(n.fresh, arrived)
	s.pushes.do(&s.crew, domain, func() error { return s.pushWaiting(domain) })
}

func (s *Spreader) pushWaiting(domain keys.Domain) error {
	var waiting []store.Arrived
	s.locked(func() {
		n := s.neighbour(domain)
		waiting, n.fresh = n.fresh, nil
	})
	for len(waiting) > 0 {
		fresh, count, err := s.pack(domain, waiting)
		if err == nil {
			err = s.send(domain, fresh)
		}
		if err != nil {
			// A visit makes it good. The carrier subscribes again if it is there.
			s.locked(func() {
				for _, lost := range waiting {
					s.soon(domain, lost.Target)
				}
			})
			return err
		}
		waiting = waiting[count:]
	}
	return nil
}

// pack returns the request for as many of the first entries as fit one.
func (s *Spreader) pack(to keys.Domain, waiting []store.Arrived) (fresh []wire.Fresh, count int, err error) {
	var budget wire.Budget
	for _, arrived := range waiting {
		fetched, err := s.Store.Fetch(arrived.Target, []target.EntryID{arrived.Entry})
		if err != nil {
			return nil, 0, err
		}
		for _, item := range fetched.Items {
			if !budget.Take(item.Weight()) {
				return fresh, count, nil
			}
			if len(fresh) == 0 || fresh[len(fresh)-1].Target != arrived.Target {
				fresh = append(fresh, wire.Fresh{Target: arrived.Target})
			}
			if last := &fresh[len(fresh)-1]; origin(item) == to {
				last.Yours = append(last.Yours, arrived.Entry)
			} else {
				last.Items = append(last.Items, item)
			}
		}
		count++
	}
	return fresh, count, nil
}

// origin returns the agent that an item says it was posted at, if it does.
func origin(item target.Item) keys.Domain {
	switch e := item.Entry; {
	case e.Pointer != nil:
		return e.Pointer.Home
	case e.Retracts != nil:
		return e.Retracts.Pointer.Home
	}
	return ""
}

func (s *Spreader) send(domain keys.Domain, fresh []wire.Fresh) error {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	conn, err := s.Peers.Connect(ctx, domain)
	if err == nil {
		_, err = wire.Push.Call(ctx, conn, fresh)
	}
	return err
}

// Pushed takes what a home has pushed. The answer is the same whatever is kept
// here, so it tells a stranger nothing.
func (s *Spreader) Pushed(from keys.Domain, fresh []wire.Fresh) error {
	count := 0
	for _, f := range fresh {
		count += max(len(f.Items)+len(f.Yours), 1)
	}
	if count > wire.MaxItems {
		return wire.TooLarge.Errorf("a push may have %d entries at most", wire.MaxItems)
	}
	for _, f := range fresh {
		t, err := s.Store.Target(f.Target)
		if errors.Is(err, wire.NotFound) || err == nil && !slices.Contains(t.Keepers(), from) {
			continue
		} else if err != nil {
			return err
		}
		items := slices.DeleteFunc(f.Items, func(item target.Item) bool { return item.Verify(f.Target, &t.Charter.Descriptor) != nil })
		own, missing := s.posted.split(f.Target, f.Yours)
		if _, err := s.take(t, from, append(own, items...)); err != nil || len(missing) > 0 {
			s.locked(func() {
				s.tie(f.Target, from).behind = true
				s.atOnce(from, f.Target)
			})
		}
	}
	return nil
}
