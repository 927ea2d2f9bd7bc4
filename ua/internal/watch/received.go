package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/uplink"
)

const (
	// page is how many posts are dealt with between two commits.
	page = 100
	// retryAfter follows a failure to read a body.
	retryAfter = time.Minute
)

// received is a post in one of the user's targets, and the watches that it may set off.
type received struct {
	shelf.Unwatched
	message shelf.Message
	trust   people.Trust
	lineage lineage
	chances []chance
	// fleeting says that its targets will delete it, so that its text must not be copied.
	fleeting bool
}

// chance is a watch that covers a copy of a message.
type chance struct {
	saved
	folder shelf.Folder
	kind   target.Kind
}

// unwatchedFolders are looked in only by a watch that names them.
var unwatchedFolders = []shelf.FolderID{shelf.Junk, shelf.Trash, shelf.Refused, shelf.Sent, shelf.Drafts}

// covers reports whether a copy is where a watch looks.
func (w saved) covers(u shelf.Unwatched, m shelf.Message, c shelf.Copy) bool {
	switch {
	case w.Reach == Public:
		return false
	case m.Trace.Own && m.Head.Origin == "" && !w.searches():
		return false // Whoever watches a thread or a target knows what they say there.
	case w.Folder != "":
		return c.Folder == w.Folder
	}
	return !u.Filed && !slices.Contains(unwatchedFolders, c.Folder)
}

func lookUp(s device.Tx, u shelf.Unwatched, watches []saved) received {
	m, err := s.Message(u.Message)
	r := received{Unwatched: u, message: m}
	if err != nil || m.Unreadable {
		return r
	}
	for _, c := range m.Copies {
		f, shown := s.Folder(c.Folder)
		kind := kindOf(s, m, f)
		for _, w := range watches {
			if shown && w.covers(u, m, c) && w.isNew(s, u, m) {
				r.chances = append(r.chances, chance{w, f, kind})
			}
		}
	}
	if slices.ContainsFunc(r.chances, func(c chance) bool { return c.Lineage != nil }) {
		r.lineage = lineageOf(s, m)
	}
	r.trust, r.fleeting = s.TrustIn(m), s.Expiring(m.ID)
	return r
}

// kindOf returns that of the target which has a folder, if a message is posted there.
func kindOf(s device.Tx, m shelf.Message, f shelf.Folder) target.Kind {
	for _, l := range s.Listings(m.ID) {
		if t, ok := s.Held(l.Target); ok && shelf.IDOf(t.Title.Name) == f.ID {
			return t.Title.Kind
		}
	}
	return target.Mailbox
}

func (r received) from() string {
	if r.trust == people.Unsigned {
		return r.message.Head.From
	}
	return string(r.message.Head.Author.Address)
}

// alerts returns those that the post sets off. If its body is needed and cannot be
// had, they are those of the watches that do not need it.
func (r received) alerts(ctx context.Context, d *device.Device, pace Pace) (due []alert, _ error) {
	m := r.message
	body, err := r.read(ctx, d, pace)
	attrs := filter.Attrs{
		attrFrom: filter.String(r.from()), attrSubject: filter.String(m.Head.Subject), attrText: filter.String(body.text),
		attrDate: filter.Time(cmp.Or(m.Head.Date, min(m.Posted, m.ID.Time())).Std()), attrSize: filter.Int(m.Size),
	}
	for _, c := range r.chances {
		attrs[attrTarget], attrs[attrKind] = filter.String(c.folder.Name), filter.String(string(c.kind))
		if (err == nil || !c.testsText()) && c.follows(slices.Concat(r.lineage.names, body.references)) && c.meets(attrs, body.words) {
			due = append(due, r.alert(c))
		}
	}
	return due, err
}

func (r received) alert(c chance) alert {
	m := r.message
	a := alert{watch: c.saved, about: m.ID.String(), subject: present.SubjectOf(m.Head.Summary), lines: []string{
		fmt.Sprintf("%s (%s) wrote in %s.", cmp.Or(r.from(), "Someone"), r.trust, c.folder.Name),
		fmt.Sprintf("To read it: ums read %.12s", m.ID),
	}}
	switch {
	case r.fleeting:
		a.subject = cmp.Or(m.Head.Subject, "A post in "+c.folder.Name)
	case c.folder.ID != shelf.Requests:
		a.excerpt = m.Head.Preview
	}
	return a
}

// alertReceived deals with the posts that this device has taken in.
func alertReceived(ctx context.Context, d *device.Device, pace Pace) error {
	for r := (kv.Range{Limit: page}); ; {
		var posts []received
		some, err := device.Peek(d, func(s device.Tx) []shelf.Unwatched {
			some := s.Unwatched(r)
			if len(some) == 0 {
				return nil
			}
			watches := load(s)
			for _, u := range some {
				if u.Tried == 0 || s.Now.Sub(u.Tried).Abs() >= retryAfter {
					posts = append(posts, lookUp(s, u, watches))
				}
			}
			return some
		})
		if err == nil && len(posts) > 0 {
			err = alertSome(ctx, d, posts, pace)
		}
		if err != nil || len(some) < page {
			return err
		}
		r.After = some[page-1].Key
	}
}

func alertSome(ctx context.Context, d *device.Device, posts []received, pace Pace) error {
	var due []alert
	var done, unread []shelf.Unwatched
	for _, p := range posts {
		alerts, err := p.alerts(ctx, d, pace)
		switch due = append(due, alerts...); {
		case err == nil:
			done = append(done, p.Unwatched)
		case errors.Is(err, uplink.ErrOffline), ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case !errors.Is(err, errLarge):
			d.Warn(fmt.Errorf("your watches have yet to read %.10s: %w", p.Message, err))
			unread = append(unread, p.Unwatched)
		}
	}
	if err := file(ctx, d, due); err != nil || len(done)+len(unread) == 0 {
		return err
	}
	return d.Apply(func(s device.Tx) {
		for _, u := range done {
			s.Watched(u)
		}
		for _, u := range unread {
			s.WatchLater(u)
		}
	})
}

// isLarge reports whether reading a message may take the network.
func isLarge(m shelf.Message) bool { return m.Size > tism.MaxSmall }
