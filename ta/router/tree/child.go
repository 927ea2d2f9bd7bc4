package tree

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// The pause between rounds of the parents.
const (
	firstPause = 50 * time.Millisecond
	lastPause  = 2 * time.Second
)

// suit is an attempt to join a parent.
type suit struct {
	parent keys.Domain
	branch wire.Branch
	// pressed is set before the graft is asked for. From then on climbs follow the
	// suit, so of several that would together close a loop, the last sees it whole.
	pressed bool
	done    chan struct{}
}

func (s *suit) isPressedAt(domain keys.Domain) bool {
	return s != nil && s.pressed && s.parent == domain
}

// seekParents returns when the tree's context ends.
func (t *Tree) seekParents() {
	for pause := firstPause; t.ctx.Err() == nil; pause = min(2*pause, lastPause) {
		var again <-chan time.Time
		if !t.tryParents() {
			// Two that have refused each other must not meet again.
			again = time.After(pause/2 + mathrand.N(pause))
		}
		select {
		case <-t.ctx.Done():
		case <-again:
		case <-t.nudge:
			pause = firstPause
		}
	}
}

// tryParents tries those that are better than the present one, and reports
// whether there is no better one left to hope for.
func (t *Tree) tryParents() (content bool) {
	for rank, domain := range t.config.Parents {
		t.mu.Lock()
		present := t.parent.alive() && t.parent.neighbour == domain
		t.mu.Unlock()
		if present || t.note(domain, t.join(domain)) {
			return rank == 0
		}
	}
	return len(t.config.Parents) == 0
}

// note keeps the outcome of a suit, logs a new reason, and reports success.
func (t *Tree) note(parent keys.Domain, err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		delete(t.passed, parent)
	} else if t.passed[parent] != err.Error() && t.ctx.Err() == nil {
		t.passed[parent] = err.Error()
		t.config.Log.Warn("cannot join a parent; trying again", "parent", parent, "error", err)
	}
	return err == nil
}

// join leaves the present parent only for one that has said that it would do.
func (t *Tree) join(parent keys.Domain) error {
	if err := t.consent(parent); err != nil {
		return err
	}
	s := &suit{parent: parent, done: make(chan struct{})}
	rand.Read(s.branch[:])
	t.mu.Lock()
	t.suit = s
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.suit = nil
		close(s.done)
	}()
	if _, err := ask(t.ctx, t.config.Peers, parent, wire.Climb, wire.ClimbRequest{Branch: s.branch}); err != nil {
		return err
	}
	t.mu.Lock()
	former := t.parent
	t.parent, s.pressed = nil, true
	t.mu.Unlock()
	if former != nil {
		former.end(errMoved)
		<-former.gone
	}
	depth, err := ask(t.ctx, t.config.Peers, parent, wire.Graft, s.branch)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.parent, err = t.open(parent, s.branch, towardsParent); err == nil {
		t.settle(depth)
	}
	return err
}

// settle takes note of the parent's depth, which changes as its ancestors move.
// The caller holds t.mu.
func (t *Tree) settle(parentDepth int) {
	if parentDepth < 1 || parentDepth >= wire.MaxDepth {
		t.parent.end(errTooDeep)
	}
	t.depth = parentDepth + 1
}

// level returns the agent's depth. The caller holds t.mu.
func (t *Tree) level() int {
	if !t.parent.alive() {
		return 1
	}
	return t.depth
}
