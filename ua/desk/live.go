package desk

import (
	"context"
	"slices"
	"time"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxLive is how many posts of a live target are remembered.
const maxLive = 200

// Heard returns a channel that is closed when the posts of a live target next change.
// Take it before looking.
func (d *Desk) Heard() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.heard
}

// Hear listens to live targets until ctx ends. It can fail only if the cache does, which every
// other reading of that reports.
func (d *Desk) Hear(ctx context.Context) {
	for ctx.Err() == nil {
		if listener, err := d.Listen(ctx, ""); err == nil {
			for err == nil {
				var events []ua.Event
				events, err = listener.Next(ctx)
				d.note(events)
			}
			listener.Close()
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (d *Desk) note(events []ua.Event) {
	for _, e := range events {
		switch {
		case e.Kind == ua.Posted && e.Post.Unstored:
			d.keepLive(e.Post)
		case e.Kind == ua.Posted && e.Post.Own, e.Kind == ua.Withdrawn:
			d.forget(e.Post.ID)
		}
	}
}

func (d *Desk) keepLive(p ua.Post) {
	p.Unread = !p.Own
	d.changeLive(p.In, func(posts []ua.Post) []ua.Post {
		if slices.ContainsFunc(posts, func(had ua.Post) bool { return had.ID == p.ID }) {
			return posts
		}
		return append(posts[max(len(posts)+1-maxLive, 0):], p)
	})
}

// changeLive gives change a copy of a live target's posts, and keeps the result.
func (d *Desk) changeLive(name string, change func([]ua.Post) []ua.Post) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live[name] = change(slices.Clone(d.live[name]))
	close(d.heard)
	d.heard = make(chan struct{})
}

// heardIn returns a live target's posts, which must not be changed.
func (d *Desk) heardIn(name string) []ua.Post {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live[name]
}

func (d *Desk) markHeard(name string, read func(tism.ID) bool) {
	d.changeLive(name, func(posts []ua.Post) []ua.Post {
		for i, p := range posts {
			posts[i].Unread = p.Unread && !read(p.ID)
		}
		return posts
	})
}
