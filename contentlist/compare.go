package contentlist

import "context"

// idsPerView keeps a view short when a few bytes of reply show that the other
// side lacks millions of IDs.
const idsPerView = 1 << 15

// comparison holds a reply against the local list, over one or more views.
type comparison struct {
	*initiator
	salt     salt
	spans    []span  // yet to be compared
	narrowed []doubt // intervals whose digests differ
	visits   int     // local IDs that the current view may still read
}

// compare records the differences that reply shows, and returns the intervals
// in which it shows only that there are some.
func (r *initiator) compare(ctx context.Context, reply message) ([]doubt, error) {
	c := comparison{initiator: r, salt: reply.salt}
	for _, s := range reply.spans {
		if s.claim != claimNothing {
			c.spans = append(c.spans, s)
		}
	}
	for c.unfinished() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.view(c.advance); err != nil {
			return nil, err
		}
	}
	return c.narrowed, nil
}

func (c *comparison) unfinished() bool { return len(c.spans) > 0 && !c.found.Partial }

// advance does one view's share of the work.
func (c *comparison) advance(l *List) error {
	root, err := l.openRoot()
	if err != nil {
		return err
	}
	for c.visits = idsPerView; c.visits > 0 && c.unfinished(); {
		s := c.spans[0]
		mine, err := l.slice(root, s.interval)
		if err != nil {
			return err
		}
		if s.claim == claimIDs {
			if err := c.merge(l, mine); err != nil {
				return err
			}
			continue
		}
		if c.salt.digest(mine) != s.digest {
			c.narrowed = append(c.narrowed, doubt{s.interval, true})
		}
		c.spans = c.spans[1:]
	}
	return nil
}

// merge holds the IDs of the first span against mine. It drops that span or,
// when the view has run long enough, the part of it that is done.
func (c *comparison) merge(l *List, mine *node) error {
	theirs := &c.spans[0]
	for id, err := range l.each(mine) {
		if err != nil {
			return err
		}
		for len(theirs.ids) > 0 && theirs.ids[0].Compare(id) < 0 {
			c.record(&c.found.Need, theirs.ids[0])
			theirs.ids = theirs.ids[1:]
		}
		if c.visits == 0 {
			theirs.first = id
			return nil
		}
		c.visits--
		if len(theirs.ids) > 0 && theirs.ids[0] == id {
			theirs.ids = theirs.ids[1:]
		} else {
			c.record(&c.found.Have, id)
		}
	}
	for _, id := range theirs.ids {
		c.record(&c.found.Need, id)
	}
	c.spans = c.spans[1:]
	return nil
}

// record adds id to one part of the difference, if the limit allows.
func (c *comparison) record(part *[]ID, id ID) {
	if c.found.size() == c.limit {
		c.found.Partial = true
		return
	}
	*part = append(*part, id)
}
