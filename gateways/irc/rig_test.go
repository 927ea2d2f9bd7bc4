package irc_test

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/irc"
	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/gateways/login"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

var quiet = slog.New(slog.DiscardHandler)

// bridge is a user's device with a gateway on it.
type bridge struct {
	*uatest.Device
	password string
	config   irc.Config
	server   *irc.Server
	at       string
}

func newBridge(d *uatest.Device, options ...func(*irc.Config)) *bridge {
	b := &bridge{Device: d, password: check.Must(d.AddPassword("irc"))(d.T)}
	d.KeepRunning()
	b.config = irc.Config{Gate: login.NewGate(d.Agent, quiet), Hostname: "irc.example", Log: quiet}
	for _, option := range options {
		option(&b.config)
	}
	b.start(func(*door.Door) {})
	return b
}

// start puts a new server in the place of any other, at a door that adjust may change.
func (b *bridge) start(adjust func(*door.Door)) {
	if b.server != nil {
		b.OK(b.server.Close())
	}
	d := check.Must(door.DefaultCaps(quiet).Open("127.0.0.1:0", false, nil))(b.T)
	adjust(&d)
	server, served := irc.New(b.config), make(chan error)
	go func() { served <- server.Serve(d) }()
	b.T.Cleanup(func() { b.OK(server.Close()); b.OK(<-served) })
	b.server, b.at = server, d.Addr().String()
}

func (b *bridge) dial() *irctest.Client { return irctest.Dial(b.T, b.at) }

func (b *bridge) connect(capabilities ...string) *irctest.Client {
	b.T.Helper()
	return b.dial().LogIn(string(b.Address().Name()), b.password, capabilities...)
}

// enter is connect that also reads the names of #ops.
func (b *bridge) enter(capabilities ...string) *irctest.Client {
	b.T.Helper()
	c := b.connect(capabilities...)
	c.Want(` 366 \S+ #ops `)
	return c
}

// say posts lines, and returns the ID of the last.
func (b *bridge) say(in string, texts ...string) tism.ID {
	b.T.Helper()
	posts := b.MustSay(in, texts...)
	return posts[len(posts)-1].ID
}

// awaitPost returns a post once the device has it.
func (b *bridge) awaitPost(in, text string) (found ua.Post) {
	b.T.Helper()
	check.Eventually(b.T, "the post "+text, func() bool {
		for _, p := range check.Must(b.History(b.Ctx, in, ua.Span{}))(b.T) {
			if p.Text == text {
				found = p
			}
		}
		return found.Text == text
	})
	return found
}

// pair returns alice and bob, of two organisations, who are both in her room ops.
func pair(t *testing.T, options ...func(*irc.Config)) (alice, bob *bridge) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "ops", target.Rights{}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, ""))(t)
	alice, bob = newBridge(w.Alice, options...), newBridge(w.Bob, options...)
	for _, b := range []*bridge{alice, bob} {
		check.Eventually(t, "the roster", func() bool { return len(check.Must(b.Members("ops"))(t)) == 2 })
	}
	return alice, bob
}

func colleague(of *bridge, name keys.Name) *bridge {
	return newBridge(uatest.Join(of.T, of.Server, of.Server.AddUser(name)))
}

// answers requires a line to be answered by lines that match patterns, in order.
func answers(t *testing.T, c *irctest.Client, line string, patterns ...string) {
	t.Helper()
	var got []string
	for _, l := range c.Ask(line) {
		if got = append(got, l.Raw); len(patterns) > 0 && regexp.MustCompile(patterns[0]).MatchString(l.Raw) {
			patterns = patterns[1:]
		}
	}
	if len(patterns) > 0 {
		t.Fatalf("%q got no %q in:\n%s", line, patterns[0], strings.Join(got, "\n"))
	}
}

var stamp = regexp.MustCompile(`^\[\d{4}-\d\d-\d\d \d\d:\d\dZ\] `)

// replayed returns the texts of PRIVMSGs, less any time that they begin with.
func replayed(lines []irctest.Line) []string {
	texts := irctest.Texts(lines)
	for i, text := range texts {
		texts[i] = stamp.ReplaceAllString(text, "")
	}
	return texts
}
