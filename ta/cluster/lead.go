package cluster

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/roster"
	"example.org/ums/ta/cluster/view"
	"example.org/ums/ta/wire"
)

const (
	// tidyPause is the time between trimmings of the log, and between moves of replicas.
	tidyPause = 5 * time.Second
	// barredFor is how long a leader waits for a bar to its leading to pass.
	barredFor = 10 * time.Second
)

// Term is the time for which a node leads. It is a [kv.Copies], and safe for concurrent use.
type Term struct {
	*view.Scribe
	node   *Node
	writer *chain.Writer
	number uint64
	ctx    context.Context
	stop   context.CancelCauseFunc
	// amending is held from reading the roster until the change is in the log.
	amending sync.Mutex
}

// Number rises from term to term.
func (t *Term) Number() uint64 { return t.number }

// Context ends when the agent must stop. Unless the lead was lost, commits are still taken
// until [Config.Lead] returns.
func (t *Term) Context() context.Context { return t.ctx }

// Endpoints returns where clients reach the nodes.
func (t *Term) Endpoints() []string {
	t.node.mu.Lock()
	defer t.node.mu.Unlock()
	return t.node.roster.Endpoints()
}

// lead returns once the term is over.
func (n *Node) lead(ctx context.Context, writer *chain.Writer) error {
	t := &Term{Scribe: view.NewScribe(n.config.Dir, n.config.Secret, writer), node: n, writer: writer, number: writer.Position().Term}
	t.ctx, t.stop = context.WithCancelCause(ctx)
	lost := context.AfterFunc(writer.Context(), func() {
		t.stop(context.Cause(writer.Context()))
		n.update(func() {
			if n.role == wire.Leader && n.state.Position.Term == t.number {
				n.role = wire.Standby
			}
		})
	})
	err := t.run()
	if t.ctx.Err() != nil || writer.Context().Err() != nil {
		if err != nil {
			n.config.Log.Debug("the agent ended with its term", "error", err)
		}
		err = nil
	}
	lost()
	t.stop(err)
	writer.Resign()
	t.report()
	n.update(func() { n.role, n.current = wire.Standby, false })
	if ctx.Err() == nil && err == nil {
		n.config.Log.Warn("this node no longer leads", "cause", context.Cause(t.ctx))
	}
	return err
}

func (t *Term) run() error {
	n := t.node
	// Greetings may have been ahead of the log, or from another term.
	listed, err := roster.Read(n.config.Dir)
	if err != nil {
		return err
	}
	t.report()
	n.await("")
	n.update(func() { n.roster, n.role, n.current = listed, wire.Leader, true })
	n.config.Log.Info("this node leads", "term", t.number)
	if err := t.enrol(); err != nil {
		return err
	}
	stopServing, err := n.config.Mesh.Serve(n.config.Mesh.Subject("dismiss"), t.answerDismissal)
	if err != nil {
		return err
	}
	defer stopServing()
	ctx, stop := context.WithCancel(t.ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer stop()
	beside.Go(func() { t.attend(ctx) })
	beside.Go(func() { t.repeat(ctx, "trim the log", t.trim) })
	beside.Go(func() { t.repeat(ctx, "move JetStream's replicas", t.move) })
	return n.config.Lead(t)
}

// report passes the leader's progress to its node.
func (t *Term) report() {
	at, stamp := t.writer.Position(), t.Stamp()
	t.node.update(func() { t.node.state.Position, t.node.state.Stamp = at, max(stamp, t.node.state.Stamp) })
}

// attend keeps the roster, and gives up the lead if the node should not have it.
func (t *Term) attend(ctx context.Context) {
	self := roster.Member{Name: t.node.config.Name, Format: t.node.config.Format}
	for free := time.Now(); pause(ctx, roster.Pulse); {
		t.report()
		if err := t.enrol(); err != nil && ctx.Err() == nil {
			t.node.config.Log.Error("cannot change the list of nodes", "error", err)
		}
		company := t.node.company()
		listed, _ := company.Roster.Find(self.Name)
		if bar := company.Bar(self, t.writer.Position().Rule); bar == "" {
			free = time.Now()
		} else if listed.Leaving || time.Since(free) > barredFor {
			t.stop(errors.New(bar))
		}
	}
}

// enrol lists those who are present.
func (t *Term) enrol() error {
	return t.amend(func(c roster.Company) (roster.Roster, error) {
		for _, g := range c.Present() {
			was, _ := c.Roster.Find(g.Member.Name)
			if g.Member.Leaving = was.Leaving; g.Member.Format >= t.node.config.Format || was.Name != "" {
				c.Roster = c.Roster.With(g.Member)
			}
		}
		return c.Roster, nil
	})
}

// amend changes the roster on every node.
func (t *Term) amend(change func(roster.Company) (roster.Roster, error)) error {
	t.amending.Lock()
	defer t.amending.Unlock()
	if t.ctx.Err() != nil {
		return errNoLeader
	}
	company := t.node.company()
	next, err := change(company)
	if err == nil && !reflect.DeepEqual(next, company.Roster) {
		err = next.Write(t.node.config.Dir)
	}
	if err == nil {
		err = t.Keep(roster.File)
	}
	if err == nil {
		t.node.update(func() { t.node.roster = next })
	}
	return err
}

// repeat does a chore until ctx ends. One failure is likely an election, and is not logged.
func (t *Term) repeat(ctx context.Context, what string, chore func(context.Context) error) {
	for failures := 0; pause(ctx, tidyPause); {
		err := t.Hold(ctx)
		if err == nil {
			err = chore(ctx)
		}
		if failures++; err == nil {
			failures = 0
		} else if failures%60 == 4 {
			t.node.config.Log.Warn("cannot "+what, "error", err)
		}
	}
}

// trim is safe even from a leader that was deposed: what the nodes had noted, they keep.
func (t *Term) trim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tidyPause)
	defer cancel()
	extent, err := t.node.log.Extent(ctx)
	if err != nil {
		return err
	}
	if spent := t.node.company().Spent(extent.Bytes); spent > extent.First {
		return t.node.log.Trim(ctx, spent)
	}
	return nil
}

// move sees off a node that is leaving, or else evens out the replicas.
func (t *Term) move(ctx context.Context) error {
	members := t.node.company().Roster.Members
	at := slices.IndexFunc(members, func(m roster.Member) bool { return m.Leaving })
	if at < 0 {
		return t.node.config.Mesh.Balance(ctx)
	}
	if err := t.node.config.Mesh.Dismiss(ctx, members[at].Name); err != nil {
		return err
	}
	t.node.config.Log.Info("a node has left", "node", members[at].Name)
	return t.amend(func(c roster.Company) (roster.Roster, error) { return c.Roster.Without(members[at]), nil })
}
