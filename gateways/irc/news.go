package irc

import (
	"cmp"
	"fmt"
	"time"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// news is what the listener has heard, and its mark after that.
type news struct {
	events []ua.Event
	mark   ua.Mark
	gaps   []gap
	err    error
}

// listen passes on what the listener hears, within the bound on a replay.
func (s *session) listen() {
	bound := replayBound{most: s.config.Replay, began: s.began, listener: s.listener, sent: map[string]int{}, cuts: map[string]*cut{}}
	for {
		var n news
		if n.events, n.err = s.listener.Next(s.ctx); n.err == nil {
			n.mark = s.listener.Mark()
			n.events, n.gaps, n.err = bound.apply(s.ctx, n.events)
		}
		if s.ctx.Err() != nil || !hand(s.ctx, s.news, n) || n.err != nil {
			return
		}
	}
}

// await does a slow step of a JOIN, and tells news meanwhile. So the step must touch
// nothing of the session but its agent. The past of the new target goes by unshown.
func (s *session) await(step func() error) error {
	s.obtaining = true
	defer func() { s.obtaining = false }()
	done := make(chan error, 1)
	s.helpers.Go(func() { done <- step() })
	for incoming := s.news; ; {
		s.link.Flush()
		select {
		case err := <-done:
			return err
		case n := <-incoming:
			if s.tell(n) != nil {
				incoming = nil // It ends the connection, once the JOIN is over.
				s.helpers.Go(func() { hand(s.ctx, s.news, n) })
			}
		}
	}
}

// tell writes news to the client.
func (s *session) tell(n news) error {
	if n.err != nil {
		return farewell("Your conversations cannot be followed: " + explain(n.err))
	}
	written, stale := 0, time.Now().Add(-staleAfter)
	for i := range n.events {
		for _, g := range n.gaps {
			if p := n.events[i].Post; g.before == i && (isPerson(p.In) || s.channels[p.In] != nil && !s.channels[p.In].past.coming()) {
				s.offerEarlier(p, fmt.Sprintf("%d posts that came while you were away are left out here", g.skipped))
			}
		}
		if s.relate(&n.events[i], stale) {
			written++
		}
	}
	s.listener.Recycle(n.events)
	s.place.Pass(n.mark, written)
	s.askSoon()
	return nil
}

// relate writes an event, and reports whether it wrote one that a mark brings again. A post
// from before stale has its time shown.
func (s *session) relate(e *ua.Event, stale time.Time) bool {
	c := s.channels[e.In]
	switch e.Kind {
	case ua.Posted:
		return s.deliver(c, &e.Post, stale)
	case ua.Settled:
		if e.Post.Status != wire.Failed {
			return false
		}
		s.place.Heard(e.Post.ID)
		s.notice(s.window(e.In), "Not delivered to %s: %.60q: %v", s.wordFor(e.In), e.Post.Text, e.Post.Reason)
	case ua.Invited:
		s.showInvite(e)
	case ua.Requested:
		nick := s.nickOf(spell.Person{Address: e.Who, Verified: true})
		s.notice(s.nick, "A stranger who says that they are %s has written. It waits in Requests; `/quote ACCEPT %s` lets them in.", e.Who, nick)
	case ua.Gained:
		s.report("JOIN", s.gained(e.In))
		return false
	default:
		if c != nil {
			s.change(c, e)
		}
		return false
	}
	return true
}

// deliver shows a post unless the client has it, or is not in its channel.
func (s *session) deliver(c *channel, p *ua.Post, stale time.Time) bool {
	if p.Own && s.place.Heard(p.ID) || s.recapped[placed{p.In, p.ID}] {
		return false
	}
	since := s.began
	if !isPerson(p.In) {
		if c == nil || !s.admits(c, p) {
			return false
		}
		if since = c.entered; p.Trust == ua.Verified && p.Via == "" && !p.Time.Before(since) {
			s.meet(c, spell.Person{Address: p.From, Verified: true})
		}
	}
	s.show(p, manner{old: p.Time.Before(since) || p.Time.Before(stale)})
	return true
}

func (s *session) showInvite(e *ua.Event) {
	from := poster(&e.Post)
	word := spell.Channel(cmp.Or(e.Text, "NAME"))
	if e.Text != "" {
		s.link.Send(nil, s.source(from), "INVITE", s.nick, word)
	}
	s.notice(s.nick, "%s has sent an invite. To accept it: /join %s %.12s", s.nickOf(from), word, e.Post.ID)
}

// change writes what has happened to a channel, unless the client was told when it did that itself.
func (s *session) change(c *channel, e *ua.Event) {
	who := spell.Person{Address: e.Who, Verified: true}
	switch e.Kind {
	case ua.Withdrawn:
		s.showWithdrawal(c, e.Post)
	case ua.TopicSet:
		s.showTopic(c, e.Text)
	case ua.Joined:
		s.meet(c, who).member = true
	case ua.Left:
		s.seeOff(c, who, "Has left")
	case ua.Kicked:
		s.showKick(c, who)
	case ua.Lost:
		s.seeOff(c, s.self, "You have left it, or it is gone")
	}
}
