package irc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// audiences are the channel keys with which JOIN makes a room. Without one it makes
// nothing, so that a typing mistake does not.
var audiences = map[string]target.Audience{"+private": target.Invitees, "+org": target.Colleagues}

func (s *session) join(r request) error {
	defer s.server.siblings.signal(s.self.Address)
	if r.Params[0] == "0" { // RFC 2812 section 3.2.1
		for _, c := range s.channels {
			s.report(r.Command, s.partFrom(c, ""))
		}
		return nil
	}
	channelKeys := strings.Split(r.Param(1), ",")
	for i, word := range strings.Split(r.Params[0], ",") {
		var key string
		if i < len(channelKeys) {
			key = channelKeys[i]
		}
		s.report(r.Command, s.joinOne(r.ctx, word, key))
	}
	return nil
}

func (s *session) joinOne(ctx context.Context, word, key string) error {
	if c := s.joined(word); c != nil {
		s.describe(c)
		return nil
	}
	t, err := s.target(word)
	if _, unknown := errors.AsType[refusal](err); unknown || t.Removed {
		t, err = s.obtain(ctx, word, key, t.Removed)
	}
	if err != nil {
		return err
	}
	if own := spell.Channel(t.Name); spell.Key(own) != spell.Key(word) {
		s.reply(errForwarded, word, own, "You know it by this name")
	}
	if s.channels[t.Name] != nil {
		return nil
	}
	return s.enter(ctx, false, t)
}

// obtain gets the user a target that they do not have, or were removed from.
func (s *session) obtain(ctx context.Context, word, key string, removed bool) (t ua.Target, _ error) {
	name, ok := spell.ParseChannel(word)
	if !ok {
		return t, refuse(errNoSuchChannel, word, "A channel's name is # and the name of a room")
	}
	var invite target.Invite
	err := s.await(func() (err error) { invite, err = s.findInvite(ctx, name, key); return err })
	audience, makes := audiences[key]
	switch missing := errors.Is(err, wire.NotFound); {
	case missing && removed:
		return t, refuse(errInviteOnly, word, "You were removed from it; ask its owner for a new invite")
	case missing && makes:
		return s.makeRoom(ctx, name, audience)
	case missing && !isPerson(name):
		return t, refuse(errNoSuchChannel, word, fmt.Sprintf(
			"No room has that name. To make one: `/join %s +org` for all your colleagues, or +private for those whom you invite", word))
	case missing:
		return t, refuse(errNoSuchChannel, word, explain(err))
	case err == nil:
		if isPerson(name) || removed || key == "" {
			name = "" // The owner's name for it, in their letter case.
		}
		err = s.await(func() (err error) { t, err = s.agent.Accept(ctx, invite, name); return err })
	}
	if err != nil {
		return t, refuse(errInviteOnly, word, "Cannot join: "+explain(err))
	}
	if err := s.await(func() error { return s.agent.Sync(ctx) }); err != nil {
		s.notice(s.nick, "The posts of %s will come later: %s", word, explain(err))
	}
	shared, err := s.target(spell.Channel(t.Name))
	if err != nil {
		return t, refuse(errInviteOnly, word, fmt.Sprintf("Accepted, but it is no channel: you may only %s", t.Rights))
	}
	return shared, nil
}

// findInvite returns the invite that a key gives or names, or else the one for a name.
// An open target comes before mail, so that no sender can stand in for one.
func (s *session) findInvite(ctx context.Context, name, key string) (target.Invite, error) {
	const shortestID = 8
	if strings.HasPrefix(key, string(linktext.Invite)) {
		return target.ParseInvite(key)
	}
	if len(key) >= shortestID {
		if id, err := s.agent.Find(key); err == nil {
			return s.agent.InviteIn(ctx, id)
		}
	}
	// Whoever asks for a private room must not land in one that others can read.
	audience, makes := audiences[key]
	if makes && audience == target.Invitees {
		return target.Invite{}, wire.NotFound
	}
	if len(name) <= wire.MaxOpenName || isPerson(name) {
		if invite, err := s.agent.OpenInvite(ctx, name); makes || !errors.Is(err, wire.NotFound) {
			return invite, err
		}
	}
	return s.receivedInvite(ctx, name)
}

// receivedInvite returns the latest invite for a name in the inbox, if only one person has sent any.
func (s *session) receivedInvite(ctx context.Context, name string) (target.Invite, error) {
	s.agent.Refresh(ctx)
	all, err := s.agent.Invitations(name)
	if err != nil {
		return target.Invite{}, err
	} else if len(all) == 0 {
		return target.Invite{}, wire.NotFound
	}
	latest := all[len(all)-1]
	for _, m := range all {
		if m.From != latest.From {
			return target.Invite{}, fmt.Errorf("both %s and %s have sent invites by that name; give %.12s or %.12s after it, to say whose",
				m.From, latest.From, m.ID, latest.ID)
		}
	}
	return s.agent.InviteIn(ctx, latest.ID)
}

func (s *session) makeRoom(ctx context.Context, name string, audience target.Audience) (ua.Target, error) {
	t, err := s.agent.NewTarget(target.Room, name, ua.TargetOptions{Audience: audience})
	if err != nil {
		return t, err
	}
	if err := s.agent.Flush(ctx); err != nil {
		s.notice(s.nick, "Your server does not have %s yet: %s", spell.Channel(t.Name), explain(err))
	}
	return t, nil
}

func (s *session) part(r request) error {
	defer s.server.siblings.signal(s.self.Address)
	for word := range strings.SplitSeq(r.Params[0], ",") {
		c, err := s.within(word)
		if err == nil {
			err = s.partFrom(c, r.Param(1))
		}
		s.report(r.Command, err)
	}
	return nil
}

// partFrom only stops showing a channel. Clients send PART whenever a window is closed.
func (s *session) partFrom(c *channel, words string) error {
	err := s.agent.SetJoined(c.Name, false)
	if err == nil {
		s.seeOff(c, s.self, words)
	}
	return err
}

// leave is ums's own command, which gives up a target and its posts on all devices.
func (s *session) leave(r request) error {
	t, err := s.target(r.Params[0])
	if err == nil {
		_, err = s.agent.Leave(r.ctx, t.Name)
	}
	if err != nil {
		return err
	}
	if c := s.channels[t.Name]; c != nil {
		s.seeOff(c, s.self, "Has left")
	}
	s.notice(s.nick, "You have left %s.", spell.Channel(t.Name))
	return nil
}
