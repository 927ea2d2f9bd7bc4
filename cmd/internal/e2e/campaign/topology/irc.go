package topology

import (
	"errors"
	"fmt"
	"net/textproto"
	"strings"

	"github.com/ergochat/irc-go/ircmsg"
)

// IRC is a user's chat client. It is echoed what it says, and replayed nothing.
type IRC struct{ conn *textproto.Conn }

// IRC logs the user's chat client in.
func (u *User) IRC() (IRC, error) {
	conn, err := u.world.Dial(u.Doors.IRC)
	if err != nil {
		return IRC{}, err
	}
	c := IRC{textproto.NewConn(conn)}
	err = c.Exchange(func(ircmsg.Message) {},
		"CAP LS 302", "CAP REQ :echo-message batch draft/chathistory", "CAP END", "PASS "+u.Password, "NICK "+string(u.Habit), "USER u 0 * :U")
	if err != nil {
		return IRC{}, errors.Join(err, c.Close())
	}
	return c, nil
}

// Exchange sends lines, and hands on all that comes until they have been dealt with.
func (c IRC) Exchange(hear func(ircmsg.Message), lines ...string) error {
	if err := c.conn.PrintfLine("%s\r\nPING done", strings.Join(lines, "\r\n")); err != nil {
		return err
	}
	for {
		line, err := c.conn.ReadLine()
		if err != nil {
			return err
		}
		message, err := ircmsg.ParseLine(line)
		switch {
		case err != nil:
			return err
		case message.Command == "PONG":
			return nil
		case message.Command == "ERROR":
			return fmt.Errorf("the server hangs up: %s", line)
		case message.Command != "PING":
			hear(message)
		default:
			if err := c.conn.PrintfLine("PONG :%s", message.Params[0]); err != nil {
				return err
			}
		}
	}
}

// Close hangs up.
func (c IRC) Close() error { return c.conn.Close() }
