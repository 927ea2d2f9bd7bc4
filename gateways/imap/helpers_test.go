package imap_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/imap"
	"example.org/ums/gateways/login"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// bridge is one of Alice's devices, with an IMAP server on it.
type bridge struct {
	*ua.Agent
	t                      *testing.T
	home                   *tatest.Server
	dir, password, address string
	// admitted, if set, is given each login before the server is.
	admitted func(*ua.Login)
	stop     func()
}

func newBridge(t *testing.T) *bridge {
	t.Parallel()
	home := tatest.Start(t, "a.example")
	b := join(t, home, home.AddUser("alice"))
	b.password = check.Must(b.AddPassword("test"))(t)
	return b
}

func join(t *testing.T, home *tatest.Server, link wire.JoinLink) *bridge {
	b := &bridge{t: t, home: home, dir: t.TempDir()}
	agent, _, err := ua.Join(t.Context(), b.dir, link, ua.Options{})
	check.OK(t, err)
	b.start(agent)
	t.Cleanup(func() { b.stop() })
	return b
}

func (b *bridge) another() *bridge {
	check.OK(b.t, b.Sync(b.t.Context()))
	other := join(b.t, b.home, check.Must(b.AddDevice(b.t.Context()))(b.t))
	check.OK(b.t, other.Sync(b.t.Context()))
	other.password = b.password
	return other
}

func (b *bridge) Login(ctx context.Context, name, password string) (*ua.Login, error) {
	opened, err := b.Agent.Login(ctx, name, password)
	if err == nil && b.admitted != nil {
		b.admitted(opened)
	}
	return opened, err
}

func (b *bridge) start(agent *ua.Agent) {
	log := slog.New(slog.NewTextHandler(b.t.Output(), nil))
	server := imap.New(imap.Config{Gate: login.NewGate(b, log), Log: log})
	d := check.Must(door.DefaultCaps(slog.Default()).Open("127.0.0.1:0", false, nil))(b.t)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = agent.Run(ctx) }) // It ends with ctx.
	running.Go(func() {
		if err := server.Serve(d); err != nil {
			b.t.Error(err)
		}
	})
	b.Agent, b.address, b.stop = agent, d.Addr().String(), sync.OnceFunc(func() {
		server.Close()
		cancel()
		running.Wait()
		agent.Close()
	})
}

func (b *bridge) restart() {
	b.stop()
	b.start(check.Must(ua.Open(b.dir, ua.Options{}))(b.t))
}

// library logs in with go-imap's client.
func (b *bridge) library() *imapclient.Client {
	c := check.Must(imapclient.DialInsecure(b.address, nil))(b.t)
	b.t.Cleanup(func() { c.Close() })
	check.OK(b.t, c.Login("alice", b.password).Wait())
	return c
}

// client speaks the protocol as it is written.
type client struct {
	t *testing.T
	net.Conn
	lines *bufio.Reader
}

func (b *bridge) connect() *client {
	conn := check.Must(net.Dial("tcp", b.address))(b.t)
	b.t.Cleanup(func() { conn.Close() })
	check.OK(b.t, conn.SetDeadline(time.Now().Add(3*time.Minute)))
	c := &client{b.t, conn, bufio.NewReader(conn)}
	c.hear("* OK [CAPABILITY …")
	return c
}

// client logs in, and gives some commands that must succeed.
func (b *bridge) client(commands ...string) *client {
	b.t.Helper()
	c := b.connect()
	c.do("LOGIN alice " + b.password)
	c.do(commands...)
	return c
}

func (c *client) say(line string) {
	c.t.Helper()
	check.Must(io.WriteString(c, line+"\r\n"))(c.t)
}

var announcement = regexp.MustCompile(`\{(\d+)\}\r\n$`)

// response reads one, with its literals.
func (c *client) response() (text string) {
	c.t.Helper()
	for {
		line := check.Must(c.lines.ReadString('\n'))(c.t)
		size := announcement.FindStringSubmatch(line)
		if text += line; size == nil {
			return strings.TrimSuffix(text, "\r\n")
		}
		data := make([]byte, check.Must(strconv.Atoi(size[1]))(c.t))
		check.Must(io.ReadFull(c.lines, data))(c.t)
		text += string(data)
	}
}

// ask returns all the responses to a command, the tagged one last and without its tag.
func (c *client) ask(command string) (heard []string) {
	c.t.Helper()
	for c.say("t " + command); ; {
		text, tagged := strings.CutPrefix(c.response(), "t ")
		if heard = append(heard, text); tagged {
			return heard
		}
	}
}

// do gives commands that must succeed, and returns the responses to the last.
func (c *client) do(commands ...string) (heard []string) {
	c.t.Helper()
	for _, command := range commands {
		if heard = c.ask(command); !strings.HasPrefix(heard[len(heard)-1], "OK") {
			c.t.Fatalf("%.100q: heard %q", command, heard)
		}
	}
	return heard
}

// check gives a command, and compares all of its responses. An OK at the end can be left out.
func (c *client) check(command string, want ...string) {
	c.t.Helper()
	if len(want) == 0 || strings.HasPrefix(want[len(want)-1], "* ") {
		want = append(want, "OK …")
	}
	if heard := strings.Join(c.ask(command), "\n"); !like(heard, strings.Join(want, "\n")) {
		c.t.Errorf("%.100q: heard\n%.2000s\nwant\n%s", command, heard, strings.Join(want, "\n"))
	}
}

func (c *client) hear(want ...string) {
	c.t.Helper()
	for _, pattern := range want {
		if heard := c.response(); !like(heard, pattern) {
			c.t.Fatalf("heard %q, want %q", heard, pattern)
		}
	}
}

func (c *client) hearEnd(farewell string) {
	c.t.Helper()
	c.hear(farewell)
	if rest, _ := io.ReadAll(c.lines); len(rest) > 0 {
		c.t.Errorf("heard %q after the end", rest)
	}
}

// like compares with a pattern in which an ellipsis stands for any part of a line.
func like(text, pattern string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*") + "$").MatchString(text)
}

func literal(text string) string { return fmt.Sprintf("{%d+}\r\n%s", len(text), text) }

func mail(subject string) string { return "Subject: " + subject + "\r\n\r\nAbout " + subject + "\r\n" }

// fill appends a message for each subject.
func (c *client) fill(folder string, subjects ...string) {
	c.t.Helper()
	for _, subject := range subjects {
		c.do("APPEND " + folder + " " + literal(mail(subject)))
	}
}
