package spread

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// haul fetches the large bodies that a keeper's entries lack. It runs beside the
// pulls, so that a long body holds up no entry. The caller holds mu.
func (s *Spreader) haul(c *circle) {
	c.stocked = true
	s.hauls.do(&s.crew, c.id, func() (trouble error) {
		for after := (target.EntryID{}); s.ctx.Err() == nil; {
			items, err := copies.Lacking(s.Store, c.id, after)
			if trouble = cmp.Or(trouble, err); len(items) == 0 {
				break
			}
			for _, item := range items {
				after = item.Entry.ID()
				trouble = cmp.Or(within(s.ctx, s.fetching, func() error { return s.haulOne(c, item) }), trouble)
			}
		}
		s.stockLater(c, trouble)
		return trouble
	})
}

func (s *Spreader) haulOne(c *circle, item target.Item) error {
	err := s.fetchBody(c, item.Entry.Pointer, copies.LeaseLacking{Entry: item.Entry.ID()})
	if err == nil {
		_, err = store.Do(s.Store, copies.Attach{Entry: item.Entry.ID()})
	}
	return err
}

func (s *Spreader) fetchBody(c *circle, pointer *target.Pointer, lease store.Command[bool]) error {
	sources := []keys.Domain{pointer.Home}
	s.locked(func() { sources = append(sources, c.keepers...) })
	ctx, cancel := context.WithTimeout(s.ctx, pullLimit)
	defer cancel()
	return s.FetchBody(ctx, pointer.TISM, lease, append(sources, s.Holders(c.id)...))
}

// stockLater has a later visit try again for the bodies, if there was trouble.
// A body that stays out of reach is asked for less and less often.
func (s *Spreader) stockLater(c *circle, trouble error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if trouble == nil {
		c.restockPause = 0
		return
	}
	c.restockPause = min(max(2*c.restockPause, firstRetry/4), 60*s.Interval)
	c.stocked, c.restockAt = false, time.Now().Add(c.restockPause)
	s.Log.Debug("cannot copy a body yet", "target", c.id, "error", trouble)
}

// stock fetches the bodies that the strategy wants here before anyone asks,
// unless that is in hand. The caller holds mu.
func (s *Spreader) stock(c *circle) {
	switch {
	case !c.keeper && !s.on(c, replication.Tick).Has(replication.FetchBodies):
		c.stocked = false
	case c.stocked || time.Now().Before(c.restockAt):
	case c.keeper:
		s.haul(c)
	default:
		c.stocked, c.unstocked, c.rescan = true, nil, true
		s.stocks.do(&s.crew, c.id, func() error { return s.restock(c) })
	}
}

// maxUnstocked bounds the new entries that wait for their bodies. Past it, the
// whole list is gone through.
const maxUnstocked = 1024

// stockOne is stock for a new entry, whose own strategy may want its body here.
func (s *Spreader) stockOne(c *circle, entry target.EntryID) {
	if c.unstocked = append(c.unstocked, entry); len(c.unstocked) > maxUnstocked {
		c.unstocked, c.rescan = nil, true
	}
	s.stocks.do(&s.crew, c.id, func() error { return s.restock(c) })
}

func (s *Spreader) restock(c *circle) (err error) {
	var entries []target.EntryID
	var rescan bool
	s.locked(func() { entries, rescan, c.unstocked, c.rescan = c.unstocked, c.rescan, nil, false })
	if rescan {
		entries, err = copies.Bodiless(s.Store, c.id)
	}
	for _, entry := range entries {
		failed := within(s.ctx, s.fetching, func() error { return s.cacheBody(c, entry) })
		if errors.Is(failed, wire.Full) || s.ctx.Err() != nil {
			break // What has no room is left to its first reader.
		}
		err = cmp.Or(err, failed)
	}
	if rescan || err != nil {
		s.stockLater(c, err)
	}
	return err
}

func (s *Spreader) cacheBody(c *circle, entry target.EntryID) error {
	fetched, err := reading.Fetch(s.Store, c.id, []target.EntryID{entry})
	if err != nil || len(fetched.Items) == 0 || fetched.Items[0].TISM == nil {
		return err
	}
	pointer := fetched.Items[0].Entry.Pointer
	var actions replication.Actions
	s.locked(func() {
		actions = replication.OnEntry(c.terms.Strategy, fetched.Items[0].TISM.Strategy, s.event(c, replication.Received))
		// It may be passed over only because the list is still catching up.
		c.stocked = c.stocked && actions.Has(replication.FetchBodies)
	})
	if !actions.Has(replication.FetchBodies) {
		return nil
	}
	return s.fetchBody(c, pointer, copies.LeaseCache{TISM: pointer.TISM, Target: c.id})
}
