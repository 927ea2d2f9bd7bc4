package irc

import (
	"strings"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ua"
)

const alertUsage = "ALERT ADD NAME WORDS-or-FILTER, ALERT ADD NAME #channel [WORDS-or-FILTER], ALERT LS, or ALERT RM NAME"

// alert manages watches, for which a hosted account has no command line. It is not
// called WATCH, which clients send by themselves to follow nicks.
func (s *session) alert(r request) error {
	switch verb := strings.ToUpper(r.Param(0)); {
	case verb == "ADD" && len(r.Params) > 2:
		return s.addWatch(r)
	case verb == "RM" && len(r.Params) == 2:
		if err := s.agent.RemoveWatch(r.Params[1]); err != nil {
			return err
		}
		s.agent.Refresh(r.ctx)
		s.notice(s.nick, "Removed the watch %s.", r.Params[1])
		return nil
	case verb == "LS", verb == "":
		watches, err := s.agent.Watches()
		for _, w := range watches {
			s.notice(s.nick, "%s: %s", w.Name, w.Describe())
		}
		s.notice(s.nick, "End of your watches.")
		return err
	}
	return refuse(errNeedMoreParams, r.Command, "Use "+alertUsage)
}

func (s *session) addWatch(r request) (err error) {
	w, search := ua.Watch{Name: r.Params[1]}, r.Params[2:]
	if spell.IsChannel(search[0]) {
		t, err := s.target(search[0])
		if err != nil {
			return err
		}
		w.In, search = t.Name, search[1:]
	}
	if w.Search, err = ua.ParseWatchSearch(strings.Join(search, " ")); err != nil {
		return err
	}
	if w, err = s.agent.AddWatch(r.ctx, w); err != nil {
		return err
	}
	s.agent.Refresh(r.ctx)
	s.notice(s.nick, "Watching %s.", w.Describe())
	return nil
}
