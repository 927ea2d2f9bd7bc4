package directory

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// maxPasses bounds the comparisons of one arc in one visit. It takes another only if
// records were replaced meanwhile, or the difference was too large for one.
const maxPasses = 4

// exchange is the passing of records between the node and one member.
type exchange struct {
	*Node
	view   *view
	member keys.Domain
	peer   Peer
}

func (e exchange) survey(ctx context.Context, q wire.RingArcs, patience time.Duration) (wire.RingHoldings, error) {
	var holdings wire.RingHoldings
	var err error
	join := e.tasks.Fork(1, func(ctx context.Context, _ int) { holdings, err = e.peer.Survey(ctx, q) })
	if _, ok := join(ctx, patience); !ok {
		return wire.RingHoldings{}, errNoAnswer
	}
	return holdings, err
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
