package doctor

import (
	"context"
	"slices"

	"example.org/ums/ta/wire"
)

func (e *examination) nodes(context.Context) (findings []Finding) {
	for _, n := range e.Nodes {
		c := check{Cluster, "node " + n.Name}
		f := c.found(OK, "%s", n.Role)
		switch {
		case n.Role == wire.Away:
			f = c.found(Failure, "away, so the loss of one more may stop all mail").
				mend("start it, or mend the network to it; if it is lost, join an empty node under its address")
		case n.Trouble != "":
			f = c.found(Failure, "%s", n.Trouble).mend("see to that machine")
		case n.Role != wire.Leader && n.Role != wire.Follower:
			f = c.found(Warning, "%s", n.Role).mend("wait until it is ready; its log says what it waits for")
		}
		findings = append(findings, f)
	}
	return findings
}

// leadsNowhere reports whether an endpoint is that of a node which is away, and of no other.
func (e *examination) leadsNowhere(endpoint string) bool {
	has := func(away bool) bool {
		return slices.ContainsFunc(e.Nodes, func(n wire.NodeStatus) bool {
			return (n.Role == wire.Away) == away && slices.Contains(n.Endpoints, endpoint)
		})
	}
	return has(true) && !has(false)
}
