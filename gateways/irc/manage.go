package irc

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.org/ums/gateways/irc/internal/prose"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func notOwner(c *channel, doing string) error {
	return refuse(errNotOperator, c.word, "Only its owner can "+doing)
}

func (s *session) topic(r request) error {
	if len(r.Params) == 1 {
		t, err := s.target(r.Params[0])
		switch {
		case err != nil:
		case t.Topic == "":
			s.reply(rplNoTopic, spell.Channel(t.Name), "No topic is set")
		default:
			s.reply(rplTopic, spell.Channel(t.Name), t.Topic)
		}
		return err
	}
	c, err := s.within(r.Params[0])
	if err != nil {
		return err
	} else if !c.Owner {
		return notOwner(c, "set the topic")
	}
	topic := prose.Label(strings.Join(r.Params[1:], " "))
	if err := s.agent.SetTopic(r.ctx, c.Name, topic); err != nil {
		return err
	}
	s.showTopic(c, topic)
	return nil
}

func (s *session) invite(r request) error {
	c, err := s.within(r.Params[1])
	if err != nil {
		return err
	}
	p, err := s.person(r.Params[0])
	if err != nil {
		return err
	}
	sent, err := s.agent.SendInvite(r.ctx, c.Name, target.Rights{}, string(p.Address))
	if err == nil {
		s.place.Said(sent.ID)
		err = sent.Err()
	}
	if errors.Is(err, wire.NotFound) {
		return refuse(errNoSuchNick, s.nickOf(p), explain(err))
	} else if err == nil {
		s.reply(rplInviting, s.nickOf(p), c.word)
	}
	return err
}

func (s *session) kick(r request) error {
	c, err := s.within(r.Params[0])
	if err != nil {
		return err
	} else if !c.Owner {
		return notOwner(c, "kick")
	}
	var people []spell.Person
	var addresses []keys.Address
	for nick := range strings.SplitSeq(r.Params[1], ",") {
		p, err := s.person(nick)
		if err != nil {
			return err
		}
		people, addresses = append(people, p), append(addresses, p.Address)
	}
	if _, err := s.agent.Kick(r.ctx, c.Name, addresses...); errors.Is(err, wire.NotFound) {
		return refuse(errUserNotInChannel, r.Params[1], c.word, "Not a member")
	} else if err != nil {
		return err
	}
	for _, p := range people {
		s.meet(c, p)
		s.showKick(c, p)
	}
	if c.Terms != nil && c.Terms.Audience != target.Invitees {
		s.notice(c.word, "It is open, so anyone who was kicked can join again.")
	}
	return nil
}

func (s *session) away(r request) error {
	text := prose.Label(strings.Join(r.Params, " "))
	if err := s.agent.SetAway(text); err != nil {
		return err
	}
	for _, c := range s.channels {
		s.server.neighbours.ring(c.ID, s.bell)
	}
	if s.awayText = text; text == "" {
		s.reply(rplUnaway, "You are no longer away")
	} else {
		s.reply(rplNowAway, "You are away")
	}
	return nil
}

// accept is ums's own command, which lets in a stranger whose mail waits in Requests.
func (s *session) accept(r request) error {
	p, err := s.person(r.Params[0])
	if err != nil {
		return err
	}
	address, err := keys.ParseAddress(string(p.Address))
	if err == nil {
		err = s.agent.AddContact(r.ctx, address)
	}
	if err == nil {
		s.notice(s.nick, "%s is a contact now.", address)
	}
	return err
}

func (s *session) list(r request) error {
	all, err := s.targets()
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for word := range strings.SplitSeq(r.Param(0), ",") {
		if spell.IsChannel(word) {
			wanted[spell.Key(word)] = true
		}
	}
	open, err := s.agent.OpenNames(r.ctx)
	if err != nil {
		s.notice(s.nick, "Only your own rooms are listed: %s", explain(err))
	}
	listed := map[string]bool{}
	show := func(word string, people int, about string) {
		if key := spell.Key(word); !listed[key] && (len(wanted) == 0 || wanted[key]) {
			listed[key] = true
			s.reply(rplList, word, strconv.Itoa(people), strings.TrimSpace(about))
		}
	}
	s.reply(rplListStart, "Channel", "Users Name")
	for _, t := range all {
		c := s.channels[t.Name]
		if c == nil {
			c = s.survey(t, nil)
		}
		show(c.word, len(c.people), fmt.Sprintf("[%s] %s", t.Kind, t.Topic))
	}
	for _, name := range open {
		show(spell.Channel(name), 0, "[open to you]")
	}
	s.reply(rplListEnd, "End of LIST")
	return nil
}

// mode shows a target's terms as the nearest modes, and changes none.
func (s *session) mode(r request) error {
	if !spell.IsChannel(r.Params[0]) {
		if !strings.EqualFold(r.Params[0], s.nick) {
			return refuse(errOthersModes, "Only your own modes can be shown")
		}
		s.reply(rplUserModes, "+i")
		return nil
	}
	t, err := s.target(r.Params[0])
	word := spell.Channel(t.Name)
	switch {
	case err != nil:
		return err
	case len(r.Params) == 2 && strings.TrimPrefix(r.Params[1], "+") == "b":
		s.reply(rplEndOfBans, word, "End of the ban list")
		return nil
	case len(r.Params) > 1:
		return refuse(errNoChannelModes, word, "Modes follow from a room's terms, and cannot be set here")
	}
	modes := "+"
	if t.Terms == nil || t.Terms.Audience == target.Invitees {
		modes += "i"
	}
	if !t.Usual.Post {
		modes += "m"
	}
	s.reply(rplChannelModes, word, modes+"nt")
	return nil
}
