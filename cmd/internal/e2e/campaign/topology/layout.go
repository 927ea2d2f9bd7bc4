package topology

import (
	"strings"
	"testing"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

// Target is a room or a group. Its first member owns it.
type Target struct {
	Kind, Name string
	// Mirrored has every site be a home, and two of them sign for a post.
	Mirrored bool
	Members  []*User
}

// Kept is a folder that everyone with a mail client has.
const Kept = "Kept"

// Options is what may differ between worlds.
type Options struct {
	// Patience is how long anything may go without progress.
	Patience time.Duration
	// Disks is how many of the sites keep their data on a disk that can fail. That needs Linux and root.
	Disks int
	// Quiet keeps the servers from logging each message.
	Quiet bool
}

// New starts three organisations that are each other's peers, with a user of each
// habit at each.
func New(t *testing.T, o Options) *World {
	w, internet := newWorld(t, o.Patience, buildPrograms(t)), discovertest.Start(t)
	for i, domain := range []string{"a.example", "b.example", "c.example"} {
		w.addSite(t, domain, i < o.Disks, o.Quiet, internet)
	}
	for _, s := range w.Sites {
		for _, other := range w.Sites {
			if other != s {
				s.link(t, other)
			}
		}
	}
	w.populate(t)
	terminal, clients := w.UsersOf(Terminal), w.UsersOf(Bridged, Hosted)
	if ClocksMove {
		proveSkew(t, terminal[0])
	}
	// Each of the first three has a home at which nobody reads it.
	w.foundAll(t, []Target{
		{"room", "ab", true, []*User{terminal[0], terminal[1]}},
		{"group", "bc", true, []*User{terminal[1], terminal[2]}},
		{"room", "ca", true, []*User{terminal[2], terminal[0]}},
		{"room", "chat", true, clients},
		{"room", "office", false, clients},
		{"group", "news", true, clients},
	})
	return w
}

// populate starts each site, with a user of each habit.
func (w *World) populate(t testing.TB) {
	for _, s := range w.Sites {
		if s.Disk != nil {
			s.Disk.Sync() // The settings were edited with no sync.
		}
		check.OK(t, s.Server.Start())
		for _, habit := range []Habit{Terminal, Bridged, Hosted} {
			w.addUser(t, s, habit)
		}
	}
	for _, u := range w.UsersOf(Bridged, Hosted) {
		client := check.Must(u.IMAP())(t)
		check.OK(t, client.Create(Kept, nil).Wait())
		client.Close()
	}
}

func (w *World) foundAll(t testing.TB, targets []Target) {
	w.Targets = targets
	for _, target := range targets {
		w.found(t, target)
	}
}

// found has a target's owner make it, and the others join.
func (w *World) found(t testing.TB, target Target) {
	owner, args := target.Members[0], []string{"new", target.Kind, target.Name}
	for _, s := range w.Sites {
		if target.Mirrored && s != owner.Site {
			args = append(args, "--mirror", s.Domain, "--quorum", "2")
		}
	}
	must(t, owner.Ums, args...)
	invite := must(t, owner.Ums, "invite", target.Name)
	for _, member := range target.Members[1:] {
		if member.Habit != Hosted {
			must(t, member.Ums, "accept", invite)
			continue
		}
		client, heard := check.Must(member.IRC())(t), ""
		check.OK(t, client.Exchange(func(m ircmsg.Message) {
			heard += m.Command + " " + strings.Join(m.Params, " ") + "\n"
		}, "JOIN #"+target.Name+" "+invite))
		if client.Close(); !strings.Contains(heard, "JOIN #"+target.Name) {
			t.Fatalf("%s has not joined %s:\n%s", member, target.Name, heard)
		}
	}
}
