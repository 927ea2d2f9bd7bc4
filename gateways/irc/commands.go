package irc

import (
	"context"
	"errors"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/gateways/irc/internal/link"
)

// commandTime bounds what one command waits for, since posts wait for it in turn.
const commandTime = time.Minute

// request is a line from the client, and the time for answering it.
type request struct {
	link.Request
	ctx context.Context
}

// stage is when a command may be given.
type stage int

const (
	loggedIn stage = iota
	arriving
	always
)

type command struct {
	run    func(*session, request) error
	params int
	stage  stage
}

func ignore(*session, request) error { return nil }

var commands = map[string]command{
	"":             {ignore, 0, always},
	"AUTHENTICATE": {(*session).authenticate, 1, always},
	"CAP":          {(*session).negotiate, 1, always},
	"NICK":         {(*session).setNick, 0, always},
	"PING":         {(*session).ping, 1, always},
	"PONG":         {(*session).pong, 0, always},
	"QUIT":         {(*session).quit, 0, always},

	"PASS":     {(*session).pass, 1, arriving},
	"STARTTLS": {(*session).startTLS, 0, arriving},
	"USER":     {(*session).user, 1, arriving},

	"ACCEPT":      {(*session).accept, 1, loggedIn},
	"ABOUT":       {(*session).about, 0, loggedIn},
	"ALERT":       {(*session).alert, 0, loggedIn},
	"AWAY":        {(*session).away, 0, loggedIn},
	"BATCH":       {(*session).batch, 1, loggedIn},
	"CHATHISTORY": {(*session).chatHistory, 0, loggedIn},
	"HELP":        {(*session).help, 0, loggedIn},
	"HISTORY":     {(*session).history, 1, loggedIn},
	"INVITE":      {(*session).invite, 2, loggedIn},
	"ISON":        {(*session).isOn, 1, loggedIn},
	"JOIN":        {(*session).join, 1, loggedIn},
	"KICK":        {(*session).kick, 2, loggedIn},
	"LEAVE":       {(*session).leave, 1, loggedIn},
	"LIST":        {(*session).list, 0, loggedIn},
	"LUSERS":      {(*session).lusers, 0, loggedIn},
	"MODE":        {(*session).mode, 1, loggedIn},
	"MOTD":        {(*session).motd, 0, loggedIn},
	"NAMES":       {(*session).names, 0, loggedIn},
	"NOTICE":      {(*session).privmsg, 0, loggedIn},
	"PART":        {(*session).part, 1, loggedIn},
	"PRIVMSG":     {(*session).privmsg, 0, loggedIn},
	"TAGMSG":      {ignore, 0, loggedIn},
	"TIME":        {(*session).time, 0, loggedIn},
	"TOPIC":       {(*session).topic, 1, loggedIn},
	"USERHOST":    {(*session).userHost, 1, loggedIn},
	"VERSION":     {(*session).version, 0, loggedIn},
	"WHO":         {(*session).who, 0, loggedIn},
	"WHOIS":       {(*session).whois, 1, loggedIn},
}

// obey carries out a line, and answers it. An error ends the connection.
func (s *session) obey(line link.Request) error {
	r := request{line, s.ctx}
	// Lines of text gather, to be posted together. Anything else keeps its place after them.
	if r.Command != "PRIVMSG" && r.Command != "NOTICE" && r.Command != "PONG" {
		s.post()
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(s.ctx, commandTime)
		defer cancel()
	}
	if r.Guessed && s.welcomed {
		s.notice(s.nick, "A line of yours was not UTF-8, and was read as Windows-1252. Set your client to UTF-8.")
	}
	err := s.dispatch(r)
	if _, ends := errors.AsType[farewell](err); ends {
		return err
	}
	s.report(r.Command, err)
	return nil
}

func (s *session) dispatch(r request) error {
	c, known := commands[r.Command]
	switch {
	case errors.Is(r.Flaw, link.ErrTooLong), errors.Is(r.Flaw, ircmsg.ErrorTagsTooLong):
		return refuse(errInputTooLong, "Not sent: a line may have 8 KiB, and its tags 4 KiB of that")
	case r.Flaw != nil:
		return refuse(errUnknown, "*", "A line with a NUL, a bare CR or a command that is not ASCII was ignored")
	case !s.welcomed && (!known || c.stage == loggedIn):
		return refuse(errNotRegistered, "Log in first")
	case !known:
		return refuse(errUnknownCommand, r.Command, "Unknown command; HELP lists those that there are")
	case s.welcomed && c.stage == arriving:
		return refuse(errRegistered, "You have logged in already")
	case len(r.Params) < c.params:
		return refuse(errNeedMoreParams, r.Command, "Too few parameters")
	}
	return c.run(s, r)
}
