package topology

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"

	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/internal/check"
)

// Habit is how someone uses ums.
type Habit string

// The habits, each of which is also the name of a user at every site.
const (
	// Terminal runs ums for everything.
	Terminal Habit = "terminal"
	// Bridged has clients that talk to a bridge.
	Bridged Habit = "bridged"
	// Hosted has clients that talk to the server.
	Hosted Habit = "hosted"
)

// User is an account, and its device if it has one.
type User struct {
	Habit   Habit
	Site    *Site
	Address string
	// Ums and Clock are the device's.
	Ums   *Shell
	Clock *Clock
	// Doors and Password are for clients.
	Doors    Doors
	Password string
	Bridge   *Daemon

	world *World
}

func (u *User) String() string { return u.Address }

// UsersOf returns those who have one of some habits.
func (w *World) UsersOf(habits ...Habit) []*User {
	return slices.DeleteFunc(slices.Clone(w.Users), func(u *User) bool { return !slices.Contains(habits, u.Habit) })
}

func (w *World) addUser(t testing.TB, s *Site, habit Habit) {
	u := &User{Habit: habit, Site: s, Address: string(habit) + "@" + s.Domain, world: w}
	w.Users = append(w.Users, u)
	if habit == Hosted {
		u.Doors, u.Password = s.doors, must(t, s.Umsd, "user", "add", string(habit), "--hosted")
		return
	}
	u.Clock = newClock(t, u.Address)
	u.Ums = w.newShell(t, u.Address, u.Clock, "ums", "--profile", t.TempDir())
	must(t, u.Ums, "join", must(t, s.Umsd, "user", "add", string(habit)))
	if habit == Bridged {
		u.Doors, u.Password = newDoors(t), must(t, u.Ums, "password", "add", "campaign")
		u.Bridge = w.newDaemon(t, u.Address, Bridges, u.Ums, u.Doors.flags(), "bridge")
		check.OK(t, u.Bridge.Start())
	}
}

// Dial returns a connection that is closed if the campaign ends. A port of a cluster
// stands for that of any node, as a name in DNS would.
func (w *World) Dial(address string) (conn net.Conn, err error) {
	choices := []string{address}
	if w.cluster != nil {
		choices = w.cluster.resolve(address)
	}
	for _, choice := range choices {
		if conn, err = new(net.Dialer).DialContext(w.ctx, "tcp", choice); err == nil {
			return watched{conn, context.AfterFunc(w.ctx, func() { conn.Close() })}, nil
		}
	}
	return nil, err
}

type watched struct {
	net.Conn
	release func() bool
}

func (c watched) Close() error {
	c.release()
	return c.Conn.Close()
}

// IMAP logs the user's mail client in.
func (u *User) IMAP() (*imapclient.Client, error) {
	conn, err := u.world.Dial(u.Doors.IMAP)
	if err != nil {
		return nil, err
	}
	client := imapclient.New(conn, nil)
	if err := client.Login(u.Address, u.Password).Wait(); err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return client, nil
}
