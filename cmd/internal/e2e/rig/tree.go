package rig

import (
	"encoding/json"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

// NewChain starts a server for each domain, as the child of the one before it,
// and returns once all have joined. To restart one, give it its --parent again.
func NewChain(t testing.TB, domains ...string) []*Server {
	t.Helper()
	chain := []*Server{NewServer(t, domains[0])}
	chain[0].Serve()
	for i, domain := range domains[1:] {
		child := NewServer(t, domain)
		child.Befriend(chain[i])
		child.Serve("--parent", chain[i].Domain)
		child.AwaitParent(chain[i])
		chain = append(chain, child)
	}
	return chain
}

// Befriend gives two servers each other's links.
func (s *Server) Befriend(other *Server) {
	s.T.Helper()
	s.Umsd("peer", "add", other.Umsd("link"))
	other.Umsd("peer", "add", s.Umsd("link"))
}

// AwaitParent returns once both servers have the link between them up.
func (s *Server) AwaitParent(parent *Server) {
	s.T.Helper()
	Await(s.T, s.Domain+" is the child of "+parent.Domain, func() bool {
		return s.position().Parent == parent.Domain && slices.Contains(parent.position().Children, s.Domain)
	})
}

type position struct {
	Parent   string
	Children []string
}

func (s *Server) position() (p position) {
	s.T.Helper()
	check.OK(s.T, json.Unmarshal([]byte(s.Umsd("status", "--json")), &p))
	return p
}
