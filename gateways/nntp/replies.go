package nntp

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// refusal is a reply that says no. The session goes on.
type refusal struct {
	code int
	text string
}

func (r refusal) Error() string { return fmt.Sprintf("%d %s", r.code, r.text) }

// farewell is a reply after which the connection is closed.
type farewell refusal

func (f farewell) Error() string { return refusal(f).Error() }

// broken ends a connection without a word: it has failed, or a reply was cut short
// and must not look whole.
type broken struct{ error }

// The codes are those of RFC 3977, appendix C.
var (
	errNoGroup      = refusal{411, "No such newsgroup"}
	errNotSelected  = refusal{412, "No newsgroup is selected"}
	errNoCurrent    = refusal{420, "No article is selected"}
	errNoNext       = refusal{421, "No next article"}
	errNoPrevious   = refusal{422, "No previous article"}
	errNoNumber     = refusal{423, "No such article in this newsgroup"}
	errNoID         = refusal{430, "No article has that Message-ID"}
	errLogInFirst   = refusal{480, "Log in first, with your address and an app password"}
	errUnknown      = refusal{500, "Unknown command; HELP lists them"}
	errSyntax       = refusal{501, "Syntax error; HELP shows the arguments"}
	errAlreadyIn    = refusal{502, "You have logged in already"}
	errUnreachable  = refusal{403, "That is on a server which is out of reach; try again later"}
	errFault        = refusal{403, "That failed here; try again later, or see the log"}
	errStopping     = farewell{400, "The server is stopping"}
	errLoginRevoked = farewell{400, "This login has ended; its password may have been removed"}
)

// ifMissing gives a refusal in place of the agent's word that something is not there.
func ifMissing(err error, instead refusal) error {
	if errors.Is(err, wire.NotFound) {
		return instead
	}
	return err
}

// answer tells the client what came of a command, and reports whether the session goes on.
func (s *session) answer(err error) bool {
	if _, cut := errors.AsType[broken](err); cut || err == nil {
		return !cut
	}
	if last, ok := errors.AsType[farewell](err); ok {
		_ = s.reply(last.code, "%s", last.text) // The connection ends either way.
		return false
	}
	no, ok := errors.AsType[refusal](err)
	switch {
	case ok:
	case s.ctx.Err() != nil:
		return s.answer(s.ending())
	case errors.Is(err, ua.ErrOffline), errors.Is(err, wire.Unavailable):
		no = errUnreachable
	default:
		s.config.Log.Warn("an NNTP command failed", "error", err)
		no = errFault
	}
	return s.reply(no.code, "%s", no.text) == nil
}

// oneLine makes anyone's text fit for a reply, or for a field of an overview (RFC
// 3977 section 8.3.2). Bytes that are not UTF-8 are left to the client.
func oneLine(text string) string {
	odd := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	var line strings.Builder
	for at := strings.IndexFunc(text, odd); at >= 0; at = strings.IndexFunc(text, odd) {
		_, size := utf8.DecodeRuneInString(text[at:])
		line.WriteString(text[:at] + " ")
		text = text[at+size:]
	}
	return line.String() + text
}
