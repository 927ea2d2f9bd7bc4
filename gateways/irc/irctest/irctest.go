// Package irctest is an IRC client for tests, which are dialogues with it. Whatever
// goes wrong fails the test, as does any line that a server may not send.
package irctest

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/internal/check"
)

// patience only turns a hang into a failure.
const patience = time.Minute

// Client is one connection. It answers PINGs while it reads.
type Client struct {
	t    testing.TB
	Conn net.Conn
	in   *bufio.Reader
	// Deaf stops it answering.
	Deaf bool
}

// Line is one from the server.
type Line struct {
	*ircmsg.Message
	// Raw is without its tags and its end.
	Raw string
}

// Text returns the last parameter.
func (l Line) Text() string { return l.Params[len(l.Params)-1] }

// Tag returns the value of one, or "".
func (l Line) Tag(name string) string {
	_, value := l.GetTag(name)
	return value
}

// Dial connects, until the test ends.
func Dial(t testing.TB, address string) *Client {
	t.Helper()
	return Over(t, check.Must(net.Dial("tcp", address))(t))
}

// Over is Dial for a connection that is open.
func Over(t testing.TB, conn net.Conn) *Client {
	t.Cleanup(func() { conn.Close() })
	return &Client{t: t, Conn: conn, in: bufio.NewReader(conn)}
}

// LogIn registers with PASS and some capabilities, and reads to the end of the MOTD.
func (c *Client) LogIn(nick, password string, capabilities ...string) *Client {
	c.t.Helper()
	if len(capabilities) > 0 {
		c.Send("CAP LS 302", "CAP REQ :"+strings.Join(capabilities, " "), "CAP END")
		c.Want(`CAP \* ACK`)
	}
	c.Send("PASS "+password, "NICK "+nick, "USER u 0 * :U")
	c.Want(` 376 `)
	return c
}

// Send writes lines, all at once.
func (c *Client) Send(lines ...string) {
	c.t.Helper()
	_, err := c.Conn.Write([]byte(strings.Join(lines, "\r\n") + "\r\n"))
	check.OK(c.t, err)
}

func (c *Client) next() (Line, error) {
	c.t.Helper()
	for {
		_ = c.Conn.SetReadDeadline(time.Now().Add(patience)) // The read says if it is closed.
		raw, err := c.in.ReadString('\n')
		if err != nil {
			return Line{}, err
		}
		message, err := ircmsg.ParseLineStrict(raw, false, 512)
		if err != nil || !utf8.ValidString(raw) || !strings.HasSuffix(raw, "\r\n") {
			c.t.Fatalf("the server sent %q: %v", raw, err)
		}
		if raw[0] == '@' {
			_, raw, _ = strings.Cut(raw, " ")
		}
		if message.Command != "PING" {
			return Line{&message, strings.TrimSuffix(raw, "\r\n")}, nil
		}
		if !c.Deaf {
			fmt.Fprintf(c.Conn, "PONG :%s\r\n", message.Params[0])
		}
	}
}

// Until returns the lines up to and with the first that matches a regular expression.
func (c *Client) Until(pattern string) (lines []Line) {
	c.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for {
		line, err := c.next()
		if err != nil {
			var last []string
			for _, l := range lines[max(0, len(lines)-20):] {
				last = append(last, l.Raw)
			}
			c.t.Fatalf("waiting for %q: %v; the last lines were:\n%s", pattern, err, strings.Join(last, "\n"))
		}
		if lines = append(lines, line); wanted.MatchString(line.Raw) {
			return lines
		}
	}
}

// Want is Until for one who needs only the line that matches.
func (c *Client) Want(pattern string) Line {
	c.t.Helper()
	lines := c.Until(pattern)
	return lines[len(lines)-1]
}

// Ask sends a line, and returns all that comes before the answer to a PING after it.
func (c *Client) Ask(lines ...string) []Line {
	c.t.Helper()
	c.Send(append(lines, "PING asked")...)
	answer := c.Until(` PONG .*:asked$`)
	return answer[:len(answer)-1]
}

// Ended returns the lines that come before the server hangs up.
func (c *Client) Ended() (lines []Line) {
	c.t.Helper()
	for {
		line, err := c.next()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.t.Fatal("the server does not hang up")
		} else if err != nil {
			return lines
		}
		lines = append(lines, line)
	}
}

// Quit ends the connection in good order.
func (c *Client) Quit() {
	c.t.Helper()
	c.Send("QUIT")
	c.Ended()
}

// Texts returns those of the PRIVMSGs among some lines.
func Texts(lines []Line) (texts []string) {
	for _, l := range lines {
		if l.Command == "PRIVMSG" {
			texts = append(texts, l.Text())
		}
	}
	return texts
}
