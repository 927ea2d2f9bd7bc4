package irc

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.org/ums/gateways/irc/internal/link"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// roll returns a channel's people, in order of nick.
func (s *session) roll(c *channel) []spell.Person {
	return slices.SortedFunc(maps.Keys(c.people), func(a, b spell.Person) int { return cmp.Compare(s.source(a), s.source(b)) })
}

// replyWords sends as many replies as it takes to list words after some parameters.
func (s *session) replyWords(code string, params, words []string) {
	room := link.MaxLine - len(":"+s.config.Hostname+" "+code+" "+s.nick+" "+strings.Join(params, " ")+" :\r\n")
	var line string
	for i, word := range words {
		if line += " " + word; i == len(words)-1 || len(line)+len(words[i+1]) > room {
			s.reply(code, append(slices.Clip(params), line[1:])...)
			line = ""
		}
	}
}

func (s *session) listNames(c *channel) {
	var nicks []string
	for _, p := range s.roll(c) {
		nicks = append(nicks, c.prefix(p)+s.nickOf(p))
	}
	s.replyWords(rplNames, []string{"=", c.word}, nicks)
	s.reply(rplEndOfNames, c.word, "End of NAMES")
}

// visit returns a channel as it is now, whether or not the client is in it, or nil.
func (s *session) visit(r request, word string) *channel {
	t, err := s.target(word)
	if err != nil {
		return nil
	}
	if c := s.channels[t.Name]; c != nil {
		s.refresh(r, t)
		return c
	}
	return s.survey(t, takeCensus(r.ctx, s.agent.Agent, []ua.Target{t}))
}

func (s *session) names(r request) error {
	for word := range strings.SplitSeq(r.Param(0), ",") {
		if c := s.visit(r, word); c != nil {
			s.listNames(c)
		} else {
			s.reply(rplEndOfNames, word, "End of NAMES")
		}
	}
	return nil
}

func (s *session) who(r request) error {
	mask := r.Param(0)
	if spell.IsChannel(mask) {
		if c := s.visit(r, mask); c != nil {
			for _, p := range s.roll(c) {
				s.replyWho(c.word, p, *c.people[p], c.prefix(p))
			}
		}
	} else if p, err := s.lookUp(r, mask); err == nil {
		s.replyWho("*", p, s.whereabouts(p), "")
	}
	s.reply(rplEndOfWho, mask, "End of WHO")
	return nil
}

func (s *session) replyWho(where string, p spell.Person, known standing, prefix string) {
	flags := "H"
	if known.away != "" {
		flags = "G"
	}
	s.reply(rplWho, where, p.User(), p.Host(), s.config.Hostname, s.nickOf(p), flags+prefix, "0 "+string(p.Address))
}

// lookUp is person for a command that asks whether they exist and where they are.
func (s *session) lookUp(r request, nick string) (spell.Person, error) {
	p, err := s.person(nick)
	if err != nil {
		return p, err
	}
	s.refresh(r, s.rooms()...)
	if len(s.channelsOf(p)) == 0 && p.Verified {
		if err := s.agent.CheckRecipient(r.ctx, string(p.Address)); err != nil && !errors.Is(err, ua.ErrOffline) {
			return p, refuse(errNoSuchNick, nick, wire.AsError(err).Message)
		}
	}
	return p, nil
}

func (s *session) channelsOf(p spell.Person) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(s.channels)) {
		if c := s.channels[name]; c.people[p] != nil {
			words = append(words, c.prefix(p)+c.word)
		}
	}
	return words
}

func (s *session) whois(r request) error {
	nick := r.Params[len(r.Params)-1]
	p, err := s.lookUp(r, nick)
	if s.report(r.Command, err); err == nil {
		nick = s.nickOf(p)
		s.reply(rplWhoisUser, nick, p.User(), p.Host(), "*", string(p.Address))
		s.replyWords(rplWhoisChannels, []string{nick}, s.channelsOf(p))
		s.reply(rplWhoisServer, nick, p.Host(), "their organisation")
		if !p.Verified {
			s.reply(rplWhoisSpecial, nick, "only claims this address: no key that you trust has signed for it")
		}
		if away := s.whereabouts(p).away; away != "" {
			s.reply(rplAway, nick, away)
		}
	}
	s.reply(rplEndOfWhois, nick, "End of WHOIS")
	return nil
}

// online returns those among a command's nicks whom the last census found.
func (s *session) online(r request) (people []spell.Person) {
	for nick := range strings.FieldsSeq(strings.Join(r.Params, " ")) {
		if p, ok := spell.ParseNick(nick, s.self.Address.Domain()); ok && (p == s.self || s.whereabouts(p).online) {
			people = append(people, p)
		}
	}
	return people
}

func (s *session) isOn(r request) error {
	var nicks []string
	for _, p := range s.online(r) {
		nicks = append(nicks, s.nickOf(p))
	}
	s.reply(rplIsOn, strings.Join(nicks, " "))
	return nil
}

func (s *session) userHost(r request) error {
	var hosts []string
	for _, p := range s.online(r) {
		here := "=+"
		if s.whereabouts(p).away != "" {
			here = "=-"
		}
		hosts = append(hosts, s.nickOf(p)+here+p.User()+"@"+p.Host())
	}
	s.reply(rplUserHost, strings.Join(hosts, " "))
	return nil
}
