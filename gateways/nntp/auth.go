package nntp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"example.org/ums/gateways/login"
	"example.org/ums/ua"
)

// maxFailures bounds the wrong logins on one connection.
const maxFailures = 5

func (s *session) takesPasswords() bool { return s.door.Loopback || s.secure != nil }

func (s *session) offersTLS() bool { return s.door.TLS != nil && s.secure == nil && s.user == nil }

// upgrade is STARTTLS (RFC 4642 section 2.2).
func (s *session) upgrade([]string) error {
	switch {
	case s.door.TLS == nil:
		return refusal{580, "This port has no certificate"}
	case !s.offersTLS():
		return refusal{502, "TLS starts once, and before a login"}
	}
	s.name = ""
	if err := cmp.Or(s.reply(382, "Start TLS now"), s.startTLS(s.door.TLS)); err != nil {
		return broken{err}
	}
	return nil
}

// authinfo is that of RFC 4643, section 2.
func (s *session) authinfo(args []string) error {
	switch {
	case s.user != nil:
		return errAlreadyIn
	case !s.takesPasswords():
		return refusal{483, "A password is taken only over TLS; use STARTTLS"}
	}
	name := s.name
	s.name = ""
	switch value := strings.Join(args[1:], " "); strings.ToUpper(args[0]) {
	case "USER":
		s.name = value
		return s.reply(381, "Send the app password")
	case "PASS":
		if name == "" {
			return refusal{482, "Send AUTHINFO USER first"}
		}
		return s.enter(s.config.Gate.Login(s.ctx, s.raw.RemoteAddr(), name, value))
	case "SASL":
		return s.sasl(args[1], args[2:])
	}
	return errSyntax
}

func (s *session) sasl(mechanism string, initial []string) (err error) {
	exchange, known := s.config.Gate.SASL(s.ctx, s.raw.RemoteAddr(), mechanism, s.enter)
	var response []byte
	switch {
	case !known:
		return refusal{503, "Use PLAIN or LOGIN"}
	case len(initial) > 1:
		return errSyntax
	case len(initial) == 1:
		response, err = decodeResponse(initial[0])
	}
	for err == nil {
		challenge, done, outcome := exchange.Next(response)
		if done {
			return outcome
		}
		response, err = s.challenge(challenge)
	}
	return err
}

func (s *session) challenge(challenge []byte) (response []byte, _ error) {
	if err := s.reply(383, "%s", cmp.Or(base64.StdEncoding.EncodeToString(challenge), "=")); err != nil {
		return nil, err
	}
	line, err := s.readLine()
	if err != nil {
		return nil, err
	}
	if line == "*" {
		return nil, refusal{481, "The login is cancelled"}
	}
	return decodeResponse(line)
}

func decodeResponse(text string) ([]byte, error) {
	if text == "=" {
		return []byte{}, nil
	}
	response, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, refusal{504, "That is not base64"}
	}
	return response, nil
}

// enter keeps a login until the session ends, or ends the session with it.
func (s *session) enter(user *ua.Login, err error) error {
	if errors.Is(err, ua.ErrLogin) || errors.Is(err, login.ErrThrottled) {
		if s.failures++; s.failures >= maxFailures {
			return farewell{481, err.Error()}
		}
		return refusal{481, err.Error()}
	} else if err != nil {
		return refusal{403, "The password cannot be checked just now; try again later"}
	}
	s.user = user
	go func() {
		select {
		case <-user.Revoked:
			s.end(errLoginRevoked)
		case <-s.ctx.Done():
		}
	}()
	return s.reply(281, "Logged in as %s", user.Address())
}
