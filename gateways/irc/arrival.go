package irc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/emersion/go-sasl"
	"github.com/ergochat/irc-go/ircutils"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/gateways/login"
	"example.org/ums/ua"
)

const (
	// maxGreeting bounds the lines of a client that has not logged in, and
	// maxSASLTries the passwords among them.
	maxGreeting  = 100
	maxSASLTries = 3
	maxSASL      = 2000

	needTLS = "A password needs TLS here; connect to the TLS port, or use STARTTLS"
)

// arrival is what a client has said while it registers (RFC 2812 section 3.1).
type arrival struct {
	nick, password string
	user           bool
	negotiating    bool
	// response gathers a SASL response, and is nil unless one is due.
	response *ircutils.SASLBuffer
	tries    int
}

// private reports whether a password may be sent.
func (s *session) private() bool { return s.encrypted || s.door.Loopback }

// register reads commands until the client has logged in.
func (s *session) register() error {
	for range maxGreeting {
		r, err := s.link.Read()
		if err == nil {
			err = s.obey(r)
		}
		if err != nil {
			return err
		}
		if a := s.arrival; a.nick != "" && a.user && !a.negotiating {
			return s.logIn()
		}
		s.link.Flush()
	}
	return farewell("Too many lines before logging in")
}

// logIn checks what PASS gave, unless SASL has opened the account.
func (s *session) logIn() (err error) {
	name, password := s.arrival.nick, s.arrival.password
	s.arrival.password = ""
	if colon := strings.LastIndexByte(password, ':'); colon >= 0 {
		name, password = password[:colon], password[colon+1:]
	}
	var reason string
	switch {
	case s.agent != nil:
		return nil
	case !s.private():
		reason = needTLS
	case password == "":
		reason = "Log in with your name as the nick and an app password as the server password, or by SASL PLAIN"
	default:
		if s.agent, err = s.config.Gate.Login(s.ctx, s.conn.RemoteAddr(), name, password); err == nil {
			return nil
		}
		reason = explainLogin(err)
	}
	s.reply(errPassword, reason)
	return farewell(reason)
}

func explainLogin(err error) string {
	switch {
	case errors.Is(err, ua.ErrDisabled):
		return err.Error()
	case errors.Is(err, ua.ErrLogin):
		return "Wrong name or password; give your name or address, and an app password"
	case errors.Is(err, login.ErrThrottled):
		return err.Error()
	}
	return "Passwords cannot be checked just now; try again later"
}

func (s *session) pass(r request) error {
	if !s.private() {
		s.reply(errPassword, needTLS)
		return farewell(needTLS)
	}
	s.arrival.password = strings.Join(r.Params, " ")
	return nil
}

func (s *session) user(request) error {
	s.arrival.user = true
	return nil
}

// setNick takes any nick at first, since the login decides the real one.
func (s *session) setNick(r request) error {
	switch nick := r.Param(0); {
	case nick == "":
		return refuse(errNoNick, "No nick given")
	case !s.welcomed:
		s.arrival.nick = nick
	case !strings.EqualFold(nick, s.nick):
		return refuse(errFixedNick, "Your nick is your name, "+s.nick+", and cannot change")
	}
	return nil
}

// startTLS is the command of IRCv3's tls extension.
func (s *session) startTLS(request) error {
	if !s.offered().has(capTLS) || s.agent != nil {
		return refuse(errStartTLS, "TLS cannot be started here")
	}
	s.reply(rplStartTLS, "Begin the TLS handshake")
	s.link.Flush()
	s.link.StartTLS(s.door.TLS)
	s.encrypted, s.caps, s.arrival = true, 0, arrival{}
	return nil
}

// authenticate takes one step of IRCv3's SASL exchange.
func (s *session) authenticate(r request) error {
	a, word := &s.arrival, r.Params[0]
	switch {
	case s.agent != nil:
		return refuse(errSASLAlready, "You have logged in already")
	case !s.private():
		return refuse(errSASLFailed, needTLS)
	case word == "*":
		a.response = nil
		return refuse(errSASLAborted, "SASL was given up")
	case a.response == nil && !strings.EqualFold(word, sasl.Plain):
		s.reply(rplMechanisms, sasl.Plain, "is the only mechanism")
		return refuse(errSASLFailed, "Use PLAIN")
	case a.response == nil:
		a.response = ircutils.NewSASLBuffer(maxSASL)
		s.link.Send(nil, "", "AUTHENTICATE", "+")
		return nil
	}
	done, response, err := a.response.Add(word)
	if !done {
		return nil
	}
	a.response = nil
	switch {
	case errors.Is(err, ircutils.ErrSASLTooLong), errors.Is(err, ircutils.ErrSASLLimitExceeded):
		return refuse(errSASLTooLong, "The response is too long")
	case err != nil || response == nil:
		return refuse(errSASLFailed, "The response is not base64")
	}
	if a.tries++; a.tries > maxSASLTries {
		return farewell("Too many wrong passwords")
	}
	exchange, _ := s.config.Gate.SASL(s.ctx, s.conn.RemoteAddr(), sasl.Plain, s.concludeSASL)
	_, _, err = exchange.Next(response)
	return err
}

func (s *session) concludeSASL(opened *ua.Login, err error) error {
	if err != nil {
		return refuse(errSASLFailed, explainLogin(err))
	}
	s.agent = opened
	address := opened.Address()
	s.reply(rplLoggedIn, spell.Person{Address: address, Verified: true}.Source(address.Domain()), string(address.Name()),
		fmt.Sprintf("You are logged in as %s", address))
	s.reply(rplSASLSuccess, "SASL has succeeded")
	return nil
}
