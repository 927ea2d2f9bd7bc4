package news

import (
	"cmp"
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/spool"
	"example.org/ums/ua/internal/transcript"
)

// fill numbers the posts that some groups have, oldest first, in steps that keep
// no other writer waiting for long. It can be repeated after an interruption.
func fill(d *device.Device, groups []Group) error {
	const step = 1000
	type post struct {
		target.Header
		in spool.Group
	}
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
						posts = append(posts, post{header, g.id})
					}
				}
			}
			return posts
		})
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(posts, func(a, b post) int { return cmp.Compare(a.Time, b.Time) })
	for some := range slices.Chunk(posts, step) {
		err := d.Apply(func(s device.Tx) {
			for _, p := range some {
				place(s, p.Pointer.TISM, p.in)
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
