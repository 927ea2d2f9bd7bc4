package directory

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// maxPasses bounds the comparisons of one arc in one visit. It takes another only if
// records were replaced meanwhile, or the difference was too large for one.
const maxPasses = 4

var (
	errOtherView = errors.New("it lists other members")
	errOldView   = errors.New("the members have changed")
)

// attend visits one member for as long as a view lasts: at once to catch up and hand
// over, and then once a round.
func (n *Node) attend(ctx context.Context, v *view, member Member) {
	arriving := true
	for pause := firstPause; n.tasks.Sleep(ctx, pause) && n.currentView() == v; {
		err := n.visit(ctx, v, member, arriving)
		if err == nil {
			arriving = false
			n.note(v, member.Domain, heard)
		} else {
			n.note(v, member.Domain, silent)
			n.config.Log.Debug("the directory was not compared", "member", member.Domain, "error", err)
		}
		if pause = min(2*pause, lastPause); !arriving || n.tasks.Elapsed()-v.since > LongGrace {
			pause = n.config.Round
		}
	}
}

// visit takes from a member what it has of the node's arcs, and gives it what is here of
// its own. Only on arriving does it ask about arcs that the member does not own.
func (n *Node) visit(ctx context.Context, v *view, member Member, arriving bool) error {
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
	theirs, err := e.peer.Survey(ctx, wire.RingArcs{Arcs: arcs, Arriving: seatless})
	switch {
	case err != nil:
		return err
	case len(theirs.Digests) != len(arcs):
		return fmt.Errorf("%w: digests of other arcs", errLie)
	case theirs.View == v.hash:
		n.note(v, member.Domain, giving)
	case arriving && n.tasks.Elapsed()-v.since < Grace:
		return errOtherView // for a moment, most likely
	}

	// Each visit begins at another arc, so that several seldom fetch the same records.
	start, failure := int(keys.Sum("directory visit", []byte(member.Domain))[0]), error(nil)
	for i := range arcs {
		i = (start + i) % len(arcs)
		arc := ring.Arc(arcs[i])
		if err := e.level(ctx, arc, ours[i], theirs.Digests[i]); errors.Is(err, wire.Full) {
			failure = err // the next arc may make room
		} else if err != nil {
			return err
		} else if !v.ring.Owns(n.self(), arc) && theirs.View == v.hash {
			if err := n.handed(ctx, v, arc, member.Domain); err != nil {
				return err
			}
		}
	}
	if failure == nil && theirs.View != v.hash {
		return errOtherView
	}
	return failure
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

// exchange is the passing of records between the node and one member.
type exchange struct {
	*Node
	view   *view
	member keys.Domain
	peer   Peer
}

// level takes what the member has of an arc if the node owns it, and otherwise gives.
func (e exchange) level(ctx context.Context, arc ring.Arc, ours, theirs wire.Digest) error {
	owned := e.view.ring.Owns(e.self(), arc)
	if ours == theirs || owned && theirs.Count == 0 {
		return nil
	}
	// A put that was on its way, or another visit, may have closed the gap since.
	if ours, err := e.digest(arc); err != nil || ours == theirs {
		return err
	}
	for range maxPasses {
		difference, err := contentlist.Reconcile(ctx,
			func(f func(*contentlist.List) error) error { return e.config.Storage.List(arc, f) },
			func(ctx context.Context, message []byte) ([]byte, error) {
				if e.currentView() != e.view {
					return nil, errOldView
				}
				return e.peer.Compare(ctx, wire.RingRound{Arc: byte(arc), Message: message})
			}, uint64(e.now()+1))
		if err != nil {
			return err
		}
		whole := true
		if owned {
			whole, err = e.take(ctx, arc, difference.Need)
		} else {
			err = e.give(ctx, difference.Have)
		}
		if err != nil || whole && !difference.Partial {
			return err
		}
	}
	return fmt.Errorf("arc %d did not come level in %d passes", arc, maxPasses)
}

// take fetches records, and reports whether the member still had them all.
func (e exchange) take(ctx context.Context, arc ring.Arc, ids []contentlist.ID) (whole bool, _ error) {
	whole = true
	for batch := range slices.Chunk(ids, wire.RingBatch) {
		records, err := e.peer.Fetch(ctx, batch)
		if err != nil {
			return false, err
		}
		if len(records) > len(batch) || slices.ContainsFunc(records, func(l record.Leased) bool {
			return ring.ArcOf(l.Record.Slot.Key) != arc || !slices.Contains(batch, ring.ID(l)) || e.config.Verify(l) != nil
		}) {
			return false, fmt.Errorf("%w: a record that is forged, or was not asked for", errLie)
		}
		if e.currentView() != e.view {
			return false, errOldView
		}
		if err := e.merge(ctx, e.view, e.member, records); err != nil {
			return false, err
		}
		// A member can invent IDs for ever, so stop at a batch of which nothing comes.
		if whole = whole && len(records) == len(batch); len(records) == 0 {
			break
		}
	}
	return whole, nil
}

func (e exchange) give(ctx context.Context, ids []contentlist.ID) error {
	for batch := range slices.Chunk(ids, wire.RingBatch) {
		records, err := e.config.Storage.Fetch(batch)
		if err != nil {
			return err
		}
		if err := give(ctx, e.peer, records); err != nil {
			return err
		}
	}
	return nil
}
