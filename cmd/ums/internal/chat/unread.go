package chat

import (
	"context"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

// A conversation marks as read only what has been on the screen, and never lets a
// backlog rush past: so the first unread post is where the user stopped reading.

// seekUnread goes to the first unread post after a position, if there is one.
func (c *conversation) seekUnread(after desk.Anchor) {
	c.placing = true
	fetch(c.errands, func(ctx context.Context) (desk.Anchor, error) { return c.m.desk.FirstUnread(ctx, c.topic.Place, after) }, func(first desk.Anchor, err error) {
		if c.placing = false; !c.m.failed(err) && first != (desk.Anchor{}) {
			c.view.Deselect()
			c.view.MarkUnread(first.ID)
			c.view.Seek(first, false)
			c.loader.outdated = true
		}
	})
}

func (c *conversation) unread(p desk.Post) bool { return p.Unread && !c.marked[p.ID] }

// noteUnread deals with what a new window has brought. If that is more than a screenful
// it goes to the start of it, and if the user was not looking it moves the unread line.
func (c *conversation) noteUnread(before desk.Window) {
	posts, last := c.view.Posts(), desk.Earliest
	if n := len(before.Posts); n > 0 {
		last = before.Posts[n-1].Anchor()
	}
	first := slices.IndexFunc(posts, func(p desk.Post) bool { return c.unread(p) && p.Anchor().After(last) })
	switch shown := c.view.Shown(); {
	case first < 0 || before.Newer:
	case c.view.AtEnd() && !c.inThread() && !c.view.Choosing() && len(shown) > 0 && shown[0].Anchor().After(posts[first].Anchor()):
		c.seekUnread(last)
	case c.loaded && (!c.watched() || !c.view.AtEnd()) && !slices.ContainsFunc(before.Posts, c.unread):
		c.view.MarkUnread(posts[first].ID)
	}
	marked := map[tism.ID]bool{}
	for _, p := range posts {
		marked[p.ID] = c.marked[p.ID] && p.Unread
	}
	c.marked = marked
}

// markRead marks what is on the screen.
func (c *conversation) markRead() {
	var fresh []tism.ID
	for _, p := range c.view.Shown() {
		if c.unread(p) {
			fresh, c.marked[p.ID] = append(fresh, p.ID), true
		}
	}
	if len(fresh) > 0 {
		c.m.act("", func(context.Context) error { return c.m.desk.MarkRead(c.topic.Place, fresh...) })
	}
}

// countUnread counts those off the screen, unless the list and the window may disagree.
func (c *conversation) countUnread() {
	if m := c.m; m.busy == 0 && !m.changed && m.list.loader.idle() && c.loader.idle() {
		c.behind = m.list.about(c.topic.Place).Unread
		for _, p := range c.view.Shown() {
			if p.Unread {
				c.behind--
			}
		}
	}
}

// missed returns how many unread posts are above the screen, if that has the end.
func (c *conversation) missed() int {
	if !c.loaded || c.placing || c.inThread() || !c.view.AtEnd() {
		return 0
	}
	return c.behind
}
