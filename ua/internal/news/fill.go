package news

import (
	"cmp"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/spool"
	"example.org/ums/ua/internal/transcript"
)

// post is a message that is yet to be numbered in a group.
type post struct {
	time    tism.Time
	message tism.ID
	in      spool.Group
}

// fill numbers the posts that some groups have, oldest first, in steps that keep
// no other writer waiting for long. It can be repeated after an interruption.
func fill(d *device.Device, groups []Group) error {
	const step = 1000
	var posts []post
	err := d.Apply(func(s device.Tx) {
		for _, g := range groups {
			spoolOf(s).Begin(g.id)
		}
	})
	if err == nil {
		posts, err = device.Peek(d, func(s device.Tx) (posts []post) {
			links := linksOf(s)
			for _, g := range groups {
				for _, link := range links[g.id] {
					for _, header := range s.Posts(link) {
						posts = append(posts, post{header.Time, header.Pointer.TISM, g.id})
					}
				}
				if g.id == shelf.Alerts {
					posts = append(posts, alertsIn(s)...)
				}
			}
			return posts
		})
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(posts, func(a, b post) int { return cmp.Compare(a.time, b.time) })
	for some := range slices.Chunk(posts, step) {
		err := d.Apply(func(s device.Tx) {
			for _, p := range some {
				place(s, p.message, p.in)
			}
		})
		if err != nil {
			return err
		}
	}
	return d.Apply(func(s device.Tx) {
		for _, g := range groups {
			spoolOf(s).Filled(g.id)
		}
	})
}

// place numbers a post. The first to have come with its Message-ID goes before it,
// since a poster can choose any date.
func place(s device.Tx, id tism.ID, in spool.Group) {
	m, err := s.Message(id)
	if err != nil {
		return // It was removed, or is a member's notice.
	}
	if m.Head.MessageID != "" {
		if first, ok := s.Identified(m.Head.MessageID, transcript.Name(in)); ok && first.ID != id {
			s.Spool(first)
		}
	}
	s.Spool(m)
}
