package tatest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/wire"
)

// Tree is some servers that are joined in one.
type Tree []*Server

// Grow starts a server for each domain, and returns once each can reach all. Those at
// 2i+1 and 2i+2 are the children of the one at i, and no others have links. So with
// three, the first is in the middle.
func Grow(t testing.TB, domains []keys.Domain, options ...func(*ta.Config)) Tree {
	t.Helper()
	tree := Tree{Start(t, domains[0], options...)}
	for i, domain := range domains[1:] {
		child, _ := tree[i/2].StartChild(domain, options...)
		tree = append(tree, child)
	}
	tree.Await()
	return tree
}

// Members returns the other members of the server's tree.
func (s *Server) Members() []wire.Membership {
	s.t.Helper()
	return Operate(s, wire.Members, "")
}

// Reaches reports whether the tree leads from the server to another, as that is now.
func (s *Server) Reaches(other *Server) bool {
	s.t.Helper()
	key := other.Agent().Link().Key
	return slices.ContainsFunc(s.Members(), func(m wire.Membership) bool { return m.Link.Key == key && m.Via != "" })
}

// Await returns once the tree leads from each of the servers to every other. All must
// be running.
func (tree Tree) Await() {
	for _, from := range tree {
		from.t.Helper()
		for _, to := range tree {
			check.Eventually(from.t, fmt.Sprintf("the tree leads from %s to %s", from.Config.Domain, to.Config.Domain), func() bool {
				return from == to || from.Reaches(to)
			})
		}
	}
}

// Advance moves on the clock of every server, running or not.
func (tree Tree) Advance(d time.Duration) {
	for _, s := range tree {
		s.Advance(d)
	}
}

// Outlast moves the clocks past the default lease of a server that has stopped or is
// cut off, and returns once it is a member at none of the others.
func (tree Tree) Outlast(gone *Server) {
	gone.t.Helper()
	await := func(what string, still func(wire.Membership) bool) {
		for _, s := range tree {
			check.Eventually(s.t, fmt.Sprintf("%s %s at %s", gone.Config.Domain, what, s.Config.Domain), func() bool {
				return s == gone || s.Agent() == nil || !slices.ContainsFunc(s.Members(), func(m wire.Membership) bool {
					return m.Link.Domain == gone.Config.Domain && still(m)
				})
			})
		}
	}
	await("is away", func(m wire.Membership) bool { return m.Via != "" })
	tree.Advance(members.DefaultLease)
	await("has left", func(wire.Membership) bool { return true })
}

// Replace makes a server anew, with another key and an empty store. It and all that
// had its link are given each other's. Follow it with [Tree.Await].
func (tree Tree) Replace(s *Server) {
	s.t.Helper()
	s.Stop()
	s.check()
	s.Config.Dir = s.t.TempDir()
	check.OK(s.t, ta.Init(s.Config.Dir, s.Config.Domain, s.Phrase))
	s.Restart()
	for _, other := range tree {
		if other != s && other.Agent() != nil && slices.ContainsFunc(Operate(other, wire.Peers, ""), func(p wire.Peer) bool {
			return p.Linked && p.Domain == s.Config.Domain
		}) {
			Connect(s, other)
		}
	}
}
