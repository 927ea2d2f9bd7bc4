package tatest

import (
	"fmt"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
)

// Under is the option that names a server's parent, and its fallbacks.
func Under(parents ...keys.Domain) func(*ta.Config) {
	return func(c *ta.Config) { c.Parents = parents }
}

// Chain starts a server for each domain, as the child of the one before it, and
// returns once all have joined.
func Chain(t testing.TB, domains ...keys.Domain) []*Server {
	t.Helper()
	chain := []*Server{Start(t, domains[0])}
	for i, domain := range domains[1:] {
		child, _ := chain[i].StartChild(domain)
		chain = append(chain, child)
	}
	return chain
}

// StartChild starts a server below this one, and returns once it has joined.
func (s *Server) StartChild(domain keys.Domain, options ...func(*ta.Config)) (*Server, Peering) {
	s.t.Helper()
	child := Start(s.t, domain, append([]func(*ta.Config){Under(s.Config.Domain)}, options...)...)
	peering := Connect(s, child)
	child.AwaitParent(s)
	return child, peering
}

// Position returns the server's place in the tree.
func (s *Server) Position() wire.Position {
	s.t.Helper()
	return Operate(s, wire.Report, wire.Nothing{}).Tree
}

// AwaitParent returns once both servers have the link between them up.
func (s *Server) AwaitParent(parent *Server) {
	s.t.Helper()
	check.Eventually(s.t, fmt.Sprintf("%s is the child of %s", s.Config.Domain, parent.Config.Domain), func() bool {
		return s.Position().Parent == parent.Config.Domain && slices.Contains(parent.Position().Children, s.Config.Domain)
	})
}
