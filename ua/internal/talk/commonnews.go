package talk

import (
	"context"
	"errors"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/commons"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// Now implements [Source].
func (c *Common) Now(ctx context.Context) (Mark, error) {
	cached, err := c.Cache.Now(ctx)
	if err != nil {
		return "", err
	}
	o, err := c.look(ctx)
	if err != nil {
		return "", err
	}
	m := commonMark{Run: c.run, Cache: []byte(cached)}
	for _, r := range o.rooms {
		for _, link := range r.links {
			// Not by the clock: a post that has come may be dated ahead of it.
			end := place{Link: link.ID, Heard: tism.MaxTime}
			if err := c.resume(link, &end); err != nil {
				return "", err
			}
			end.Heard = c.Device.Self.Now()
			m.Places = append(m.Places, end)
		}
	}
	return m.mark(), nil
}

// resume sees to it that a place is in the server's history.
func (c *Common) resume(link replica.Held, p *place) error {
	seat, err := c.Device.Seat(link.Access)
	if err == nil && p.Heard != 0 {
		p.At, err = seat.Resume(p.At, p.Heard)
	} else {
		p.At = wire.Cursor{}
	}
	return err
}

// After implements [Source].
func (c *Common) After(ctx context.Context, since Mark) ([]Event, Mark, error) {
	before, err := c.parse(since)
	if err != nil {
		return nil, since, err
	}
	m := before
	m.Places = slices.Clone(m.Places)
	events, err := c.cached(ctx, &m)
	if err != nil {
		return nil, since, err
	}
	// After the cache's news, so that it knows of every room that those are in.
	o, err := c.look(ctx)
	if err != nil {
		return nil, since, err
	}
	m.prune(o)
	events = slices.DeleteFunc(events, func(e Event) bool {
		return e.Kind == Posted && o.hearsInCommon(&m, e) || e.Kind == Withdrawn && c.removedInCommon(o, e)
	})
	for _, r := range o.rooms {
		for i := 0; i < len(r.links) && m.Run != c.run && err == nil; i++ {
			err = c.resume(r.links[i], m.placeIn(r.links[i].ID))
		}
		if err == nil {
			events, err = c.hear(ctx, o, r, &m, events)
		}
	}
	if m.Run = c.run; err != nil {
		return nil, since, err
	}
	if m.equals(before) {
		return events, since, nil
	}
	return events, c.give(m), nil
}

// cached returns the cache's news, and moves a mark past them.
func (c *Common) cached(ctx context.Context, m *commonMark) ([]Event, error) {
	since := Mark(m.Cache)
	c.mu.Lock()
	stale, idle := c.stale, c.idle
	c.mu.Unlock()
	if since == idle && !closed(stale) {
		return nil, nil
	}
	events, next, err := c.Cache.After(ctx, since)
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Cache = []byte(next); err == nil && next == since && c.stale == stale && stale != nil {
		c.idle = since
	}
	return events, err
}

// hearsInCommon reports whether a post that the cache tells of comes the other way, or
// came so before its room moved.
func (o *outlook) hearsInCommon(m *commonMark, e Event) bool {
	name := transcript.Name(shelf.IDOf(e.In))
	_, common := o.room(name)
	return common || slices.ContainsFunc(m.Places, func(p place) bool { return o.cached[p.Link] == name && tism.At(e.Post.Time) <= p.Heard })
}

// removedInCommon reports whether a post that has left the cache has left a common room
// too, and was not just thrown away by the user.
func (c *Common) removedInCommon(o *outlook, e Event) bool {
	r, common := o.room(transcript.Name(shelf.IDOf(e.In)))
	if !common {
		return false
	}
	standing, err := c.entry(r, e.Post.ID)
	return standing == nil && err == nil
}

// hear adds some of a room's news to events. A link waits until those before it have no more.
func (c *Common) hear(ctx context.Context, o *outlook, r room, m *commonMark, events []Event) ([]Event, error) {
	for _, link := range r.links {
		seat, err := c.Device.Seat(link.Access)
		if err != nil {
			return nil, err
		}
		p := m.placeIn(link.ID)
		batch, err := r.after(seat, p.At)
		if errors.Is(err, commons.ErrShutOut) {
			continue
		}
		if err == nil && len(batch.Entries) > 0 {
			events, err = c.tell(ctx, o, r, seat, batch.Entries, events)
			p.Heard = max(p.Heard, min(latest(batch.Entries), c.Device.Self.Now()))
		}
		if p.At = batch.End; err != nil || batch.More {
			return events, err
		}
	}
	return events, nil
}

// after is [commons.Seat.After]. With no position, it begins shortly before the user
// joined: a long past is for History, and would keep them from hearing what is new.
func (r room) after(seat *commons.Seat, at wire.Cursor) (_ commons.Batch, err error) {
	if at == (wire.Cursor{}) {
		if at, err = seat.Shortly(r.joined); err != nil {
			return commons.Batch{}, err
		}
	}
	return seat.After(at)
}

func latest(entries []*commons.Entry) (t tism.Time) {
	for _, e := range entries {
		t = max(t, e.Item.Entry.Time)
	}
	return t
}

// tell adds the events of some entries.
func (c *Common) tell(ctx context.Context, o *outlook, r room, seat *commons.Seat, entries []*commons.Entry, events []Event) ([]Event, error) {
	signers, err := c.meet(ctx, o, entries)
	if err != nil {
		return nil, err
	}
	in := r.String()
	events = grow(events, len(entries))
	for _, e := range entries {
		if signers.admit(e) && !seat.Expired(e) {
			events = append(events, Event{Kind: Posted, In: in})
			c.show(&events[len(events)-1].Post, r, e, signers)
		} else if id, ok := withdrawn(seat, e); ok {
			events = append(events, Event{Kind: Withdrawn, In: in, Post: Post{ID: id, In: in}})
		}
	}
	return events, nil
}

// withdrawn returns the message that an entry takes back. Anyone can post another's
// message again and retract that, so the store must agree that it is gone.
func withdrawn(seat *commons.Seat, e *commons.Entry) (tism.ID, bool) {
	id := e.Item.Entry.Bars
	if retraction := e.Item.Entry.Retracts; retraction != nil {
		id = retraction.Pointer.TISM
	}
	if id == (tism.ID{}) {
		return id, false
	}
	_, err := seat.Post(id)
	return id, errors.Is(err, wire.NotFound)
}
