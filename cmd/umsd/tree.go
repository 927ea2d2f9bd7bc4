package main

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/wire"
)

// parentFlag is --parent, which may be repeated or hold a list.
type parentFlag []domain

func (f *parentFlag) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		var parent domain
		if err := parent.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		*f = append(*f, parent)
	}
	return nil
}

func (f *parentFlag) String() string { return joinDomains(f.domains()) }
func (*parentFlag) Type() string     { return "DOMAIN" }

// domains returns each parent once, the best first.
func (f parentFlag) domains() (all []keys.Domain) {
	for _, parent := range f {
		if !slices.Contains(all, parent.name) {
			all = append(all, parent.name)
		}
	}
	return all
}

// check takes the server's own domain, and what to call the list in an error.
func (f parentFlag) check(own domain, where string) error {
	switch {
	case slices.Contains(f, own):
		return fmt.Errorf("%s names %s, which is this server, and that would close a loop; a root needs no parent", where, own.name)
	case len(f.domains()) > tree.MaxParents:
		return fmt.Errorf("%s may name %d servers at most", where, tree.MaxParents)
	}
	return nil
}

func joinDomains(domains []keys.Domain) string {
	names := make([]string, len(domains))
	for i, name := range domains {
		names[i] = string(name)
	}
	return strings.Join(names, ", ")
}

// treeStatus is the server's place in the tree.
type treeStatus struct {
	Parent   keys.Domain    `json:"parent,omitempty"`
	Children []keys.Domain  `json:"children,omitempty"`
	Passed   []passedParent `json:"not_joined,omitempty"`
	Members  int            `json:"members"`
	Away     int            `json:"members_away"`
}

type passedParent struct {
	Domain keys.Domain `json:"domain"`
	Reason string      `json:"reason"`
}

func newTreeStatus(p wire.Position, census wire.Census) treeStatus {
	status := treeStatus{Parent: p.Parent, Children: p.Children, Members: census.Members, Away: census.Away}
	for _, passed := range p.Passed {
		status.Passed = append(status.Passed, passedParent(passed))
	}
	return status
}

func (s treeStatus) lines() (lines []string) {
	if s.Parent != "" {
		lines = append(lines, cli.Field("Parent", string(s.Parent)))
	}
	for _, passed := range s.Passed {
		lines = append(lines, cli.Field("Not under", fmt.Sprintf("%s: %s", passed.Domain, passed.Reason)))
	}
	if len(s.Children) > 0 {
		lines = append(lines, cli.Field("Children", joinDomains(s.Children)))
	}
	if s.Members > 1 {
		members := fmt.Sprintf("%d servers in the tree", s.Members)
		if s.Away > 0 {
			members += fmt.Sprintf(", %d of them away", s.Away)
		}
		lines = append(lines, cli.Field("Members", members))
	}
	return lines
}
