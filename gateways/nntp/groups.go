package nntp

import (
	"cmp"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// choose makes a group the selected one, and returns what a 211 says of it (RFC
// 3977 section 6.1.1).
func (s *session) choose(name string) (summary string, _ error) {
	g, err := s.user.Newsgroup(name)
	if errors.Is(err, wire.NotFound) {
		g, err = s.user.JoinNewsgroup(s.ctx, name)
	}
	if err != nil {
		return "", ifMissing(err, errNoGroup)
	}
	if s.group, s.current = &g, g.Low; g.Count == 0 {
		s.current = 0
	}
	return fmt.Sprintf("%d %d %d %s", g.Count, g.Low, g.High, g.Name), nil
}

func (s *session) selectGroup(args []string) error {
	summary, err := s.choose(args[0])
	if err != nil {
		return err
	}
	return s.reply(211, "%s", summary)
}

func (s *session) listGroup(args []string) (err error) {
	r := everything
	switch {
	case len(args) == 2:
		if r, err = parseRange(args[1]); err != nil {
			return err
		}
	case len(args) == 0 && s.group == nil:
		return errNotSelected
	case len(args) == 0:
		args = []string{s.group.Name}
	}
	summary, err := s.choose(args[0])
	if err != nil {
		return err
	}
	r.To = min(r.To, s.group.High)
	b := s.block(211, summary)
	for a, err := range s.user.Articles(*s.group, r) {
		if err != nil || !b.add(fmt.Sprint(a.Number)) {
			return b.end(cmp.Or(err, b.err))
		}
	}
	return b.end(nil)
}

// following is NEXT.
func (s *session) following([]string) error {
	return s.step(ua.ArticleRange{From: s.current + 1, To: ua.MaxArticleNumber}, errNoNext)
}

func (s *session) last([]string) error {
	return s.step(ua.ArticleRange{From: 1, To: s.current - 1, Backward: true}, errNoPrevious)
}

func (s *session) step(r ua.ArticleRange, none refusal) error {
	if s.group != nil && s.current == 0 {
		return errNoCurrent
	}
	a, err := s.first(r, none)
	if err != nil {
		return err
	}
	s.current = a.Number
	return s.reply(223, "%d <%s>", a.Number, a.MessageID)
}

// first returns the first article of a range in the selected group.
func (s *session) first(r ua.ArticleRange, none refusal) (ua.Article, error) {
	if s.group == nil {
		return ua.Article{}, errNotSelected
	}
	for a, err := range s.user.Articles(*s.group, r) {
		return a, err
	}
	return ua.Article{}, none
}
