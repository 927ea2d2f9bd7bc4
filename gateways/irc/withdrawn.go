package irc

import (
	"time"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ua"
)

// onScreen is how many of the latest posts a client is taken to show.
const onScreen = 500

// screen has those posts, without their text.
type screen struct {
	posts []sighting
	// next is the one to be forgotten, once there are too many.
	next int
}

type sighting struct {
	placed
	by spell.Person
	at time.Time
}

func (s *screen) add(p *ua.Post) {
	seen := sighting{placed{p.In, p.ID}, author(p), p.Time}
	if len(s.posts) < onScreen {
		s.posts = append(s.posts, seen)
	} else {
		s.posts[s.next], s.next = seen, (s.next+1)%onScreen
	}
}

// take forgets a post, and returns it if it was there.
func (s *screen) take(post placed) (seen sighting, ok bool) {
	for i := range s.posts {
		if s.posts[i].placed == post {
			seen, ok, s.posts[i] = s.posts[i], true, sighting{}
		}
	}
	return seen, ok
}

// showWithdrawal says that a post which the client shows is gone, unless of old age.
// It does not repeat what was taken back.
func (s *session) showWithdrawal(c *channel, p ua.Post) {
	seen, ok := s.screen.take(placed{c.Name, p.ID})
	if ok && (c.Retention == 0 || time.Since(seen.at) < c.Retention.Duration()) {
		s.notice(c.word, "What %s said at %s has been retracted or deleted.", s.nickOf(seen.by), seen.at.UTC().Format("2006-01-02 15:04:05Z"))
	}
}
