package irc

import (
	"slices"
	"time"

	"example.org/ums/gateways/irc/internal/bookmark"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

const (
	// markLabel is what the agent keeps the bookmark under.
	markLabel = "irc"
	// usualReplay is how many missed posts of one conversation are replayed.
	usualReplay = 20000
	// recapPosts is how many posts of a conversation are shown to a client that is new to it.
	recapPosts = 200
	// A first login shows the unread mail of recapPeople who wrote within recapAge.
	recapPeople = 20
	recapAge    = 7 * 24 * time.Hour
)

// begin welcomes the client, and puts it in its channels, at the place where it left off.
func (s *session) begin() (err error) {
	s.agent.Refresh(s.ctx)
	if s.caps.has(capHistory) {
		s.place = bookmark.Apart()
		s.listener, err = s.agent.Listen(s.ctx, "")
	} else if s.listener, err = s.agent.Resume(s.ctx, markLabel); err == nil {
		s.place = s.server.bookmarks.Open(s.self.Address, s.listener.Mark(), s.listener.Keep)
		s.listener.Seek(s.place.Mark())
	}
	if err != nil {
		return err
	}
	s.welcome()
	if err := s.restore(!s.listener.New()); err != nil || !s.listener.New() {
		return err
	}
	return s.recapMail()
}

// recapMail shows the private messages that came before there was a bookmark.
func (s *session) recapMail() error {
	all, err := s.agent.Conversations()
	all = slices.DeleteFunc(all, func(c ua.Conversation) bool { return c.Target != nil || c.Unread == 0 })
	for _, c := range slices.Backward(all[:min(len(all), recapPeople)]) {
		posts, err := s.agent.History(s.ctx, c.Name, ua.Span{After: ua.Point{Time: s.began.Add(-recapAge)}, Limit: recapPosts})
		if err != nil {
			return err
		}
		for _, p := range posts {
			if p.Unread && !p.Own {
				s.recapped[placed{p.In, p.ID}] = true
				s.show(&p, manner{old: true})
			}
		}
	}
	return err
}

// recap shows the latest posts of a channel that the client has not been following,
// after a time if that is set. The listener may bring them too, with all before them.
func (s *session) recap(c *channel, after time.Time) error {
	posts, err := s.agent.History(s.ctx, c.Name, ua.Span{After: ua.Point{Time: after}, Limit: recapPosts + 1})
	c.past = past{floor: after, ceiling: c.entered.Add(-time.Minute), allowance: recapPosts, pulses: lull}
	if len(posts) > recapPosts {
		c.past.floor, posts = posts[0].Time, posts[1:]
		s.offerEarlier(posts[0], "There are earlier posts")
	}
	for _, p := range posts {
		if s.recapped[placed{p.In, p.ID}] = true; !s.caps.has(capHistory) {
			s.show(&p, manner{old: true})
		}
	}
	return err
}

// placed is a message in one conversation.
type placed struct {
	in string
	id tism.ID
}

// past keeps the old posts of a target that was just joined from flooding the client
// as they are synced.
type past struct {
	// Posts up to floor are left out, and only allowance more are shown from before ceiling.
	floor, ceiling time.Time
	allowance      int
	// pulses is what is left of a lull since the latest of them came. After that they are
	// over, and a post with an old time is just late, or from someone whose clock is slow.
	pulses int
}

// lull is in pulses, since those stand still while the connection is busy or stalled.
const lull = 2

func (p *past) coming() bool { return p.pulses > 0 }

func (p *past) age() { p.pulses = max(p.pulses-1, 0) }

// admits reports whether a post that the listener has brought is to be shown.
func (s *session) admits(c *channel, p *ua.Post) bool {
	// Posts that are dated ahead can raise the floor, but not above what is said from now on.
	buried := !p.Time.After(c.past.floor) && p.Time.Before(c.entered)
	if !c.past.coming() || !buried && !p.Time.Before(c.past.ceiling) {
		return true
	}
	if c.past.pulses = lull; buried {
		return false
	}
	if c.past.allowance--; c.past.allowance == -1 {
		s.notice(c.word, "More old posts have come than are shown; `/quote HISTORY %s` pages back through them.", c.word)
	}
	return c.past.allowance >= 0
}

// offerEarlier says how to see the posts before one.
func (s *session) offerEarlier(first ua.Post, why string) {
	if s.caps.has(capHistory) {
		return
	}
	s.earliest[first.In] = first.Point()
	s.notice(s.window(first.In), "%s; `/quote HISTORY %s` pages back through them.", why, s.wordFor(first.In))
}
