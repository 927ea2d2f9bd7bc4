package roster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/wire"
)

const (
	// Pulse is the longest pause between a node's greetings.
	Pulse = 500 * time.Millisecond
	// The log is kept for a node that is away for so long, or until it has so many bytes.
	// After that the node must be filled again.
	keptFor   = 10 * time.Minute
	keptBytes = 1 << 30
)

// Greeting is what a node tells all others of itself.
type Greeting struct {
	Member   Member         `cbor:"1,keyasint"`
	Role     wire.NodeRole  `cbor:"2,keyasint"`
	Position chain.Position `cbor:"3,keyasint"`
	// Noted is where it would go on from after a crash.
	Noted   uint64 `cbor:"4,keyasint,omitempty"`
	Version string `cbor:"5,keyasint,omitempty"`
	// Trouble is why it makes no progress, if the fault is its own.
	Trouble string `cbor:"6,keyasint,omitempty"`
	// Roster comes from the leader.
	Roster *Roster `cbor:"7,keyasint,omitempty"`
}

// Heard is a greeting, and when it came.
type Heard struct {
	Greeting
	At time.Time
}

// Company is a cluster as one node sees it at one moment.
type Company struct {
	Roster Roster
	// Heard has the latest of each node, this one included, by name.
	Heard map[string]Heard
	// Since is when this node began to listen.
	Since, Now time.Time
}

// Present returns the greetings, by name, of the nodes that are running and have not left.
func (c Company) Present() (present []Greeting) {
	for _, name := range slices.Sorted(maps.Keys(c.Heard)) {
		if h := c.Heard[name]; c.Now.Sub(h.At) < chain.Lease && !slices.Contains(c.Roster.Left, h.Member.ID) {
			present = append(present, h.Greeting)
		}
	}
	return present
}

// Working returns those who are present in one of some roles, with no trouble.
func (c Company) Working(roles ...wire.NodeRole) []Greeting {
	return slices.DeleteFunc(c.Present(), func(g Greeting) bool { return g.Trouble != "" || !slices.Contains(roles, g.Role) })
}

// Leader returns the one with the latest term, if that is no earlier than a given one.
func (c Company) Leader(term uint64) (leader Greeting, found bool) {
	for _, g := range c.Present() {
		if g.Role == wire.Leader && g.Position.Term >= term {
			leader, found, term = g, true, g.Position.Term
		}
	}
	return leader, found
}

// Bar returns why a node must not lead now, given the rule at the end of the log, or else
// the empty string.
func (c Company) Bar(self Member, rule chain.Rule) string {
	holders := len(c.Working(wire.Leader, wire.Follower))
	able := 0
	for _, m := range c.Roster.Members {
		if h, ok := c.Heard[m.Name]; ok {
			m = h.Member
		}
		if m.Format >= self.Format {
			able++
		}
	}
	switch listed, _ := c.Roster.Find(self.Name); {
	case listed.Leaving:
		return "this node is leaving"
	case rule.Term == 0 && holders < Least:
		return fmt.Sprintf("a new cluster serves once %d nodes hold its data, and %d do", Least, holders)
	case rule.Term != 0 && self.Format > rule.Format && 2*able <= len(c.Roster.Members):
		return "this node would convert the store, and most of the others are not upgraded yet"
	case holders < 2 && len(c.Working(wire.Filling)) > 0:
		return "this node is the only one from which another can fill itself"
	}
	return ""
}

// Ahead returns a node that has applied more of the log than some record, if any has. Were
// JetStream to lose the log's end, leading from there would drop what was confirmed.
func (c Company) Ahead(seq uint64) (name string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(c.Heard)) {
		if c.Heard[name].Position.Seq > seq {
			return name, true
		}
	}
	return "", false
}

// Spent returns the record before which the log may go, given its size. It is zero while
// a node is being filled, or fewer than two have the data.
func (c Company) Spent(bytes uint64) uint64 {
	holders := c.Working(wire.Leader, wire.Follower)
	if len(holders) < 2 || len(c.Working(wire.Filling)) > 0 {
		return 0
	}
	spent := holders[0].Noted
	for _, g := range holders {
		spent = min(spent, g.Noted)
	}
	for _, m := range c.Roster.Members {
		h, ok := c.Heard[m.Name]
		if !ok {
			h.At = c.Since
		}
		if c.Now.Sub(h.At) < keptFor && bytes < keptBytes {
			spent = min(spent, h.Noted)
		}
	}
	return spent
}

// MayLeave returns an error unless enough working nodes would remain without one.
func (c Company) MayLeave(name string) error {
	if _, ok := c.Roster.Find(name); !ok {
		return wire.NotFound.Errorf("the cluster has no node %.80q; `umsd cluster status` lists them", name)
	}
	remain := 0
	for _, g := range c.Working(wire.Leader, wire.Follower) {
		if m, ok := c.Roster.Find(g.Member.Name); ok && !m.Leaving && m.Name != name {
			remain++
		}
	}
	if remain < Least {
		return wire.Denied.Errorf("without %s the cluster would have %d working nodes, and it needs %d; add another with `umsd cluster join` first", name, remain, Least)
	}
	return nil
}

// Status lists the members, and then any others who are present.
func (c Company) Status(self string) (all []wire.NodeStatus) {
	listed, present := c.Roster, map[string]bool{}
	for _, g := range c.Present() {
		if present[g.Member.Name] = true; listed.index(g.Member.Name) < 0 {
			listed = listed.With(g.Member)
		}
	}
	for _, m := range listed.Members {
		s := wire.NodeStatus{Name: m.Name, Role: wire.Away, Endpoints: m.Endpoints, Format: m.Format, Leaving: m.Leaving, Self: m.Name == self}
		if h, ok := c.Heard[m.Name]; ok {
			s.Position, s.Hash, s.Version, s.Format = h.Position.Seq, h.Position.Hash, h.Version, h.Member.Format
			if present[m.Name] {
				s.Role, s.Trouble = h.Role, h.Trouble
			}
		}
		all = append(all, s)
	}
	return all
}
