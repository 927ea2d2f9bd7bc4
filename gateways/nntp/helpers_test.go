package nntp_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/nntp"
	"example.org/ums/internal/check"
	"example.org/ums/tism"
	"example.org/ums/ua/uatest"
)

// bridge is a news server on someone's device.
type bridge struct {
	*uatest.Device
	server            *nntp.Server
	address, password string
}

// serve starts a bridge, on a device that is running if it is to post.
func serve(d *uatest.Device, changes ...func(*nntp.Config, *door.Door)) *bridge {
	log := slog.New(slog.NewTextHandler(d.T.Output(), nil))
	config := nntp.Config{Gate: login.NewGate(d.Agent, log), Log: log}
	port := check.Must(door.DefaultCaps(log).Open("127.0.0.1:0", false, nil))(d.T)
	for _, change := range changes {
		change(&config, &port)
	}
	b := &bridge{d, nntp.New(config), port.Addr().String(), check.Must(d.AddPassword(port.Addr().String()))(d.T)}
	served := make(chan error)
	go func() { served <- b.server.Serve(port) }()
	d.T.Cleanup(func() {
		b.server.Close()
		check.OK(d.T, <-served)
	})
	return b
}

// reader runs a device, and logs in at a bridge on it.
func reader(d *uatest.Device) *client {
	d.KeepRunning()
	return serve(d).logIn()
}

// raw posts any bytes as mail.
func raw(d *uatest.Device, to, mail string) tism.ID {
	d.T.Helper()
	return d.Delivered(d.SendRaw(d.Ctx, []string{to}, strings.NewReader(mail)))
}

// client speaks the protocol as it is written.
type client struct {
	t *testing.T
	net.Conn
	in *bufio.Reader
}

func (b *bridge) dial() *client {
	conn := check.Must(net.Dial("tcp", b.address))(b.T)
	b.T.Cleanup(func() { conn.Close() })
	check.OK(b.T, conn.SetDeadline(time.Now().Add(3*time.Minute)))
	return &client{b.T, conn, bufio.NewReader(conn)}
}

func (b *bridge) greeted() *client {
	c := b.dial()
	c.hears("200")
	return c
}

func (b *bridge) logIn() *client {
	c := b.greeted()
	c.says("AUTHINFO USER "+b.Addr(), "381", "AUTHINFO PASS "+b.password, "281")
	return c
}

func (c *client) startTLS() {
	c.Conn = tls.Client(c.Conn, &tls.Config{InsecureSkipVerify: true})
	c.in = bufio.NewReader(c.Conn)
}

func (c *client) send(text string) {
	c.t.Helper()
	check.Must(io.WriteString(c, text))(c.t)
}

func (c *client) line() string {
	c.t.Helper()
	line, proper := strings.CutSuffix(check.Must(c.in.ReadString('\n'))(c.t), "\r\n")
	if !proper || strings.ContainsAny(line, "\r\x00") {
		c.t.Fatalf("NNTP cannot carry the line %q", line)
	}
	return line
}

func (c *client) hears(start string) {
	c.t.Helper()
	if line := c.line(); !strings.HasPrefix(line, start) {
		c.t.Fatalf("got %q, want %q", line, start)
	}
}

// says takes commands, each followed by the start of its reply, and returns the last reply.
func (c *client) says(dialogue ...string) (last string) {
	c.t.Helper()
	for i := 0; i < len(dialogue); i += 2 {
		c.send(dialogue[i] + "\r\n")
		if last = c.line(); !strings.HasPrefix(last, dialogue[i+1]) {
			c.t.Fatalf("%.100s: got %q, want %q", dialogue[i], last, dialogue[i+1])
		}
	}
	return last
}

// block returns the lines of a reply, without their doubled dots.
func (c *client) block(command, reply string) (lines []string) {
	c.t.Helper()
	c.says(command, reply)
	for line := c.line(); line != "."; line = c.line() {
		lines = append(lines, strings.TrimPrefix(line, "."))
	}
	return lines
}

func (c *client) lists(command, reply string, want ...string) {
	c.t.Helper()
	check.Equal(c.t, command, strings.Join(c.block(command, reply), "\n"), strings.Join(want, "\n"))
}

// field returns one of an article's header.
func (c *client) field(name, article string) string {
	c.t.Helper()
	_, value, _ := strings.Cut(c.block("HDR "+name+" "+article, "225")[0], " ")
	return value
}

// measures checks what an overview says of an article's size.
func (c *client) measures(article string) {
	c.t.Helper()
	size := len(strings.Join(c.block("ARTICLE "+article, "220"), "\r\n") + "\r\n")
	check.Equal(c.t, "the bytes and lines of "+article, c.field(":bytes", article)+" "+c.field(":lines", article), fmt.Sprint(size, len(c.block("BODY "+article, "222"))))
}

// posts sends an article that is written with LF.
func (c *client) posts(article, reply string) string {
	c.t.Helper()
	return c.says("POST", "340", strings.NewReplacer("\n.", "\r\n..", "\n", "\r\n").Replace(article)+".", reply)
}

// finds selects a group once it has so many articles.
func (c *client) finds(group string, count int) string {
	c.t.Helper()
	for { // Each GROUP is an exchange with the server, and the connection has a deadline.
		if reply := c.says("GROUP "+group, "211"); strings.HasPrefix(reply, fmt.Sprint("211 ", count, " ")) {
			return reply
		}
	}
}

func (c *client) isDropped() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.in); len(rest) > 0 || os.IsTimeout(err) {
		c.t.Fatalf("the connection goes on: %q, %v", rest, err)
	}
}

// article is from Alice.
func article(groups, subject string, fields ...string) string {
	return strings.Join(append(fields, "From: Alice <alice@a.example>", "Newsgroups: "+groups, "Subject: "+subject, "", "Some text.", ""), "\n")
}
