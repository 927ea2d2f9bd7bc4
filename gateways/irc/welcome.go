package irc

import (
	"fmt"
	"strings"
	"time"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/target"
)

const guide = `Channels are your rooms and other shared targets. Private messages are mail.
  /msg bob hello            to a colleague; bob|b.example is bob@b.example
  /join #ops                a room of yours, of your organisation's, or that you are invited to
  /join #ops +org           make one that any colleague can join; +private for one by /invite
  /list                     your rooms, and those that are open to you
  /part #ops                stop showing it; you stay a member, and keep its history
  /quote LEAVE #ops         leave it for good
  /quote HISTORY #ops 100   show earlier posts; a nick works too
A nick that starts with [unverified] is only a claim, as with internet mail.`

// welcome ends registration (RFC 2812 section 5.1). The nick in it is the one that
// the client has from now on.
func (s *session) welcome() {
	s.reply(rplWelcome, "Welcome to ums, "+s.source(s.self))
	s.reply(rplYourHost, "Your host is "+s.config.Hostname+", running ums")
	s.reply(rplCreated, "This server was started at "+s.server.started.UTC().Format(time.RFC3339))
	s.reply(rplMyInfo, s.config.Hostname, "ums", "i", "bimnot")
	s.support()
	s.recite()
}

func (s *session) support() {
	for _, tokens := range []string{
		fmt.Sprintf("CASEMAPPING=ascii CHANTYPES=# CHANMODES=b,,,imnt PREFIX=(o)@ NETWORK=ums UTF8ONLY NICKLEN=%d CHANNELLEN=%d TOPICLEN=%d AWAYLEN=%d",
			spell.MaxNick, spell.MaxChannel, target.MaxTopic, target.MaxAway),
		fmt.Sprintf("CHATHISTORY=%d MSGREFTYPES=msgid,timestamp CLIENTTAGDENY=*,-draft/reply,-reply TARGMAX=PRIVMSG:%d,NOTICE:%[2]d,JOIN:,PART:,KICK:,NAMES:,WHOIS:1",
			maxHistory, maxRecipients),
	} {
		s.reply(rplISupport, append(strings.Fields(tokens), "are supported by this server")...)
	}
}

func (s *session) recite() {
	s.reply(rplMOTDStart, "- "+s.config.Hostname+" message of the day -")
	for line := range strings.SplitSeq(guide, "\n") {
		s.reply(rplMOTD, "- "+line)
	}
	s.reply(rplEndOfMOTD, "End of MOTD")
}

func (s *session) motd(request) error {
	s.recite()
	return nil
}

func (s *session) help(request) error {
	s.notice(s.nick, "%s\nAlso: ABOUT, ACCEPT, ALERT, AWAY, INVITE, KICK, NAMES, TOPIC, WHO and WHOIS.", guide)
	return nil
}

func (s *session) version(request) error {
	s.reply(rplVersion, "ums", s.config.Hostname, "an IRC gateway")
	s.support()
	return nil
}

func (s *session) time(request) error {
	s.reply(rplTime, s.config.Hostname, time.Now().Format(time.RFC1123Z))
	return nil
}

func (s *session) lusers(request) error {
	s.reply(rplLocalUsers, "Who is online shows only in each room; try WHO")
	return nil
}

func (s *session) ping(r request) error {
	s.link.Send(nil, s.config.Hostname, "PONG", s.config.Hostname, r.Params[0])
	return nil
}

const errQuit farewell = "Goodbye"

func (s *session) quit(request) error { return errQuit }
