package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/roster"
	"example.org/ums/ta/wire"
)

// greet tells the others of this node until ctx ends, and then that it has gone. Safety
// never rests on greetings, which may be lost or late.
func (n *Node) greet(ctx context.Context) {
	for ctx.Err() == nil {
		n.tell()
		select {
		case <-ctx.Done():
		case <-n.stirred:
		case <-time.After(roster.Pulse):
		}
	}
	n.update(func() { n.role = wire.Away })
	n.tell()
}

func (n *Node) tell() {
	var g roster.Greeting
	n.update(func() { g = n.greeting() })
	_ = n.config.Mesh.Tell(n.config.Mesh.Subject("greeting"), codec.Encode(g)) // The next may get through.
}

// greeting needs mu.
func (n *Node) greeting() roster.Greeting {
	g := roster.Greeting{
		Member: roster.Member{Name: n.config.Name, ID: n.state.ID, Endpoints: n.config.Endpoints, Format: n.config.Format},
		Role:   n.role, Position: n.state.Position, Noted: n.noted.Position.Seq, Version: n.config.Version, Trouble: n.trouble,
	}
	if n.role == wire.Leader {
		g.Roster = new(n.roster)
	}
	return g
}

func (n *Node) hear(body []byte) {
	var g roster.Greeting
	if codec.DecodeLoose(body, &g) != nil || g.Member.Name == n.config.Name {
		return
	}
	var gone bool
	n.update(func() {
		n.heard[g.Member.Name] = roster.Heard{Greeting: g, At: time.Now()}
		if g.Roster != nil && n.role != wire.Leader && g.Position.Term >= max(n.term, n.state.Position.Term) {
			n.roster = *g.Roster
		}
		gone = slices.Contains(n.roster.Left, n.state.ID)
	})
	if gone {
		n.fail(n.hasLeft())
	} else if err := n.checkFormat(g.Position.Format); err != nil {
		n.fail(err)
	}
}

// update makes a change under mu, and then sees to what follows from it.
func (n *Node) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	role := n.role
	if change(); n.role != role {
		select {
		case n.stirred <- struct{}{}:
		default:
		}
	}
	leader, _ := n.seen().Leader(n.state.Position.Term)
	if term := leader.Position.Term; term != n.term {
		close(n.changed)
		n.term, n.changed = term, make(chan struct{})
	}
	select {
	case <-n.ready:
	default:
		if n.serves() {
			close(n.ready)
		}
	}
}

// seen needs mu, for as long as its result is used.
func (n *Node) seen() roster.Company {
	now := time.Now()
	n.heard[n.config.Name] = roster.Heard{Greeting: n.greeting(), At: now}
	return roster.Company{Roster: n.roster, Heard: n.heard, Since: n.since, Now: now}
}

func (n *Node) company() roster.Company {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := n.seen()
	c.Heard = maps.Clone(c.Heard)
	return c
}
