package irc

import (
	"context"
	"time"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// channel is a target that the client is in, as the client has been told of it.
type channel struct {
	ua.Target
	// word is its name in IRC, and key that for comparing.
	word, key string
	people    map[spell.Person]*standing
	entered   time.Time
	past      past
}

// isRoom reports whether a target is joined unless the user has parted it, and shows who is online.
func isRoom(t ua.Target) bool { return t.Kind == target.Room || t.Kind == target.Live }

// prefix returns what marks the owner among a channel's people.
func (c *channel) prefix(p spell.Person) string {
	if p.Verified && p.Address == c.OwnedBy {
		return "@"
	}
	return ""
}

// ownerOf returns the source of what only a channel's owner does. That is the server,
// unless the one whom the target names is known to be in it.
func (s *session) ownerOf(c *channel) string {
	if owner := (spell.Person{Address: c.OwnedBy, Verified: true}); c.people[owner] != nil && (c.Owner || owner != s.self) {
		return s.source(owner)
	}
	return s.config.Hostname
}

// restore puts the client in the channels that the user keeps joined, and in no others.
// Followed says that the listener will bring what the user has missed in them.
func (s *session) restore(followed bool) error {
	all, err := s.targets()
	if err != nil {
		return err
	}
	var due []ua.Target
	for _, t := range all {
		wanted, err := s.wants(t)
		if err != nil {
			return err
		}
		if c := s.channels[t.Name]; c != nil && !wanted {
			s.seeOff(c, s.self, "Parted on another connection")
		} else if c == nil && wanted && !t.Removed {
			due = append(due, t)
		}
	}
	return s.enter(s.ctx, followed, due...)
}

// wants reports whether the user keeps a target joined.
func (s *session) wants(t ua.Target) (bool, error) {
	choice, err := s.agent.Joining(t.Name)
	return choice.Joined || choice == (ua.Joining{}) && isRoom(t), err
}

// gained enters a room that the user has made or accepted by some other way. During a
// JOIN it leaves that to the restore which follows.
func (s *session) gained(name string) error {
	if s.channels[name] != nil || s.obtaining {
		return nil
	}
	t, err := s.target(spell.Channel(name))
	if err != nil || t.Removed {
		return nil //nolint:nilerr // It has gone again, and the client never knew of it.
	}
	if wanted, err := s.wants(t); !wanted {
		return err
	}
	return s.enter(s.ctx, false, t)
}

// enter puts the client in channels, now and at later logins (RFC 2812 section 3.2.1).
func (s *session) enter(ctx context.Context, followed bool, targets ...ua.Target) error {
	online := takeCensus(ctx, s.agent.Agent, targets)
	for _, t := range targets {
		before, err := s.agent.Joining(t.Name)
		if err == nil && !before.Joined {
			err = s.agent.SetJoined(t.Name, true)
		}
		if err != nil {
			return err
		}
		c := s.survey(t, online)
		s.channels[t.Name], c.entered = c, time.Now()
		s.server.neighbours.enter(c.ID, s.bell)
		s.link.Send(nil, s.source(s.self), "JOIN", c.word)
		s.describe(c)
		if !followed || !before.Joined {
			var after time.Time
			if before.Parted != 0 {
				after = before.Parted.Std()
			}
			if err := s.recap(c, after); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) describe(c *channel) {
	if c.Topic != "" {
		s.reply(rplTopic, c.word, c.Topic)
	}
	s.listNames(c)
}

// meet returns someone's standing in a channel, after telling the client of one who is new to it.
func (s *session) meet(c *channel, p spell.Person) *standing {
	if c.people[p] == nil {
		c.people[p] = &standing{}
		s.link.Send(nil, s.source(p), "JOIN", c.word)
	}
	return c.people[p]
}

// seeOff tells the client that someone, who may be its user, is no longer in a channel.
func (s *session) seeOff(c *channel, p spell.Person, why string) {
	if s.remove(c, p) {
		s.link.Send(nil, s.source(p), "PART", c.word, why)
	}
}

func (s *session) showKick(c *channel, p spell.Person) {
	if s.remove(c, p) {
		s.link.Send(nil, s.ownerOf(c), "KICK", c.word, s.nickOf(p), "Removed by the owner")
	}
}

// remove reports whether someone was in a channel.
func (s *session) remove(c *channel, p spell.Person) bool {
	if p == s.self {
		delete(s.channels, c.Name)
		s.server.neighbours.leave(c.ID, s.bell)
	}
	was := c.people[p] != nil
	delete(c.people, p)
	return was
}

func (s *session) showTopic(c *channel, topic string) {
	if topic != c.Topic {
		c.Topic = topic
		s.link.Send(nil, s.ownerOf(c), "TOPIC", c.word, topic)
	}
}
