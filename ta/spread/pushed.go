package spread

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// namedWait is how long an entry that one home has named may take to come
	// from another, before the first is asked for it.
	namedWait = 500 * time.Millisecond
	// takesAtOnce is how many of one push's targets can share a commit.
	takesAtOnce = 32
)

// named is an entry that a neighbour has, and that should be here by due.
type named struct {
	target target.ID
	entry  target.EntryID
	due    time.Time
}

// Pushed takes what a home has pushed. The answer is the same whatever is kept
// here, so it tells a stranger nothing.
func (s *Spreader) Pushed(from keys.Domain, request []wire.Fresh) error {
	count := 0
	for _, f := range request {
		count += max(len(f.Items)+len(f.Named), 1)
	}
	if count > wire.MaxItems {
		return wire.TooLarge.Errorf("a push may have %d entries at most", wire.MaxItems)
	}
	var takes errgroup.Group
	takes.SetLimit(takesAtOnce)
	for _, f := range request {
		takes.Go(func() error { return s.pushed(from, f) })
	}
	return takes.Wait()
}

func (s *Spreader) pushed(from keys.Domain, f wire.Fresh) error {
	t, err := s.Store.Target(f.Target)
	if errors.Is(err, wire.NotFound) || err == nil && !slices.Contains(t.Keepers(), from) {
		return nil
	} else if err != nil {
		return err
	}
	items := slices.DeleteFunc(f.Items, func(item target.Item) bool { return item.Verify(f.Target, &t.Charter.Descriptor) != nil })
	own, others := s.posted.split(f.Target, f.Named)
	_, err = s.take(t, from, append(own, items...))

	s.mu.Lock()
	defer s.mu.Unlock()
	n, due := s.neighbour(from), time.Now().Add(namedWait)
	if err != nil || len(n.named)+len(others) > maxFresh {
		s.catchUp(from, f.Target)
		return nil
	}
	for _, entry := range others {
		n.named = append(n.named, named{f.Target, entry, due})
	}
	return nil
}

// claim asks a neighbour for what it has named and nobody has sent.
func (s *Spreader) claim(domain keys.Domain) error {
	overdue := map[target.ID][]target.EntryID{}
	s.locked(func() {
		for n, now := s.neighbour(domain), time.Now(); n.overdue(now); n.named = n.named[1:] {
			first := n.named[0]
			overdue[first.target] = append(overdue[first.target], first.entry)
		}
	})
	for id, entries := range overdue {
		if all, _ := copies.HasAll(s.Store, entries); !all { // The visit reports a store that fails.
			s.locked(func() { s.catchUp(domain, id) })
		}
	}
	return nil
}

func (n *neighbour) overdue(now time.Time) bool { return len(n.named) > 0 && now.After(n.named[0].due) }

// catchUp visits a neighbour that is known to have more. The caller holds mu.
func (s *Spreader) catchUp(domain keys.Domain, id target.ID) {
	s.tie(id, domain).behind = true
	s.atOnce(domain, id)
}
