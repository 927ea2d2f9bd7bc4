package talk

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/commons"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// Page implements [Source].
func (c *Common) Page(ctx context.Context, in Venue, w transcript.Window) (page []Post, _ error) {
	o, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	r, common := o.room(in.Name)
	if !common {
		return c.Cache.Page(ctx, in, w)
	}
	// The likeliest link comes first, and narrows the window for the others.
	links := slices.Clone(r.links)
	if !w.Oldest {
		slices.Reverse(links)
	}
	for _, link := range links {
		more, err := c.pageOf(ctx, o, r, link, w)
		if err != nil && !errors.Is(err, commons.ErrShutOut) {
			return nil, err
		}
		if page = trim(append(page, more...), w); len(page) == w.Limit && w.Oldest {
			w.Before = pointOf(page[len(page)-1])
		} else if len(page) == w.Limit {
			w.After = pointOf(page[0])
		}
	}
	return page, nil
}

func pointOf(p Post) transcript.Point { return transcript.Point{Time: tism.At(p.Time), Message: p.ID} }

// trim puts posts in order, with each message once, and keeps as many as a window has.
func trim(posts []Post, w transcript.Window) []Post {
	slices.SortFunc(posts, func(a, b Post) int { return pointOf(a).Compare(pointOf(b)) })
	seen := map[tism.ID]bool{}
	posts = slices.DeleteFunc(posts, func(p Post) bool {
		again := seen[p.ID]
		seen[p.ID] = true
		return again
	})
	if w.Oldest {
		return posts[:min(len(posts), w.Limit)]
	}
	return posts[max(len(posts)-w.Limit, 0):]
}

// pageOf returns at least those posts of one link that a window selects.
func (c *Common) pageOf(ctx context.Context, o *outlook, r room, link replica.Held, w transcript.Window) (page []Post, _ error) {
	seat, err := c.Device.Seat(link.Access)
	if err != nil {
		return nil, err
	}
	among := wire.PostRange{Backward: !w.Oldest}
	if copy(among.From[:], w.After.Time.Bytes()); among.Backward {
		copy(among.From[:], (w.Before.Time + 1).Bytes())
	}
	// Posts of the same moment are listed in another order than they are shown in, so
	// the page is whole only once an entry beyond its last has been met.
	for end := w; ctx.Err() == nil; {
		among.Limit = max(w.Limit-len(page), 0) + 2
		entries, err := seat.Posts(among)
		if err != nil || len(entries) == 0 {
			return page, err
		}
		last := entries[len(entries)-1]
		more, err := c.shown(ctx, o, r, slices.DeleteFunc(entries, func(e *commons.Entry) bool {
			return seat.Expired(e) || !w.Has(transcript.Point{Time: e.ID.Time(), Message: e.Item.Entry.Pointer.TISM})
		}))
		if page = append(page, more...); len(page) >= w.Limit && w.Oldest {
			end.Before = pointOf(page[w.Limit-1])
		} else if len(page) >= w.Limit {
			end.After = pointOf(page[w.Limit-1])
		}
		if at := last.ID.Time(); err != nil || w.Oldest && at > end.Before.Time || !w.Oldest && at < end.After.Time {
			return page, err
		}
		among.From = commons.Beyond(last.ID, among.Backward)
	}
	return nil, ctx.Err()
}

// shown returns the posts among some entries that the user sees. Of one that the cache
// has too, that knows better: the user may have read it, or thrown it away.
func (c *Common) shown(ctx context.Context, o *outlook, r room, entries []*commons.Entry) (posts []Post, _ error) {
	signers, err := c.meet(ctx, o, entries)
	if err != nil {
		return nil, err
	}
	// An entry that is absent from this is for the commons to show.
	cached, err := device.Peek(c.Device, func(s device.Tx) map[target.EntryID]found {
		all := map[target.EntryID]found{}
		for _, e := range entries {
			if s.Entered(e.Item.Entry.Header) || s.Hidden(e.ID) {
				all[e.ID], _ = lookUp(s, r.Venue, e.Item.Entry.Pointer.TISM)
			}
		}
		return all
	})
	for _, e := range entries {
		if f, decided := cached[e.ID]; f.body != nil {
			posts = append(posts, c.skim(ctx, f))
		} else if !decided && signers.admit(e) {
			posts = append(posts, Post{})
			c.show(&posts[len(posts)-1], r, e, signers)
		}
	}
	return posts, err
}

// entry returns the post of a message in a room, or nil.
func (c *Common) entry(r room, id tism.ID) (*commons.Entry, error) {
	for _, link := range r.links {
		seat, err := c.Device.Seat(link.Access)
		if err != nil {
			return nil, err
		}
		if e, err := seat.Post(id); err == nil && e.ForPeople() && !seat.Expired(e) {
			return e, nil
		} else if err != nil && !wire.Final(err) {
			return nil, err
		}
	}
	return nil, nil
}

// Recall brings a message's posts in common rooms into the cache, which may have been
// spared them.
func (t Talk) Recall(ctx context.Context, id tism.ID) error {
	if t.common == nil {
		return nil
	}
	o, err := t.common.look(ctx)
	if err != nil {
		return err
	}
	var items []target.Item
	for _, r := range o.rooms {
		if e, err := t.common.entry(r, id); err != nil {
			return err
		} else if e != nil {
			items = append(items, e.Item)
		}
	}
	return t.Device.Take(ctx, items)
}

// Whole implements [Source].
func (c *Common) Whole(ctx context.Context, name string, id tism.ID) (Post, error) {
	p, e, err := c.post(ctx, name, id)
	if err != nil {
		return Post{}, err
	} else if e == nil {
		return c.Cache.Whole(ctx, name, id)
	}
	if t := e.Item.TISM; t.Large() {
		p.Attachments = nil
		p.Fill(e.Post.Summary, e.Post.Body(c.Device.ChunksOf(ctx, e.Item)))
	}
	return p, ctx.Err()
}

// post finds a post in a common room. In any other conversation, it returns no entry.
func (c *Common) post(ctx context.Context, name string, id tism.ID) (Post, *commons.Entry, error) {
	o, err := c.look(ctx)
	if err != nil {
		return Post{}, nil, err
	}
	r, common := o.room(transcript.Name(shelf.IDOf(name)))
	if !common {
		return Post{}, nil, nil
	}
	var posts []Post
	e, err := c.entry(r, id)
	if e != nil {
		posts, err = c.shown(ctx, o, r, []*commons.Entry{e})
	}
	if err == nil && len(posts) == 0 {
		err = shelf.NoSuchMessage(id.String())
	}
	if err != nil {
		return Post{}, nil, err
	}
	return posts[0], e, nil
}

// locate gives times to those ends of a span that name posts in a common room.
func (c *Common) locate(ctx context.Context, name string, span *Span) error {
	for _, end := range []*Point{&span.After, &span.Before} {
		if !end.Time.IsZero() || end.isZero() {
			continue
		}
		if p, e, err := c.post(ctx, name, end.ID); err != nil {
			return err
		} else if e != nil {
			*end = p.Point()
		}
	}
	return nil
}

// Last returns the time of a conversation's latest post, given that of the cache's.
func (t Talk) Last(name string, cached time.Time) (time.Time, error) {
	if t.common == nil {
		return cached, nil
	}
	ctx := context.Background() // It asks only the store.
	o, err := t.common.look(ctx)
	if err != nil {
		return cached, err
	}
	r, common := o.room(transcript.Name(shelf.IDOf(name)))
	if !common {
		return cached, nil
	}
	page, err := t.common.Page(ctx, r.Venue, transcript.Latest(1))
	if len(page) == 0 {
		return time.Time{}, err
	}
	return page[0].Time, err
}
