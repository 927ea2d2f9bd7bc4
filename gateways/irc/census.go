package irc

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ua"
)

// offline is the away text of a member who is not online.
const offline = "offline"

// standing is what is known of someone in a channel.
type standing struct {
	// One who joined an open target by its name is no member, and is known only while online.
	member, online bool
	away           string
}

// census has who is online in rooms, by their names. It lacks any whose home did not say.
type census map[string][]ua.Attendee

func takeCensus(ctx context.Context, agent *ua.Agent, targets []ua.Target) census {
	const patience, atOnce = 3 * time.Second, 8
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var (
		mu     sync.Mutex
		online = census{}
		asking errgroup.Group
	)
	asking.SetLimit(atOnce)
	for _, t := range targets {
		if !isRoom(t) {
			continue
		}
		asking.Go(func() error {
			present, err := agent.Present(ctx, t.Name)
			if mu.Lock(); err == nil {
				online[t.Name] = present
			}
			mu.Unlock()
			return err
		})
	}
	_ = asking.Wait() // A channel works without knowing who is online.
	return online
}

func (s *session) rooms() (all []ua.Target) {
	for _, c := range s.channels {
		all = append(all, c.Target)
	}
	return all
}

// A connection that knows no more than a small crowd takes a census soon after a
// neighbour has come or gone, by when their presence will have followed.
const (
	smallCrowd = 32
	censusSoon = 300 * time.Millisecond
)

func (s *session) headcount() (people int) {
	for _, c := range s.channels {
		people += len(c.people)
	}
	return people
}

// censusInterval grows with the signatures that a census checks, so that every
// connection costs the same whatever the size of its rooms.
func (s *session) censusInterval() time.Duration {
	return min(time.Duration(3+s.headcount())*time.Second, 5*time.Minute)
}

// survey returns a target as a channel, with its members and those who are online.
func (s *session) survey(t ua.Target, online census) *channel {
	c := &channel{Target: t, word: spell.Channel(t.Name), people: map[spell.Person]*standing{s.self: {member: true}}}
	c.key = spell.Key(c.word)
	members, err := s.agent.Members(t.Name)
	s.report("NAMES", err)
	for _, m := range members {
		c.people[spell.Person{Address: m.Address, Verified: m.Trust == ua.Verified}] = &standing{member: true}
	}
	s.count(c, online, false)
	return c
}

// recount tells the client who has come, gone or changed their away text.
func (s *session) recount(online census) {
	for _, c := range s.channels {
		s.count(c, online, true)
	}
}

func (s *session) count(c *channel, online census, aloud bool) {
	present, known := online[c.Name]
	if !known {
		return
	}
	aways := map[spell.Person]string{}
	for _, a := range present {
		p := spell.Person{Address: a.Address, Verified: a.Trust == ua.Verified}
		if aways[p] = a.Away; aloud {
			s.meet(c, p)
		} else if c.people[p] == nil {
			c.people[p] = &standing{}
		}
	}
	aways[s.self] = s.agent.Away()
	for p, was := range c.people {
		away, here := aways[p]
		switch {
		case !here && was.online && !was.member:
			s.seeOff(c, p, "Has parted, or gone offline")
			continue
		case !here:
			away = offline
		}
		if aloud && away != was.away && p != s.self && s.caps.has(capAwayNotify) {
			s.showAway(p, away)
		}
		was.online, was.away = here, away
	}
}

func (s *session) showAway(p spell.Person, text string) {
	if text == "" {
		s.link.Send(nil, s.source(p), "AWAY")
	} else {
		s.link.Send(nil, s.source(p), "AWAY", text)
	}
}

// whereabouts returns the most that the client's channels know of someone.
func (s *session) whereabouts(p spell.Person) (best standing) {
	for _, c := range s.channels {
		if known := c.people[p]; known != nil && !best.online && (known.online || known.away != "") {
			best = *known
		}
	}
	return best
}

// refresh takes a census now, for a command that asks about people.
func (s *session) refresh(r request, targets ...ua.Target) {
	s.recount(takeCensus(r.ctx, s.agent.Agent, targets))
}
