package irc

import (
	"fmt"
	"strings"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// conversation is a target or a person.
type conversation struct {
	// name is what the agent calls it, and word what the client does.
	name, word string
	// person is zero for a target.
	person spell.Person
}

// isPerson tells an address from the name of a target.
func isPerson(name string) bool { return strings.Contains(name, "@") }

func (s *session) nickOf(p spell.Person) string { return p.Nick(s.self.Address.Domain()) }

// source returns nick!user@host, from a cache, as each post needs one.
func (s *session) source(p spell.Person) string {
	const maxCached = 1024
	source, ok := s.sources[p]
	if !ok {
		if len(s.sources) == maxCached {
			clear(s.sources)
		}
		source = p.Source(s.self.Address.Domain())
		s.sources[p] = source
	}
	return source
}

// wordFor returns the channel or nick of a conversation.
func (s *session) wordFor(name string) string {
	if c := s.channels[name]; c != nil {
		return c.word
	} else if isPerson(name) {
		return s.nickOf(spell.Person{Address: keys.Address(name), Verified: true})
	}
	return spell.Channel(name)
}

// window returns where notices about a conversation go.
func (s *session) window(name string) string {
	if c := s.channels[name]; c != nil {
		return c.word
	}
	return s.nick
}

// conversation finds what a channel or a nick stands for.
func (s *session) conversation(word string) (conversation, error) {
	if spell.IsChannel(word) {
		t, err := s.target(word)
		return conversation{name: t.Name, word: spell.Channel(t.Name)}, err
	}
	p, err := s.person(word)
	return conversation{string(p.Address), s.nickOf(p), p}, err
}

// person finds whom a nick stands for. They need not exist.
func (s *session) person(nick string) (spell.Person, error) {
	if p, ok := spell.ParseNick(nick, s.self.Address.Domain()); ok {
		return p, nil
	}
	for _, c := range s.channels {
		for p := range c.people {
			if strings.EqualFold(s.nickOf(p), nick) {
				return p, nil
			}
		}
	}
	all, err := s.agent.Conversations()
	if err != nil {
		return spell.Person{}, err
	}
	for _, c := range all {
		for _, verified := range []bool{true, false} {
			if p := (spell.Person{Address: keys.Address(c.Name), Verified: verified}); c.Target == nil && strings.EqualFold(s.nickOf(p), nick) {
				return p, nil
			}
		}
	}
	return spell.Person{}, refuse(errNoSuchNick, nick, "No such nick; an address works in its place")
}

// joined returns the channel with a name, or nil if the client is not in it.
func (s *session) joined(word string) *channel {
	if c := s.channels[strings.TrimPrefix(word, "#")]; c != nil && c.word == word {
		return c
	}
	key := spell.Key(word)
	for _, c := range s.channels {
		if c.key == key {
			return c
		}
	}
	return nil
}

// within is joined for a command that needs the client to be in the channel.
func (s *session) within(word string) (*channel, error) {
	if c := s.joined(word); c != nil {
		return c, nil
	}
	if _, err := s.target(word); err != nil {
		return nil, err
	}
	return nil, refuse(errNotOnChannel, word, fmt.Sprintf("You are not in it; /join %s first", word))
}

// target finds the user's target with a channel's name, joined or not.
func (s *session) target(word string) (ua.Target, error) {
	if c := s.joined(word); c != nil {
		return c.Target, nil
	}
	all, err := s.targets()
	if err != nil {
		return ua.Target{}, err
	}
	key := spell.Key(word)
	for _, t := range all {
		if spell.Key(spell.Channel(t.Name)) == key {
			return t, nil
		}
	}
	return ua.Target{}, refuse(errNoSuchChannel, word, "You have no such room; LIST shows those that there are")
}

// targets returns those that can be channels: the shared ones that the user reads.
func (s *session) targets() (shared []ua.Target, _ error) {
	all, err := s.agent.Conversations()
	for _, c := range all {
		if c.Target != nil {
			shared = append(shared, *c.Target)
		}
	}
	return shared, err
}
