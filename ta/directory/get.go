package directory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

const (
	// linger is how long a get waits for the other owners once it has a quorum. So an
	// owner that withholds a record hides nothing that another has and gives in time.
	linger = 250 * time.Millisecond
	// MaxAnswer bounds the weight of what a get takes from one owner.
	MaxAnswer = 32 << 20
)

// Get returns the values that stand under a query, in the order of [CompareSlots].
// They are verified. Do not change their bytes.
func (n *Node) Get(ctx context.Context, q record.Query) ([]record.Leased, error) {
	records, err := n.Latest(ctx, q)
	now := n.now()
	return slices.DeleteFunc(records, func(l record.Leased) bool { return !l.Stands(now) }), err
}

// Latest is [Node.Get] with the removals, and the expired records that are still
// remembered: the latest record of each slot.
func (n *Node) Latest(ctx context.Context, q record.Query) ([]record.Leased, error) {
	var order *order
	if !n.config.NoCopies {
		var held *replica
		if held, order = n.copies.lookUp(q, n.config.Now(), n.tasks.Elapsed()); held != nil {
			return slices.Clone(held.records), nil
		}
	}
	var over atomic.Bool
	defer over.Store(true)
	answers, err := poll[wire.RingPage]{
		Node: n, arc: ring.ArcOf(q.Key), quorum: n.config.Quorums.reads, linger: linger,
		ask: func(ctx context.Context, v *view, owner Member) (wire.RingPage, wire.Vote, error) {
			all, err := n.readAll(ctx, v, owner, wire.RingQuery{Query: q, Copy: order != nil}, &over)
			return all, all.Vote, err
		},
	}.run(ctx)
	if err != nil {
		return nil, err
	}
	records := latest(answers)
	for _, a := range answers {
		n.repair(a.from, a.value.Records, records)
	}
	if order != nil && !slices.ContainsFunc(answers, func(a answer[wire.RingPage]) bool { return a.counted && !a.value.Copy }) {
		n.copies.fill(order, records)
	}
	return records, nil
}

// errLie marks an answer that no honest member gives. It is of no kind, so that it is
// neither believed nor taken for a refusal.
var errLie = errors.New("it gave a false answer")

// readAll joins the pages of one owner's answer, until the get is over.
func (n *Node) readAll(ctx context.Context, v *view, owner Member, q wire.RingQuery, over *atomic.Bool) (all wire.RingPage, _ error) {
	peer, now := n.peer(owner), n.now()
	limit := min(MaxAnswer, mendShare*(len(v.members)+1))
	for first, room := true, limit; first || all.More; first = false {
		if !first && over.Load() {
			return all, context.Canceled
		}
		page, err := peer.Read(ctx, q)
		if err != nil {
			return all, err
		}
		if first {
			all.Vote, all.Copy, q.Copy = page.Vote, page.Copy, false
		} else if !slices.Equal(all.Vote, page.Vote) {
			all.Vote = nil
		}
		if all.More = page.More; page.More && len(page.Records) == 0 {
			return all, fmt.Errorf("%w: an empty page", errLie)
		}
		for _, l := range page.Records {
			if room -= weight(l); room < 0 {
				return all, wire.TooLarge.Errorf("more than %d MiB of records are under this key; ask for those of one signer", limit>>20)
			}
			if !q.Query.Matches(l.Record.Slot) || CompareSlots(l.Record.Slot, q.After) <= 0 {
				return all, fmt.Errorf("%w: a record out of place", errLie)
			}
			if owner.Domain != n.self() && n.config.Verify(l) != nil {
				return all, fmt.Errorf("%w: a forged record", errLie)
			}
			q.After = l.Record.Slot
		}
		if page.Records = slices.DeleteFunc(page.Records, func(l record.Leased) bool { return !timely(l, now) }); first {
			all.Records = page.Records
		} else {
			all.Records = append(all.Records, page.Records...)
		}
	}
	return all, nil
}

// same compares verified records by their leases, which sign all the rest.
func same(a, b record.Leased) bool { return a.Lease == b.Lease }

// latest returns the greatest record that any answer has for each slot.
func latest(answers []answer[wire.RingPage]) []record.Leased {
	records := answers[0].value.Records
	for _, a := range answers[1:] {
		if slices.EqualFunc(records, a.value.Records, same) {
			continue
		}
		records = slices.Concat(records, a.value.Records)
		slices.SortFunc(records, func(a, b record.Leased) int {
			if order := CompareSlots(a.Record.Slot, b.Record.Slot); order != 0 || same(a, b) {
				return order
			}
			return b.Compare(a)
		})
		records = slices.CompactFunc(records, func(a, b record.Leased) bool { return a.Record.Slot == b.Record.Slot })
	}
	return records
}

// repair gives an owner, in the background, those of the latest records that it lacks.
func (n *Node) repair(owner Member, has, latest []record.Leased) {
	var lacks []record.Leased
	for _, l := range latest {
		if len(has) > 0 && has[0].Record.Slot == l.Record.Slot {
			held := has[0]
			if has = has[1:]; same(held, l) {
				continue
			}
		}
		lacks = append(lacks, l)
	}
	if len(lacks) > 0 {
		n.spawn(func(ctx context.Context) {
			if err := give(ctx, n.peer(owner), lacks); err != nil {
				n.config.Log.Debug("a replica of the directory was not repaired", "member", owner.Domain, "error", err)
			}
		})
	}
}

func give(ctx context.Context, peer Peer, records []record.Leased) error {
	for batch := range slices.Chunk(records, wire.RingBatch) {
		if _, err := peer.Mend(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
