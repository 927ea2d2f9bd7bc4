package everywhere

import (
	"net"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// doors is where a process serves each protocol.
type doors struct{ irc, imap, smtp, nntp string }

func newDoors(t *testing.T) doors {
	return doors{rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t)}
}

func (d doors) flags() []string {
	return []string{"--irc", d.irc, "--imap", d.imap, "--smtp", d.smtp, "--nntp", d.nntp}
}

// person is a user as their clients know them. Device is nil if they are hosted.
type person struct {
	t                 *testing.T
	address, password string
	doors
	*rig.Device
}

func (p *person) domain() string { return p.address[strings.Index(p.address, "@")+1:] }

func (p *person) dial(address string) net.Conn {
	conn := check.Must(net.Dial("tcp", address))(p.t)
	p.t.Cleanup(func() { conn.Close() })
	check.OK(p.t, conn.SetDeadline(time.Now().Add(3*rig.Patience)))
	return conn
}

// world has a hosted person and one on a bridge at each of two organisations.
type world struct {
	alice, carol *person // at a.example: hosted, and on a bridge
	bob, dave    *person // likewise at b.example
}

func newWorld(t *testing.T) (w world) {
	t.Parallel()
	a, b := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example")
	a.Umsd("peer", "add", b.Umsd("link"))
	b.Umsd("peer", "add", a.Umsd("link"))
	w.alice, w.carol = staff(t, a, "alice", "carol")
	w.bob, w.dave = staff(t, b, "bob", "dave")
	return w
}

func staff(t *testing.T, s *rig.Server, hostedName, bridgedName string) (hosted, bridged *person) {
	hosted = &person{t: t, address: hostedName + "@" + s.Domain, doors: newDoors(t)}
	s.Serve(hosted.flags()...)
	hosted.password = s.Umsd("user", "add", hostedName, "--hosted")
	d := s.AddUser(bridgedName)
	bridged = &person{t, d.Address, strings.TrimSpace(d.Ums("password", "add", "test")), newDoors(t), d}
	d.Start(append([]string{"bridge"}, bridged.flags()...)...).Ready()
	return hosted, bridged
}

// post is what every client can tell of one: its author, its text, and the text of its parent.
type post struct{ from, text, parent string }

// threaded is a post with the identifiers that one protocol has for it and its parent.
type threaded struct{ id, parent, from, text string }

func resolve(all []threaded) (posts []post) {
	texts := map[string]string{"": ""}
	for _, p := range all {
		parent, known := texts[p.parent]
		if !known {
			parent = "unknown: " + p.parent
		}
		texts[p.id] = strings.TrimSpace(p.text)
		posts = append(posts, post{p.from, texts[p.id], parent})
	}
	return posts
}

// await returns what a client shows, once that is so many things.
func await[T any](t *testing.T, what string, count int, look func() []T) (shown []T) {
	t.Helper()
	rig.Await(t, what, func() bool { shown = look(); return len(shown) >= count })
	return shown
}
