// Package smtpdtest holds SMTP dialogues, byte by byte, for tests.
package smtpdtest

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"strings"
	"testing"
	"time"
)

// Client is a connection that fails its test when a reply is not as expected.
type Client struct {
	net.Conn
	t    testing.TB
	text *textproto.Conn
}

// Dial connects, for as long as the test lasts, and reads the greeting.
func Dial(t testing.TB, address net.Addr) *Client {
	t.Helper()
	socket, err := net.Dial(address.Network(), address.String())
	if err != nil {
		t.Fatal(err)
	}
	c := Over(t, socket)
	c.Expect("220")
	return c
}

// Over speaks over a connection whose greeting has not been read.
func Over(t testing.TB, socket net.Conn) *Client {
	t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(2 * time.Minute))
	return &Client{Conn: socket, t: t, text: textproto.NewConn(socket)}
}

// Send writes raw as it is.
func (c *Client) Send(raw string) {
	c.t.Helper()
	if _, err := io.WriteString(c.Conn, raw); err != nil {
		c.t.Fatal(err)
	}
}

// Expect reads a reply that starts with want, such as "550 5.1.1", and returns it.
func (c *Client) Expect(want string) string {
	c.t.Helper()
	code, text, err := c.text.ReadResponse(0)
	reply := fmt.Sprint(code, " ", text)
	if err != nil || !strings.HasPrefix(reply, want) {
		c.t.Fatalf("got %q (%v), want %s", reply, err, want)
	}
	return reply
}

// Do sends a command and expects a reply.
func (c *Client) Do(command, want string) string {
	c.t.Helper()
	c.Send(command + "\r\n")
	return c.Expect(want)
}

// Begin starts a transaction whose sender and recipients are accepted.
func (c *Client) Begin(from string, to ...string) {
	c.t.Helper()
	c.Do("MAIL FROM:<"+from+">", "250")
	for _, address := range to {
		c.Do("RCPT TO:<"+address+">", "250")
	}
}

// Data sends a message, which is empty or ends in CRLF, and expects a reply.
func (c *Client) Data(message, want string) string {
	c.t.Helper()
	c.Do("DATA", "354")
	return c.Do(strings.ReplaceAll("\n"+message, "\n.", "\n..")[1:]+".", want)
}

// Chunk sends a message of any bytes with BDAT, and expects a reply.
func (c *Client) Chunk(message, want string) string {
	c.t.Helper()
	c.Send(fmt.Sprintf("BDAT %d LAST\r\n%s", len(message), message))
	return c.Expect(want)
}

// Secure goes on under TLS.
func (c *Client) Secure(config *tls.Config) {
	c.Conn = tls.Client(c.Conn, config)
	c.text = textproto.NewConn(c.Conn)
}

// ExpectEnd requires that the server hangs up with nothing more to say.
func (c *Client) ExpectEnd() {
	c.t.Helper()
	line, err := c.text.ReadLine()
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("got %q (%v), want the end", line, err)
	}
}
