package directory

import (
	"slices"
	"sync"
	"time"

	"example.org/ums/replication"
	"example.org/ums/ta/wire/record"
)

const (
	// A node follows the demand for maxWatched queries, and holds copies of at most
	// maxCopies answers, each of at most maxCopyWeight.
	maxWatched    = 4096
	maxCopies     = 256
	maxCopyWeight = 128 << 10
	// minRate is the least demand, in look-ups a second, at which a copy is read again
	// before its lease ends.
	minRate = 2 / float64(CopyLease/time.Second)
	// A look-up at the owners costs one trip, and the goal is half a trip on average.
	trip = time.Second
	goal = trip / 2
	// copyLife ends a copy before its grants do, even if the clocks run at different speeds.
	copyLife = CopyLease * 9 / 10
)

// copies holds the answers to the queries that this node's readers ask most.
type copies struct {
	mu      sync.Mutex
	watched []*interest // in order of first look-up
	byQuery map[record.Query]*interest
	// others is the demand for the queries that there is no room to watch.
	others replication.Demand
	// era counts the times that all copies were dropped.
	era int
}

// interest is the demand for one query, and its copy if it has earned one.
type interest struct {
	query   record.Query
	demand  replication.Demand
	chosen  bool
	recalls int
	replica *replica
}

// replica is an answer that holds until a time, or until an owner recalls it.
type replica struct {
	records []record.Leased
	until   time.Duration
	era     int
}

// order is a copy on its way. It is void if a recall overtakes it.
type order struct {
	interest     *interest
	recalls, era int
	until        time.Duration
}

// lookUp counts a look-up. It returns the copy, or else an order if there should be one.
func (c *copies) lookUp(q record.Query, now time.Time, elapsed time.Duration) (*replica, *order) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := c.byQuery[q]
	if in == nil {
		if len(c.watched) == maxWatched {
			c.others.Add(1, now)
			return nil, nil
		}
		if in = (&interest{query: q}); c.byQuery == nil {
			c.byQuery = map[record.Query]*interest{}
		}
		c.watched, c.byQuery[q] = append(c.watched, in), in
	}
	in.demand.Add(1, now)
	switch {
	case c.holds(in, elapsed):
		return in.replica, nil
	case in.chosen:
		return nil, &order{in, in.recalls, c.era, elapsed + copyLife}
	}
	return nil, nil
}

func (c *copies) holds(in *interest, elapsed time.Duration) bool {
	return in.replica != nil && in.replica.era == c.era && elapsed < in.replica.until
}

func (c *copies) fill(o *order, records []record.Leased) {
	total := 0
	for _, l := range records {
		total += weight(l)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if in := o.interest; in.chosen && in.recalls == o.recalls && total <= maxCopyWeight {
		in.replica = &replica{slices.Clone(records), o.until, o.era}
	}
}

func (c *copies) drop(q record.Query) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if in := c.byQuery[q]; in != nil {
		in.recalls, in.replica = in.recalls+1, nil
	}
}

func (c *copies) dropAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.era++
}

func (c *copies) count(elapsed time.Duration) (held int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, in := range c.watched {
		if c.holds(in, elapsed) {
			held++
		}
	}
	return held
}

// place chooses the queries to hold copies of, by the rule of the strategy "popular", and
// makes room to watch new ones.
func (c *copies) place(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var hot []*interest
	var sites []replication.Site
	cold, rates := c.others.Rate(now), make([]float64, len(c.watched))
	for i, in := range c.watched {
		if rates[i] = in.demand.Rate(now); rates[i] >= minRate {
			hot, sites = append(hot, in), append(sites, replication.Site{Goal: goal, Rate: rates[i], Cost: trip, Held: in.chosen})
		} else {
			cold += rates[i]
			in.chosen, in.replica = false, nil
		}
	}
	// The cold queries wait a whole trip each, which leaves less of the goal to the hot.
	var total float64
	for _, site := range sites {
		total += site.Rate
	}
	for i := range sites {
		sites[i].Goal = max(0, goal-time.Duration(cold/total*float64(trip-goal)))
	}
	chosen := 0
	for i, wanted := range replication.Place(sites) {
		if hot[i].chosen = wanted && chosen < maxCopies; hot[i].chosen {
			chosen++
		} else {
			hot[i].replica = nil
		}
	}

	var least float64
	if len(rates) > maxWatched/2 {
		least = slices.Sorted(slices.Values(rates))[len(rates)/2]
	}
	kept := c.watched[:0]
	for i, in := range c.watched {
		if in.chosen || rates[i] > least && !in.demand.Faded(now) {
			kept = append(kept, in)
		} else {
			delete(c.byQuery, in.query)
		}
	}
	clear(c.watched[len(kept):])
	c.watched = kept
}
