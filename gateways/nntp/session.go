package nntp

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/ua"
)

// session is one connection. Only its own goroutine touches it.
type session struct {
	*link
	config Config
	door   door.Door
	// ctx ends with the server, the password or the connection.
	ctx context.Context
	end context.CancelCauseFunc

	// name is from AUTHINFO USER, until its password follows.
	name     string
	failures int
	// user is nil before a login, and group until one is selected.
	user  *ua.Login
	group *ua.Newsgroup
	// current is zero if there is no current article.
	current ua.ArticleNumber
	offered ua.NewsCatalogue
}

// serve returns when the session is over, and its login closed.
func serve(ctx context.Context, config Config, conn net.Conn, d door.Door) {
	s := &session{link: newLink(conn, config.Patience), config: config, door: d}
	s.ctx, s.end = context.WithCancelCause(ctx)
	defer s.end(net.ErrClosed)
	defer context.AfterFunc(s.ctx, s.raw.hangUp)()
	defer s.close()
	defer func() {
		if s.user != nil {
			s.user.Close()
		}
	}()
	logInBy := time.Now().Add(3 * config.Patience)
	if s.raw.until = logInBy; d.Implicit && s.startTLS(d.TLS) != nil {
		return
	}
	for err := s.reply(200, "ums news is ready; posting is allowed"); s.answer(err); err = s.next() {
		if s.raw.until = logInBy; s.user != nil {
			s.raw.until = time.Now().Add(30 * config.Patience)
		}
	}
}

// next reads a command and carries it out.
func (s *session) next() error {
	line, err := s.readLine()
	if s.ctx.Err() != nil { // Commands that were sent ahead do not outlast the login.
		return s.ending()
	} else if err != nil {
		return err
	}
	words := strings.FieldsFunc(line, isSpace)
	if len(words) == 0 {
		return errUnknown
	}
	c, known := commandNamed(words[0])
	switch args := words[1:]; {
	case !known:
		return errUnknown
	case len(args) < c.least || len(args) > c.most:
		return errSyntax
	case s.user == nil && c.access != anyone:
		return errLogInFirst
	default:
		if c.access == fresh {
			s.user.Refresh(s.ctx)
		}
		return c.run(s, args)
	}
}

func isSpace(r rune) bool { return r == ' ' || r == '\t' }

// ending says why the session's context has ended.
func (s *session) ending() farewell {
	if errors.Is(context.Cause(s.ctx), errLoginRevoked) {
		return errLoginRevoked
	}
	return errStopping
}
