package nntp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

// list is that of RFC 3977, section 7.6, with COUNTS from RFC 6048.
func (s *session) list(args []string) error {
	keyword, pattern := "ACTIVE", "*"
	if len(args) > 0 {
		keyword = strings.ToUpper(args[0])
	}
	if len(args) > 1 {
		pattern = args[1]
	}
	var line func(ua.Newsgroup) string
	switch keyword {
	case "ACTIVE":
		line = active
	case "COUNTS":
		line = func(g ua.Newsgroup) string {
			return fmt.Sprintf("%s %d %d %d %s", g.Name, g.High, g.Low, g.Count, status(g))
		}
	case "NEWSGROUPS":
		line = description
	case "OVERVIEW.FMT":
		if len(args) > 1 {
			return errSyntax
		}
		return s.lines(215, "The fields of an overview follow", overviewFormat)
	case "HEADERS":
		if len(args) > 1 && !strings.EqualFold(pattern, "MSGID") && !strings.EqualFold(pattern, "RANGE") {
			return errSyntax
		}
		return s.lines(215, "HDR gives any field, and these", []string{":", ":bytes", ":lines"})
	case "ACTIVE.TIMES", "DISTRIB.PATS", "DISTRIBUTIONS", "MODERATORS", "MOTD", "SUBSCRIPTIONS":
		return refusal{503, "That list is not kept here"}
	default:
		return errSyntax
	}
	groups, err := matching(pattern, s.catalogue)
	if err != nil {
		return err
	}
	return s.groupLines(215, groups, line)
}

func (s *session) groupLines(code int, groups []ua.Newsgroup, line func(ua.Newsgroup) string) error {
	var all []string
	for _, g := range groups {
		all = append(all, line(g))
	}
	return s.lines(code, "Newsgroups follow", all)
}

// catalogue returns the user's groups, and then those that selecting would join. Without
// these, a new user's newsreader would find nothing to subscribe to.
func (s *session) catalogue() ([]ua.Newsgroup, error) {
	const patience = 5 * time.Second
	own, err := s.user.Newsgroups()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	open, _ := s.user.OpenNewsgroups(ctx, &s.offered) // The user's own are read offline too.
	return append(own, open...), nil
}

func matching(pattern string, among func() ([]ua.Newsgroup, error)) ([]ua.Newsgroup, error) {
	w, err := parseWildmat(pattern)
	if err != nil {
		return nil, err
	}
	groups, err := among()
	return slices.DeleteFunc(groups, func(g ua.Newsgroup) bool { return !w.matches(g.Name) }), err
}

func active(g ua.Newsgroup) string {
	return fmt.Sprintf("%s %d %d %s", g.Name, g.High, g.Low, status(g))
}

func status(g ua.Newsgroup) string {
	switch {
	case g.Moderated:
		return "m"
	case g.Posts:
		return "y"
	}
	return "n"
}

// description marks a moderated group as RFC 5537 does, in section 4.2.
func description(g ua.Newsgroup) string {
	line := g.Name + "\t" + oneLine(g.Description)
	if g.Moderated {
		line += " (Moderated)"
	}
	return line
}

// parseSince takes a time by the clock of DATE, and returns it by that of arrivals (RFC
// 3977 section 7.1).
func (s *session) parseSince(args []string) (time.Time, error) {
	since, err := parseTime(args, time.Now())
	return s.user.NewsTime(since), err
}

func (s *session) newGroups(args []string) error {
	since, err := s.parseSince(args)
	if err != nil {
		return err
	}
	groups, err := s.user.Newsgroups()
	if err != nil {
		return err
	}
	return s.groupLines(231, slices.DeleteFunc(groups, func(g ua.Newsgroup) bool { return g.Since.Before(since) }), active)
}

// newNews goes by when articles came to this device, so that one which was long
// on its way is not missed (RFC 3977 section 7.5).
func (s *session) newNews(args []string) error {
	since, err := s.parseSince(args[1:])
	if err != nil {
		return err
	}
	groups, err := matching(args[0], s.user.Newsgroups)
	if err != nil {
		return err
	}
	b, listed := s.block(230, "New articles follow"), map[tism.ID]bool{}
	for _, g := range groups {
		from, err := s.firstSince(g, since)
		if err != nil {
			return b.end(err)
		}
		for a, err := range s.user.Articles(g, ua.ArticleRange{From: from, To: g.High}) {
			if err != nil || !listed[a.Message] && !b.add("<"+a.MessageID+">") {
				return b.end(cmp.Or(err, b.err))
			}
			listed[a.Message] = true
		}
	}
	return b.end(nil)
}

// firstSince returns the number from which a group's articles arrived at a time or later.
func (s *session) firstSince(g ua.Newsgroup, since time.Time) (ua.ArticleNumber, error) {
	for a, err := range s.user.Articles(g, ua.ArticleRange{From: g.Low, To: g.High, Backward: true}) {
		if err != nil || a.Arrived.Std().Before(since) {
			return a.Number + 1, err
		}
	}
	return g.Low, nil
}
