package desk

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

// FirstUnread returns a conversation's first unread post after a position, or zero.
// Its cost follows how far back that is.
func (d *Desk) FirstUnread(ctx context.Context, place Place, after Anchor) (first Anchor, _ error) {
	for _, p := range d.heardIn(place.Name) {
		if at := fromConversation(p).Anchor(); p.Unread && at.After(after) {
			return at, nil
		}
	}
	err := d.eachUnread(ctx, place, after, func(page []Anchor) error { first = page[0]; return nil })
	return first, err
}

// RecentUnread is FirstUnread among a conversation's last [ua.MaxPage] posts, and so at
// a bounded cost.
func (d *Desk) RecentUnread(place Place) (Anchor, error) {
	for _, p := range d.heardIn(place.Name) {
		if p.Unread {
			return anchorAt(p.Point()), nil
		}
	}
	stubs, err := d.stubsBefore(place, Latest)
	if at := slices.IndexFunc(stubs, func(s ua.Stub) bool { return s.Unread }); at >= 0 {
		return anchorAt(stubs[at].Point), nil
	}
	return Anchor{}, err
}

// MarkRead marks posts as read, on all of the user's devices.
func (d *Desk) MarkRead(place Place, ids ...tism.ID) error {
	switch {
	case place.Kind == Folder:
		return d.SetFlag(ua.Seen, true, ids...)
	case d.heardIn(place.Name) != nil:
		d.markHeard(place.Name, func(id tism.ID) bool { return slices.Contains(ids, id) })
		return nil
	}
	return d.Agent.MarkRead(place.Name, ids...)
}

// MarkAllRead is MarkRead for all that a place has.
func (d *Desk) MarkAllRead(ctx context.Context, place Place) error {
	if d.heardIn(place.Name) != nil {
		d.markHeard(place.Name, func(tism.ID) bool { return true })
	}
	return d.eachUnread(ctx, place, Earliest, func(page []Anchor) error {
		ids := make([]tism.ID, len(page))
		for i, at := range page {
			ids[i] = at.ID
		}
		return d.MarkRead(place, ids...)
	})
}

// eachUnread visits the stored unread posts after a position, the latest page first.
// It stops as soon as it has met as many as the place has.
func (d *Desk) eachUnread(ctx context.Context, place Place, after Anchor, visit func(page []Anchor) error) error {
	left, err := d.unreadIn(place)
	for end := Latest; left > 0 && end.After(after) && err == nil; {
		var stubs []ua.Stub
		if stubs, err = d.stubsBefore(place, end); len(stubs) == 0 {
			break
		}
		var unread []Anchor
		for _, s := range stubs {
			if at := anchorAt(s.Point); s.Unread && at.After(after) {
				unread = append(unread, at)
			}
		}
		if end, left = anchorAt(stubs[0].Point), left-len(unread); len(unread) > 0 {
			err = visit(unread)
		}
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// stubsBefore returns a page of them, oldest first.
func (d *Desk) stubsBefore(place Place, end Anchor) (stubs []ua.Stub, _ error) {
	if place.Kind != Folder {
		return d.Stubs(place.Name, ua.Span{Before: end.point(), Limit: ua.MaxPage})
	}
	rows, err := d.Browse(ua.Folder(place.Name), end.point(), true, ua.MaxPage)
	for _, r := range rows {
		stubs = append(stubs, ua.Stub{Point: ua.Point{Time: r.Posted, ID: r.ID}, Unread: !r.Has(ua.Seen)})
	}
	return stubs, err
}
