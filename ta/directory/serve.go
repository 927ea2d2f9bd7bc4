package directory

import (
	"context"
	"errors"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Serve returns the node as it answers an agent, who must have proved that it has the
// key of the member with that domain. The storage's client is the domain.
func (n *Node) Serve(from keys.Domain) Peer { return server{n, from, false} }

type server struct {
	node *Node
	from keys.Domain
	// own says that the caller is the node, whose records are verified.
	own bool
}

// view returns the present view, if the caller is in it.
func (s server) view() (*view, error) {
	v := s.node.currentView()
	if v == nil {
		return nil, errNoMembers
	}
	if _, ok := v.members[s.from]; !ok {
		return nil, wire.Unavailable.Errorf("%s is not known here as a member of the directory", s.from)
	}
	return v, nil
}

func (s server) Put(ctx context.Context, l record.Leased) (wire.RingStored, error) {
	if _, err := s.view(); err != nil {
		return wire.RingStored{}, err
	}
	if err := s.node.vet(l); err != nil {
		return wire.RingStored{}, err
	}
	return s.node.admit(ctx, fair.Client(s.from), l)
}

func (s server) Read(_ context.Context, q wire.RingQuery) (page wire.RingPage, _ error) {
	v, err := s.view()
	if err != nil {
		return page, err
	}
	n, arc := s.node, ring.ArcOf(q.Query.Key)
	vote, before := n.vote(arc)
	// The grant comes first, so that a put which the scan misses will recall it.
	if q.Copy && vote != nil {
		page.Copy = n.grants.add(v.members[s.from], q.Query, n.tasks.Elapsed())
	}
	var budget wire.Budget
	err = n.config.Storage.Scan(q.Query, q.After, func(l record.Leased) bool {
		if l.Record.Slot == q.After {
			return true
		}
		if page.More = !budget.Take(int64(weight(l))); !page.More {
			page.Records = append(page.Records, l)
		}
		return !page.More
	})
	if n.currentView() == before {
		page.Vote = vote
	}
	return page, err
}

func (s server) Mend(ctx context.Context, records []record.Leased) (wire.Nothing, error) {
	v, err := s.view()
	if err != nil {
		return wire.Nothing{}, err
	}
	if len(records) > wire.RingBatch {
		return wire.Nothing{}, errBatch
	}
	for _, l := range records {
		if !v.ring.Owns(s.node.self(), ring.ArcOf(l.Record.Slot.Key)) {
			return wire.Nothing{}, wire.Unavailable.Errorf("%s does not keep that key", s.node.self())
		}
		if !s.own {
			if err := s.node.verify(l); err != nil {
				return wire.Nothing{}, err
			}
		}
	}
	return wire.Nothing{}, s.node.merge(ctx, v, s.from, records)
}

func (s server) Survey(ctx context.Context, q wire.RingArcs) (wire.RingHoldings, error) {
	// The view is read first. What was confirmed in an earlier one is then in the digests.
	v, err := s.view()
	if err != nil {
		return wire.RingHoldings{}, err
	}
	if len(q.Arcs) > ring.Arcs {
		return wire.RingHoldings{}, wire.TooLarge.Errorf("there are only %d arcs", ring.Arcs)
	}
	n, holdings := s.node, wire.RingHoldings{View: v.hash, Digests: make([]wire.Digest, len(q.Arcs))}
	if q.Arriving {
		n.copies.dropAll()
		if err := n.recallAll(ctx, q.Arcs); err != nil {
			return wire.RingHoldings{}, err
		}
	}
	if err := n.config.Storage.Expire(ctx, n.now()); err != nil {
		return wire.RingHoldings{}, err
	}
	for i, arc := range q.Arcs {
		if holdings.Digests[i], err = n.digest(ring.Arc(arc)); err != nil {
			return wire.RingHoldings{}, err
		}
	}
	return holdings, nil
}

func (s server) Compare(_ context.Context, q wire.RingRound) (reply []byte, err error) {
	if _, err := s.view(); err != nil {
		return nil, err
	}
	err = s.node.config.Storage.List(ring.Arc(q.Arc), func(list *contentlist.List) (err error) {
		reply, err = list.Answer(q.Message)
		return err
	})
	if errors.Is(err, contentlist.ErrMalformed) {
		return nil, wire.Invalid.Wrap(err)
	}
	return reply, err
}

func (s server) Fetch(_ context.Context, ids []contentlist.ID) ([]record.Leased, error) {
	if _, err := s.view(); err != nil {
		return nil, err
	}
	if len(ids) > wire.RingBatch {
		return nil, errBatch
	}
	return s.node.config.Storage.Fetch(ids)
}

// Recall needs no membership: the copy may be from an owner that has since left.
func (s server) Recall(_ context.Context, q record.Query) (wire.Nothing, error) {
	s.node.copies.drop(q)
	return wire.Nothing{}, nil
}

var errBatch = wire.TooLarge.Errorf("one request may have %d records", wire.RingBatch)

// verify checks a record, and gives its fault a kind.
func (n *Node) verify(l record.Leased) error {
	err := n.config.Verify(l)
	if errors.Is(err, record.ErrTooLarge) {
		return wire.TooLarge.Wrap(err)
	}
	return wire.Invalid.Wrap(err)
}

// merge stores verified records that a member passes on, less those that are out of
// their time or beyond their keeper's share.
func (n *Node) merge(ctx context.Context, v *view, from keys.Domain, records []record.Leased) error {
	now, wanted := n.now(), make([]record.Leased, 0, len(records))
	for _, l := range records {
		if !timely(l, now) {
			continue
		}
		release, err := n.reserve(v, l, mendShare)
		if errors.Is(err, errCrowded) {
			continue
		} else if err != nil {
			return err
		}
		defer release()
		wanted = append(wanted, l)
	}
	if len(wanted) == 0 {
		return nil
	}
	return n.config.Storage.Merge(ctx, fair.Client(from), wanted)
}

func (n *Node) digest(arc ring.Arc) (digest wire.Digest, err error) {
	err = n.config.Storage.List(arc, func(list *contentlist.List) error {
		summary, err := list.Summary()
		digest = wire.Digest(summary)
		return err
	})
	return digest, err
}
