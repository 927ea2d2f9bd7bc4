package status

import (
	"fmt"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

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
		lines = append(lines, cli.Field("Children", strings.Join(steward.Texts(s.Children), ", ")))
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
