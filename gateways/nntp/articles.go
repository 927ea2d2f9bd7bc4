package nntp

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"example.org/ums/ua"
)

// choice is the articles that a command's last argument stands for.
type choice struct {
	// byID is set if a Message-ID chose one. Otherwise they are a range in the selected group.
	byID    *ua.Article
	numbers ua.ArticleRange
	// none is the reply if there are none after all.
	none refusal
}

// parseChoice takes a Message-ID, a range, or nothing for the current article.
func (s *session) parseChoice(args []string) (c choice, err error) {
	c = choice{numbers: only(s.current), none: errNoCurrent}
	if len(args) > 0 {
		if id, ok := parseMessageID(args[0]); ok {
			a, err := s.user.FindArticle(id)
			return choice{byID: &a, none: errNoID}, ifMissing(err, errNoID)
		}
		c.none = errNoNumber
		c.numbers, err = parseRange(args[0])
	}
	if err == nil && s.group == nil {
		err = errNotSelected
	}
	return c, err
}

// retrieval is ARTICLE, HEAD, BODY or STAT (RFC 3977 section 6.2).
type retrieval struct {
	code         int
	header, body bool
}

func (r retrieval) run(s *session, args []string) error {
	c, err := s.parseChoice(args)
	if err != nil {
		return err
	}
	var a ua.Article
	if c.byID != nil {
		a = *c.byID
	} else if len(args) > 0 && strings.Contains(args[0], "-") {
		return errSyntax
	} else if a, err = s.first(c.numbers, c.none); err != nil {
		return err
	}
	text, err := r.open(s, a)
	if err != nil {
		return ifMissing(err, c.none)
	}
	if c.byID == nil {
		s.current = a.Number
	}
	if err := s.reply(r.code, "%d <%s>", a.Number, a.MessageID); err != nil || text == nil {
		return err
	}
	if _, err := io.Copy(&stuffer{out: s.out}, text); err != nil {
		return broken{err}
	}
	return s.write(terminator)
}

// open returns what the command sends of an article, or nil for nothing.
func (r retrieval) open(s *session, a ua.Article) (io.Reader, error) {
	if !r.header && !r.body {
		return nil, nil
	}
	header, rest, err := s.user.OpenArticle(s.ctx, a)
	if err != nil || !r.body {
		return strings.NewReader(strings.TrimSuffix(header, "\r\n")), err
	}
	// A body that is out of reach is best found before the reply has begun.
	body := bufio.NewReader(rest)
	if _, err := body.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !r.header {
		return body, nil
	}
	return io.MultiReader(strings.NewReader(header), body), nil
}
