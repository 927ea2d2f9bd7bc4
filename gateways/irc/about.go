package irc

import (
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

const aboutUsage = "ABOUT ADD FILTER, ABOUT LS, or ABOUT RM ID"

// about manages offers to take questions, for which a hosted account has no command line.
func (s *session) about(r request) error {
	switch verb := strings.ToUpper(r.Param(0)); {
	case verb == "ADD" && len(r.Params) > 1:
		f, err := filter.Parse(strings.Join(r.Params[1:], " "))
		if err == nil {
			err = f.CheckOffer()
		}
		if err != nil {
			return wire.Invalid.Wrap(err)
		}
		t, err := s.agent.OfferAbout(r.ctx, f)
		if err != nil {
			return err
		}
		s.notice(s.nick, "You take questions about %s, until ABOUT RM %.10s.", t.Filter, t.ID)
		return nil
	case verb == "RM" && len(r.Params) == 2:
		return s.withdrawTopic(r)
	case verb == "LS", verb == "":
		topics, err := s.agent.Topics(r.ctx)
		for _, t := range topics {
			s.notice(s.nick, "%.10s: %s", t.ID, t.Filter)
		}
		s.notice(s.nick, "End of your offers.")
		return err
	}
	return refuse(errNeedMoreParams, r.Command, "Use "+aboutUsage)
}

func (s *session) withdrawTopic(r request) error {
	topics, err := s.agent.Topics(r.ctx)
	if err != nil {
		return err
	}
	for _, t := range topics {
		if !strings.EqualFold(t.ID.String()[:10], r.Params[1]) {
			continue
		}
		if err := s.agent.WithdrawTopic(r.ctx, t); err != nil {
			return err
		}
		s.notice(s.nick, "Removed the offer about %s.", t.Filter)
		return nil
	}
	return wire.NotFound.Errorf("you have no offer %.40q; ABOUT LS lists yours", r.Params[1])
}
