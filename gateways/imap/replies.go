package imap

import (
	"context"
	"errors"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/gateways/login"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

var (
	errReadOnly = no("READ-ONLY", "The folder was opened only for reading")
	errExpunged = no("EXPUNGEISSUED", "Some of those messages no longer exist")
)

// codes has the response code (RFC 9051 section 7.1) for each kind of error
// whose words are meant for the user.
var codes = []struct {
	kind error
	code imap.ResponseCode
}{
	{wire.NotFound, imap.ResponseCodeNonExistent},
	{view.ErrGone, imap.ResponseCodeNonExistent},
	{wire.Exists, imap.ResponseCodeAlreadyExists},
	{wire.Denied, imap.ResponseCodeCannot},
	{wire.Invalid, imap.ResponseCodeCannot},
	{wire.Unsupported, imap.ResponseCodeCannot},
	{wire.Expired, imap.ResponseCodeExpired},
	{wire.Full, imap.ResponseCodeOverQuota},
	{wire.TooLarge, imap.ResponseCodeLimit},
	{wire.DiskFull, imap.ResponseCodeUnavailable},
	{wire.Unavailable, imap.ResponseCodeUnavailable},
	{ua.ErrOffline, imap.ResponseCodeUnavailable},
}

// reply turns an error of the agent's into what the client is told, if it is still there.
func (s *session) reply(err error) error {
	if err == nil || s.conn.Ended() {
		return err
	}
	return s.explain(err)
}

func (s *session) explain(err error) *imap.Error {
	if ready, ok := errors.AsType[*imap.Error](err); ok {
		return ready
	}
	for _, known := range codes {
		if errors.Is(err, known.kind) {
			return no(known.code, err.Error())
		}
	}
	if !errors.Is(err, context.Canceled) {
		s.server.log.Error("IMAP command failed", "user", s.agent.Address(), "command", s.conn.Command(), "error", err)
	}
	return no(imap.ResponseCodeUnavailable, "That failed; the log of the server says why")
}

func loginReply(err error) error {
	switch {
	case errors.Is(err, ua.ErrLogin):
		return no(imap.ResponseCodeAuthenticationFailed, err.Error())
	case errors.Is(err, login.ErrThrottled):
		return no(imap.ResponseCodeUnavailable, err.Error())
	}
	return no(imap.ResponseCodeUnavailable, "The password cannot be checked now; try again later")
}

// no makes a refusal. The library sends its text as it is, so that is cut to
// one line of ASCII.
func no(code imap.ResponseCode, text string) *imap.Error {
	const maxText = 400
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text[:min(len(text), maxText)])
	return &imap.Error{Type: imap.StatusResponseTypeNo, Code: code, Text: text}
}
