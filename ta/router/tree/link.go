package tree

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Why a link ends, for the log.
var (
	errShunned  = errors.New("this server has cut it off")
	errMoved    = errors.New("a better parent is back")
	errReplaced = errors.New("it has joined afresh")
	errBehind   = errors.New("it is too far behind with its frames")
	errOversize = errors.New("a frame for it was too large")
)

// direction says which end of a branch the neighbour is.
type direction string

const (
	towardsParent direction = "parent"
	towardsChild  direction = "child"
)

// link is this agent's end of a branch. Once ended it never comes back.
type link struct {
	neighbour keys.Domain
	branch    wire.Branch
	direction direction
	manners   *manners

	ctx     context.Context // ends with the link, and has the reason
	end     context.CancelCauseFunc
	greeted atomic.Bool   // Up has returned
	gone    chan struct{} // closed once Down has

	toSend, toHandle signal

	mu      sync.Mutex // guards what follows
	out, in queue
	// room is not nil while out is crowded, and is closed when it no longer is.
	room chan struct{}
}

func (l *link) alive() bool { return l != nil && l.ctx.Err() == nil }

// open starts a link, in place of any other to that neighbour. The caller holds t.mu.
func (t *Tree) open(neighbour keys.Domain, branch wire.Branch, direction direction) (*link, error) {
	if t.ctx.Err() != nil {
		return nil, wire.Unavailable.Errorf("%s is stopping", t.config.Domain)
	}
	if t.manners[neighbour] == nil {
		t.manners[neighbour] = newManners()
	}
	if !t.manners[neighbour].joins.Allow() {
		return nil, wire.Full.Errorf("the link between %s and %s starts afresh too often; their logs say why", t.config.Domain, neighbour)
	}
	l := &link{
		neighbour: neighbour, branch: branch, direction: direction, manners: t.manners[neighbour],
		gone: make(chan struct{}), toSend: newSignal(), toHandle: newSignal(),
	}
	l.ctx, l.end = context.WithCancelCause(t.ctx)
	former := t.links[neighbour]
	if former != nil {
		former.end(errReplaced)
	}
	t.links[neighbour] = l
	t.work.Go(func() { l.end(t.transmit(l)) })
	t.work.Go(func() {
		if <-t.running; former != nil {
			<-former.gone
		}
		t.attend(l)
	})
	return l, nil
}

// attend tells the handler all about a link.
func (t *Tree) attend(l *link) {
	defer close(l.gone)
	t.mu.Lock()
	t.told[l.neighbour] = l
	t.mu.Unlock()
	t.config.Log.Info("joined in the tree", string(l.direction), l.neighbour)
	t.handler.Up(l.neighbour)
	l.greeted.Store(true)
	if t.config.Escort != nil {
		t.work.Go(func() { t.config.Escort(l.ctx, l.neighbour) })
	}
	for l.alive() {
		frames := l.arrived()
		if len(frames) == 0 {
			select {
			case <-l.toHandle:
			case <-l.ctx.Done():
			}
			continue
		}
		t.pace(l.ctx, l)
		for _, frame := range frames {
			t.handler.Frame(l.neighbour, frame)
		}
	}
	t.handler.Down(l.neighbour)
	if t.ctx.Err() == nil {
		t.config.Log.Info("parted in the tree", string(l.direction), l.neighbour, "reason", context.Cause(l.ctx))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.told, l.neighbour)
	if t.links[l.neighbour] == l {
		delete(t.links, l.neighbour)
	}
	if l == t.parent {
		t.nudge.raise()
	}
}
