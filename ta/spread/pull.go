package spread

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// pullLimit bounds one pull. The next visit goes on from there.
	pullLimit = 10 * time.Minute
	// turnWait is how long a pull from one neighbour delays that from another.
	turnWait = time.Second
)

// ErrNoCopy says that this agent keeps no copy of a list: its strategy wants
// none, or the cache is full.
var ErrNoCopy = errors.New("no copy of the list is kept here")

// follow starts to pull what a neighbour's list has, unless there is no call to.
func (s *Spreader) follow(domain keys.Domain, here store.Copy, theirs *wire.Digest) *attempt {
	id := here.Charter.ID()
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circles[id]
	if c == nil || here.List == nil || theirs == nil || !s.takesFrom(c, domain) {
		return nil
	}
	s.stock(c)
	if theirs.Count == 0 || *theirs == *here.List || s.tie(id, domain).settled == [2]wire.Digest{*theirs, *here.List} {
		s.tie(id, domain).behind = false
		return nil
	}
	s.tie(id, domain).behind = true
	slots := s.neighbour(domain).pulling
	return s.pulls.do(&s.crew, tieKey{id, domain}, func() error {
		ctx, cancel := context.WithTimeout(s.ctx, pullLimit)
		defer cancel()
		err := within(ctx, slots, func() error {
			return within(ctx, s.pulling, func() error { return s.pullInTurn(ctx, c, domain, *theirs) })
		})
		s.locked(func() {
			t := s.tie(id, domain)
			t.behind, t.doubtful = err != nil, err != nil && !errors.Is(err, ErrNoCopy)
		})
		if err != nil && s.ctx.Err() == nil {
			s.Log.Debug("cannot copy a list", "target", id, "from", domain, "error", err)
		}
		return err
	})
}

func (s *Spreader) takesFrom(c *circle, domain keys.Domain) bool {
	return slices.Contains(c.keepers, domain) || s.on(c, replication.Tick).Has(replication.ExchangeList)
}

func within(ctx context.Context, s slots, f func() error) error {
	if err := s.take(ctx); err != nil {
		return err
	}
	defer s.free()
	return f()
}

func (s *Spreader) pullInTurn(ctx context.Context, c *circle, domain keys.Domain, theirs wire.Digest) error {
	wait, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	if c.turn.take(wait) == nil {
		defer c.turn.free()
	}
	here, err := s.Store.Copy(c.id)
	if err != nil || here.List == nil || *here.List == theirs {
		return err
	}
	whole, err := s.pull(ctx, domain, here)
	if err == nil && whole {
		if here, err = s.Store.Copy(c.id); err == nil && here.List != nil {
			s.locked(func() { s.tie(c.id, domain).settled = [2]wire.Digest{theirs, *here.List} })
		}
	}
	return err
}

// pull copies what a neighbour's list has and this one lacks. It reports whether
// that is all done, and leaves nothing for another try.
func (s *Spreader) pull(ctx context.Context, domain keys.Domain, here store.Copy) (whole bool, err error) {
	if here.Unsealed() {
		if err := s.Steward.Seal(ctx, here.Charter.ID()); err != nil {
			return false, err
		}
	}
	conn, err := s.connect(ctx, domain)
	if err != nil {
		return false, err
	}
	listing, descriptor := here.Listing(), &here.Charter.Descriptor
	difference, err := wire.Differ(ctx, conn, listing, descriptor.Cut(s.now()), s.Store.List(listing.Target))
	if err != nil {
		return false, err
	}
	whole = true
	take := func(items []target.Item) error {
		deferred, err := s.take(here.Target, domain, items)
		whole = whole && !deferred
		return err
	}
	own, need := s.posted.split(listing.Target, difference.Need)
	if err = wire.FetchAll(ctx, conn, listing, descriptor, need, take); err == nil {
		err = take(own)
	}
	return whole, cmp.Or(err, difference.Unfinished)
}

// take stores verified items that came from a domain.
func (s *Spreader) take(t *store.Target, from keys.Domain, items []target.Item) (deferred bool, err error) {
	if len(items) == 0 {
		return false, nil
	}
	deferred, err = store.Do(s.Store, store.Take{Target: t.Charter.ID(), From: from, Items: items})
	if !t.Kept() && (errors.Is(err, wire.Full) || errors.Is(err, wire.DiskFull)) {
		err = ErrNoCopy
	}
	return deferred, err
}
