package quest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// maxInquiries is how many queries a source has in hand. One more displaces the one
// that it heard of longest ago, so that idle askers cannot shut others out.
const maxInquiries = 1024

// inquiry is a query that a source has in hand.
type inquiry struct {
	query   wire.Query // its Trail is the first; see trail
	channel Channel
	trail   atomic.Pointer[wire.Trail]

	// life ends when the query is taken back, lapses or is displaced; and patience
	// then too, or when the asker hurries.
	life, patience context.Context
	end, hurry     context.CancelFunc
	lapse          *time.Timer

	// changed and renewed each hold a signal, for a standing query.
	changed, renewed chan struct{}
}

// identity keeps apart queries that share an ID by someone's design.
type identity struct {
	id     wire.FlightID
	asker  Handle
	filter filter.Key
}

func (q *inquiry) identity() identity {
	return identity{q.query.ID, q.channel.Handle, q.query.Filter.Key()}
}

// docket has a source's inquiries. It is safe for concurrent use.
type docket struct {
	mu   sync.Mutex
	open []*inquiry // in the order in which they were last heard
}

// admit returns a new inquiry, or nil if the query only renews one.
func (d *docket) admit(ctx context.Context, query wire.Query, channel Channel) *inquiry {
	d.mu.Lock()
	defer d.mu.Unlock()
	q := &inquiry{query: query, channel: channel, changed: make(chan struct{}, 1), renewed: make(chan struct{}, 1)}
	term, who := MaxWait, q.identity()
	if query.Standing {
		term = wire.StandingTerm
	}
	if i := slices.IndexFunc(d.open, func(o *inquiry) bool { return o.identity() == who && o.life.Err() == nil }); i >= 0 {
		old := d.open[i]
		old.trail.Store(&query.Trail)
		old.lapse.Reset(term)
		signal(old.renewed)
		d.open = append(slices.Delete(d.open, i, i+1), old)
		return nil
	}
	if len(d.open) == maxInquiries {
		d.open[0].end()
		d.open = slices.Delete(d.open, 0, 1)
	}
	q.trail.Store(&query.Trail)
	q.life, q.end = context.WithCancel(ctx)
	q.patience, q.hurry = context.WithCancel(q.life)
	q.lapse = time.AfterFunc(term, q.end)
	d.open = append(d.open, q)
	return q
}

// close forgets an inquiry that needs no more work.
func (d *docket) close(q *inquiry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	q.end()
	q.lapse.Stop()
	d.open = slices.DeleteFunc(d.open, func(o *inquiry) bool { return o == q })
}

func (d *docket) each(visit func(*inquiry)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, q := range d.open {
		visit(q)
	}
}

// rouse has standing queries answered again.
func (d *docket) rouse() { d.each(func(q *inquiry) { signal(q.changed) }) }

func (d *docket) end(id wire.FlightID) {
	d.each(func(q *inquiry) {
		if q.query.ID == id {
			q.end()
		}
	})
}

func (d *docket) hurry(asker Handle) {
	d.each(func(q *inquiry) {
		if q.channel.Handle == asker {
			q.hurry()
		}
	})
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
