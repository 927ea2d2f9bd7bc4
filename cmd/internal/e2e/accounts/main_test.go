package accounts

import (
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// world has a.example open all its doors. Alice is there, and bob at b.example.
type world struct {
	rig.World
	t     *testing.T
	doors map[string]string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, doors: map[string]string{}}
	w.A, w.B = rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example")
	w.A.Umsd("peer", "add", w.B.Umsd("link"))
	w.B.Umsd("peer", "add", w.A.Umsd("link"))
	for _, door := range []string{"imap", "smtp", "irc", "nntp", "web"} {
		w.doors[door] = rig.FreeAddress(t)
	}
	w.serve()
	w.B.Serve()
	w.Alice, w.Bob = w.A.AddUser("alice"), w.B.AddUser("bob")
	return w
}

func (w *world) serve() {
	var flags []string
	for door, address := range w.doors {
		flags = append(flags, "--"+door, address)
	}
	w.A.Serve(flags...)
}

// client speaks a protocol of lines.
type client struct {
	*textproto.Conn
	t *testing.T
}

func dial(t *testing.T, address string) client {
	c := client{check.Must(textproto.Dial("tcp", address))(t), t}
	t.Cleanup(func() { c.Close() })
	check.Must(c.ReadLine())(t)
	return c
}

// ask sends a line, and returns the first in the answer that starts with a text.
func (c client) ask(line, start string) string {
	c.t.Helper()
	check.OK(c.t, c.PrintfLine("%s", line))
	for {
		answer := check.Must(c.ReadLine())(c.t)
		if strings.HasPrefix(answer, start) {
			return answer
		}
	}
}

// ends returns once the server has hung up.
func (c client) ends() {
	for _, err := c.ReadLine(); err == nil; {
		_, err = c.ReadLine()
	}
}

func subjects(messages []rig.Message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Subject)
	}
	slices.Sort(all)
	return all
}

func awaitSubjects(d *rig.Device, folder string, want ...string) {
	d.T.Helper()
	var got []string
	if !rig.Poll(50*time.Millisecond, func() bool { got = subjects(d.Ls(folder)); return slices.Equal(got, want) }) {
		d.T.Fatalf("%s has %q in %s, want %q", d.Address, got, folder, want)
	}
}

func invite(owner *rig.Device, name string, member *rig.Device) {
	owner.T.Helper()
	member.Ums("accept", strings.TrimSpace(owner.Ums("invite", name)))
	rig.Await(owner.T, member.Address+" is a member", func() bool { return strings.Contains(owner.Ums("info", name), member.Address) })
}
