// Package uatest runs real user agents inside a test, at the servers of package
// tatest.
//
// [NewWorld] gives two organisations with a user each, and [Join] any further
// [Device]. A device has all the methods of its agent, and others that end the test
// where those would return an error.
package uatest

import (
	"os"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
)

// World is two servers that are each other's peers, with a user at each.
type World struct {
	A, B       *tatest.Server
	Peering    tatest.Peering
	Alice, Bob *Device
}

// NewWorld starts a world, and makes the test parallel. The options are for B.
func NewWorld(t *testing.T, options ...func(*ta.Config)) *World {
	t.Parallel()
	w := &World{A: tatest.Start(t, "a.example"), B: tatest.Start(t, "b.example", options...)}
	w.Peering = tatest.Connect(w.A, w.B)
	w.Alice, w.Bob = Join(t, w.A, w.A.AddUser("alice")), Join(t, w.B, w.B.AddUser("bob"))
	return w
}

// NewStrangers is NewWorld for a world whose servers know each other only
// through DNS.
func NewStrangers(t *testing.T) *World {
	t.Parallel()
	internet := discovertest.Start(t)
	start := func(domain keys.Domain) *tatest.Server {
		s := tatest.Start(t, domain, func(c *ta.Config) { c.Discover, c.Discovery = true, internet.Config() })
		internet.Publish(domain, s.Agent().Web())
		return s
	}
	w := &World{A: start("a.example"), B: start("b.example")}
	w.Alice, w.Bob = Join(t, w.A, w.A.AddUser("alice")), Join(t, w.B, w.B.AddUser("bob"))
	return w
}

// BackUp copies a server's files, and returns what puts the copy back.
func BackUp(t *testing.T, s *tatest.Server) (restore func()) {
	copied := t.TempDir()
	s.Stop()
	if err := os.CopyFS(copied, os.DirFS(s.Config.Dir)); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	return func() {
		s.Stop()
		s.Config.Dir = copied
		s.Restart()
	}
}
