package directory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
)

const (
	// workers is how many arcs one visit levels at a time.
	workers      = 8
	longestVisit = time.Hour
)

var (
	errOtherView = errors.New("it lists other members")
	errNoAnswer  = errors.New("it did not answer in time")
	errOldView   = errors.New("the members have changed")
)

// attend visits one member for as long as a view lasts: at once to catch up and hand
// over, and then once a round.
func (n *Node) attend(ctx context.Context, v *view, member Member) {
	arriving, patience := true, firstDoubt
	for pause := firstPause; n.tasks.Sleep(ctx, pause) && n.currentView() == v; {
		err := n.visit(ctx, v, member, arriving, patience)
		if n.visited(v, member.Domain, err == nil); err == nil {
			arriving = false
		} else {
			n.config.Log.Debug("the directory was not compared", "member", member.Domain, "error", err)
		}
		// One lost message must not use up the grace, and a slow member must get its time.
		if errors.Is(err, errNoAnswer) {
			patience = min(2*patience, wire.RingSurvey.Patience)
		}
		if pause = min(2*pause, lastPause); !arriving || n.tasks.Elapsed()-v.since > LongGrace {
			pause = n.config.Round
		}
	}
}

// visit takes from a member what it has of the node's arcs, and gives it what is here of
// its own. Only on arriving does it ask about arcs that the member does not own.
func (n *Node) visit(ctx context.Context, v *view, member Member, arriving bool, patience time.Duration) error {
	if err := n.config.Storage.Expire(ctx, n.now()); err != nil {
		return err
	}
	arcs, ours, err := n.agenda(v, member.Domain, arriving)
	if err != nil || len(arcs) == 0 && !arriving {
		return err
	}
	n.mu.Lock()
	seatless := arriving && len(n.unseated(v)) > 0
	n.mu.Unlock()
	e := exchange{n, v, member.Domain, n.peer(member)}
	theirs, err := e.survey(ctx, wire.RingArcs{Arcs: arcs, Arriving: seatless}, patience)
	switch {
	case err != nil:
		return err
	case len(theirs.Digests) != len(arcs):
		return fmt.Errorf("%w: digests of other arcs", errLie)
	case theirs.View == v.hash:
		n.giving(v, member.Domain)
	case arriving && n.tasks.Elapsed()-v.since < Grace:
		return errOtherView // for a moment, most likely
	}

	// Each member's turn begins at another arc, so that several seldom give the same records.
	start := int(keys.Sum("directory visit", []byte(member.Domain))[0])
	err = n.sideBySide(ctx, len(arcs), func(ctx context.Context, i int) error {
		i = (start + i) % len(arcs)
		arc := ring.Arc(arcs[i])
		if err := e.level(ctx, arc, ours[i], theirs.Digests[i]); err != nil || v.ring.Owns(n.self(), arc) || theirs.View != v.hash {
			return err
		}
		return n.handed(ctx, v, arc, member.Domain)
	})
	if err == nil && theirs.View != v.hash {
		return errOtherView
	}
	return err
}

// sideBySide does some jobs, a few at a time, and returns one of their errors. A worker
// stops at its first, unless that is a lack of room, which the next job may not meet.
func (n *Node) sideBySide(ctx context.Context, jobs int, do func(context.Context, int) error) error {
	var next atomic.Int64
	errs := make([]error, min(jobs, workers))
	join := n.tasks.Fork(len(errs), func(ctx context.Context, worker int) {
		for errs[worker] == nil || errors.Is(errs[worker], wire.Full) {
			job := int(next.Add(1)) - 1
			if job >= jobs {
				return
			}
			errs[worker] = cmp.Or(do(ctx, job), errs[worker])
		}
	})
	for range errs {
		if _, ok := join(ctx, longestVisit); !ok {
			next.Store(int64(jobs))
			return errNoAnswer
		}
	}
	return cmp.Or(errs...)
}

// agenda returns the arcs to compare with a member, and what is here of each.
func (n *Node) agenda(v *view, member keys.Domain, arriving bool) (arcs []byte, digests []wire.Digest, _ error) {
	for i := range ring.Arcs {
		arc := ring.Arc(i)
		mine, theirs := v.ring.Owns(n.self(), arc), v.ring.Owns(member, arc)
		if !theirs && (!mine || !arriving) {
			continue
		}
		digest, err := n.digest(arc)
		if err != nil {
			return nil, nil, err
		}
		if mine || digest.Count > 0 {
			arcs, digests = append(arcs, byte(arc)), append(digests, digest)
		}
	}
	return arcs, digests, nil
}

// handed notes that an owner has all that is here of an arc, and lets it go once all do.
func (n *Node) handed(ctx context.Context, v *view, arc ring.Arc, owner keys.Domain) error {
	n.mu.Lock()
	if !slices.Contains(v.handed[arc], owner) {
		v.handed[arc] = append(v.handed[arc], owner)
	}
	all := len(v.handed[arc]) == len(v.ring.Owners(arc))
	if all {
		v.handed[arc] = nil
	}
	n.mu.Unlock()
	if !all {
		return nil
	}

	n.changing.Lock()
	defer n.changing.Unlock()
	if n.currentView() != v {
		return errOldView
	}
	var ids []contentlist.ID
	err := n.config.Storage.List(arc, func(list *contentlist.List) error {
		for id, err := range list.All() {
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		return nil
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	return n.config.Storage.Drop(ctx, ids)
}
