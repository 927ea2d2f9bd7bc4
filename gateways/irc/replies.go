package irc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/gateways/irc/internal/link"
	"example.org/ums/gateways/irc/internal/prose"
)

// The numeric replies, of RFC 2812 section 5 and of IRCv3.
const (
	rplWelcome       = "001"
	rplYourHost      = "002"
	rplCreated       = "003"
	rplMyInfo        = "004"
	rplISupport      = "005"
	rplUserModes     = "221"
	rplLocalUsers    = "251"
	rplAway          = "301"
	rplUserHost      = "302"
	rplIsOn          = "303"
	rplUnaway        = "305"
	rplNowAway       = "306"
	rplWhoisUser     = "311"
	rplWhoisServer   = "312"
	rplEndOfWho      = "315"
	rplEndOfWhois    = "318"
	rplWhoisChannels = "319"
	rplWhoisSpecial  = "320"
	rplListStart     = "321"
	rplList          = "322"
	rplListEnd       = "323"
	rplChannelModes  = "324"
	rplNoTopic       = "331"
	rplTopic         = "332"
	rplInviting      = "341"
	rplVersion       = "351"
	rplWho           = "352"
	rplNames         = "353"
	rplEndOfNames    = "366"
	rplEndOfBans     = "368"
	rplMOTD          = "372"
	rplMOTDStart     = "375"
	rplEndOfMOTD     = "376"
	rplTime          = "391"
	rplStartTLS      = "670"
	rplLoggedIn      = "900"
	rplSASLSuccess   = "903"
	rplMechanisms    = "908"

	errUnknown          = "400"
	errNoSuchNick       = "401"
	errNoSuchChannel    = "403"
	errCannotSend       = "404"
	errTooManyTargets   = "407"
	errInvalidCap       = "410"
	errNoRecipient      = "411"
	errNoText           = "412"
	errInputTooLong     = "417"
	errUnknownCommand   = "421"
	errNoNick           = "431"
	errUserNotInChannel = "441"
	errNotOnChannel     = "442"
	errFixedNick        = "447"
	errNotRegistered    = "451"
	errNeedMoreParams   = "461"
	errRegistered       = "462"
	errPassword         = "464"
	errForwarded        = "470"
	errInviteOnly       = "473"
	errNoChannelModes   = "477"
	errNotOperator      = "482"
	errOthersModes      = "502"
	errStartTLS         = "691"
	errSASLFailed       = "904"
	errSASLTooLong      = "905"
	errSASLAborted      = "906"
	errSASLAlready      = "907"
)

// refusal is an error as the client is told it: a numeric, or FAIL, with its parameters.
type refusal struct {
	code   string
	params []string
}

func refuse(code string, params ...string) error { return refusal{code, params} }

// fail is a refusal in the form of IRCv3's standard replies.
func fail(command, code string, params ...string) error {
	return refusal{"FAIL", append([]string{command, code}, params...)}
}

func (r refusal) Error() string { return r.code + " " + strings.Join(r.params, " ") }

// farewell is an error that ends the connection, with words for the client.
type farewell string

func (f farewell) Error() string { return string(f) }

// reply sends a line from the server whose first parameter is the client's nick.
func (s *session) reply(code string, params ...string) {
	s.link.Send(nil, s.config.Hostname, code, append([]string{s.nick}, params...)...)
}

// notice tells the user something in a channel's window or, given their nick, the server's.
func (s *session) notice(where, format string, args ...any) {
	head := ":" + s.config.Hostname + " NOTICE " + where + " :"
	for piece := range prose.Split(fmt.Sprintf(format, args...), link.MaxLine-len(head)-len("\r\n")) {
		s.link.SendRaw(head, piece.Text)
	}
}

// report tells the client why a command failed.
func (s *session) report(command string, err error) {
	switch known, ok := errors.AsType[refusal](err); {
	case err == nil:
	case !ok:
		s.reply(errUnknown, command, explain(err))
	case known.code == "FAIL":
		s.link.Send(nil, s.config.Hostname, known.code, known.params...)
	default:
		s.reply(known.code, known.params...)
	}
}

// explain returns the words of an agent's error, which are its own user's to read.
func explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer came in time; try again later"
	}
	return err.Error()
}
