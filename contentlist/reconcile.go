package contentlist

import (
	"context"
	"slices"
)

// MaxDifference is the most IDs in a [Difference], both sides together.
const MaxDifference = 4_000_000

// Difference is how two lists differ. Each part ascends, without repeats.
type Difference struct {
	Need []ID // only the other side has these
	Have []ID // only this side has these

	// Partial says that the comparison stopped early. Apply both parts, which
	// are not both empty, and reconcile again. A responder can invent IDs for
	// ever, so give up on one whose IDs cannot be fetched.
	Partial bool
}

func (d *Difference) size() int { return len(d.Need) + len(d.Have) }

// View runs f, once, on the local list within one short read transaction.
type View func(f func(*List) error) error

// Ask carries a message to the other side's [List.Answer] and returns the
// reply. It may send the message any number of times.
type Ask func(ctx context.Context, message []byte) (reply []byte, err error)

// Reconcile compares the local list with a remote one, leaving out IDs whose
// time is before cut (in microseconds; 0 for none). It changes neither list,
// and never holds a view while it waits for ask.
//
// Either list may change meanwhile. An ID that neither side adds or removes
// during the call is reported exactly if it differs, unless the result is
// partial. Any other may be reported or not.
//
// The responder gets 64 round trips, and one more for every 32 IDs of
// difference. After that the result is partial or, if it would be empty, the
// error is [ErrStalled]. Errors from view and ask are returned as they are.
func Reconcile(ctx context.Context, view View, ask Ask, cut uint64) (Difference, error) {
	return newInitiator(view, ask, cut).run(ctx)
}

const (
	freeRounds  = 64
	idsPerRound = 32

	// maxDoubts bounds the initiator's memory. Lowest intervals go first, so an
	// honest responder leaves at most a few messages' worth for each level.
	maxDoubts = 32 * maxSpans
)

// initiator is all the state of one reconciliation.
type initiator struct {
	view  View
	ask   Ask
	cut   uint64
	limit int // on the size of found

	doubts []doubt // disjoint and ascending
	window int     // how many spans the next request should have
	found  Difference
}

// doubt is an interval that is not settled yet.
type doubt struct {
	interval
	differs bool // known to differ, and so worth splitting
}

func newInitiator(view View, ask Ask, cut uint64) *initiator {
	return &initiator{
		view: view, ask: ask, cut: cut, limit: MaxDifference,
		doubts: []doubt{{interval: interval{firstAt(cut), lastID}}},
		window: maxSpans,
	}
}

func (r *initiator) run(ctx context.Context) (Difference, error) {
	for rounds := 0; len(r.doubts) > 0 && !r.found.Partial; rounds++ {
		if rounds >= freeRounds+r.found.size()/idsPerRound || len(r.doubts) > maxDoubts {
			if r.found.size() == 0 {
				return Difference{}, ErrStalled
			}
			r.found.Partial = true
			break
		}
		if err := r.round(ctx); err != nil {
			return Difference{}, err
		}
	}
	slices.SortFunc(r.found.Need, ID.Compare)
	slices.SortFunc(r.found.Have, ID.Compare)
	return r.found, nil
}
