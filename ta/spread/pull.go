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
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// pullLimit bounds one pull. The next visit goes on from there.
	pullLimit = 10 * time.Minute
	// A pull from one neighbour delays that from another by turnWait, and by as
	// much again each time that it has brought brisk entries, up to maxTurns.
	turnWait = time.Second
	brisk    = 64
	maxTurns = 60
)

// ErrNoCopy says that this agent keeps no copy of a list: its strategy wants
// none, or the cache is full.
var ErrNoCopy = errors.New("no copy of the list is kept here")

// follow starts to pull what a neighbour's list has, unless there is no call to.
func (s *Spreader) follow(domain keys.Domain, here copies.Copy, theirs *wire.Digest) *attempt {
	id := here.Charter.ID()
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circles[id]
	if c == nil || here.List == nil || theirs == nil || !s.takesFrom(c, domain) {
		return nil
	}
	s.stock(c)
	level := theirs.Count == 0 || *theirs == *here.List
	if level && !judges(domain, here) || s.tie(id, domain).settled == [2]wire.Digest{*theirs, *here.List} {
		s.tie(id, domain).behind = false
		return nil
	}
	s.tie(id, domain).behind = !level
	slots, lane, lead := s.neighbour(domain).pulling, s.laneFor(domain, id), c.lead
	return s.pulls.do(&s.crew, tieKey{id, domain}, func() error {
		ctx, cancel := context.WithTimeout(s.ctx, pullLimit)
		defer cancel()
		if lead.attempt != nil && lead.domain != domain {
			s.giveWay(ctx, c, lead.wait)
		}
		err := within(ctx, slots, func() error {
			return within(ctx, lane.pulling, func() error { return s.pullInTurn(ctx, c, domain, *theirs) })
		})
		s.locked(func() {
			t := s.tie(id, domain)
			t.behind, t.standing = err != nil, t.standing.after(err)
		})
		if err != nil && s.ctx.Err() == nil {
			s.Log.Debug("cannot copy a list", "target", id, "from", domain, "error", err)
		}
		return err
	})
}

func (s *Spreader) takesFrom(c *circle, domain keys.Domain) bool {
	return slices.Contains(c.keepers, domain) || domain == c.standIn() || s.on(c, replication.Tick).Has(replication.ExchangeList)
}

func within(ctx context.Context, s slots, f func() error) error {
	if err := s.take(ctx); err != nil {
		return err
	}
	defer s.free()
	return f()
}

// giveWay waits for another pull for as long as that is of use, and reports
// whether the wait succeeded.
func (s *Spreader) giveWay(ctx context.Context, c *circle, wait func(context.Context) error) bool {
	copied := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return c.copied
	}
	for range maxTurns {
		before := copied()
		turn, cancel := context.WithTimeout(ctx, turnWait)
		err := wait(turn)
		ended := turn.Err() == nil
		if cancel(); err == nil || ended || copied() < before+brisk {
			return err == nil
		}
	}
	return false
}

func (s *Spreader) pullInTurn(ctx context.Context, c *circle, domain keys.Domain, theirs wire.Digest) error {
	if s.giveWay(ctx, c, c.turn.take) {
		defer c.turn.free()
	}
	// These are read first, so that all of them are in the list that is compared.
	doubts, err := copies.Unvouched(s.Store, c.id)
	if err != nil {
		return err
	}
	here, err := copies.Of(s.Store, c.id)
	if err != nil || here.List == nil {
		return err
	}
	if !judges(domain, here) {
		doubts = nil
	}
	if *here.List == theirs {
		return s.vouch(c.id, doubts, nil)
	}
	whole, err := s.pull(ctx, domain, here, doubts)
	if err == nil && whole && len(doubts) < copies.UnvouchedPage {
		if here, err = copies.Of(s.Store, c.id); err == nil && here.List != nil {
			s.locked(func() { s.tie(c.id, domain).settled = [2]wire.Digest{theirs, *here.List} })
		}
	}
	return err
}

// judges reports whether a neighbour's list can settle posts here that no home
// is yet known to have.
func judges(domain keys.Domain, here copies.Copy) bool {
	return here.Unvouched && slices.Contains(here.Charter.Policy.Homes(), domain)
}

// vouch tells the store which of some unvouched posts a home has, given all that it lacks.
func (s *Spreader) vouch(id target.ID, doubts, lacks []target.EntryID) error {
	if len(doubts) == 0 {
		return nil
	}
	lacking := map[target.EntryID]bool{}
	for _, entry := range lacks {
		lacking[entry] = true
	}
	verdict := copies.Vouch{Target: id}
	for _, post := range doubts {
		if lacking[post] {
			verdict.Unlisted = append(verdict.Unlisted, post)
		} else {
			verdict.Listed = append(verdict.Listed, post)
		}
	}
	_, err := store.Do(s.Store, verdict)
	return err
}

// pull copies what a neighbour's list has and this one lacks. It reports whether
// that is all done, and leaves nothing for another try.
func (s *Spreader) pull(ctx context.Context, domain keys.Domain, here copies.Copy, doubts []target.EntryID) (whole bool, err error) {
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
	difference, err := wire.Differ(ctx, conn, listing, descriptor.Cut(s.now()), reading.List(s.Store, listing.Target))
	if err == nil && difference.Unfinished == nil {
		err = s.vouch(listing.Target, doubts, difference.Have)
	}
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
func (s *Spreader) take(t *tables.Target, from keys.Domain, items []target.Item) (deferred bool, err error) {
	if len(items) == 0 {
		return false, nil
	}
	deferred, err = store.Do(s.Store, copies.Take{Target: t.Charter.ID(), From: from, Items: items})
	if !t.Kept() && (errors.Is(err, wire.Full) || errors.Is(err, wire.DiskFull)) {
		err = ErrNoCopy
	}
	return deferred, err
}
