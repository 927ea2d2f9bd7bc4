package router

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/ta/wire"
)

// What one account may hold, on all of its devices together.
const (
	maxSessions = 64
	maxFilters  = 2048 // as the table weighs them
	maxStanding = 64
)

// maxDelay is how long an account that goes too fast is slowed, before it is refused.
const maxDelay = time.Second

// meter has the rates of one party.
type meter struct {
	events, queries, filters, relays gauge
	// relaying has the places of its relays that await a response, and towards those
	// of the relays that are sent to it. A peer's are half of a connection's window,
	// which leaves the rest to mail. An account's are too few to crowd anyone's.
	relaying, towards *berths
}

func newMeter(of Party) *meter {
	if of.Agent != "" {
		return &meter{
			events: newGauge("events", 5000, 20_000), queries: newGauge("queries", 500, 5000),
			filters: newGauge("filters", 10_000, 200_000), relays: newGauge("relayed messages", 5000, 10_000),
			relaying: newBerths(128), towards: newBerths(128),
		}
	}
	return &meter{
		events: newGauge("events", 500, 2000), queries: newGauge("queries", 20, 200),
		filters: newGauge("filters", 200, 2*maxFilters), relays: newGauge("relayed messages", 1000, 2000),
		relaying: newBerths(48), towards: newBerths(32),
	}
}

// meters has one meter for each account and each linked peer that has used the router.
type meters struct {
	mu  sync.Mutex
	all map[Party]*meter
}

func (m *meters) of(party Party) *meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all == nil {
		m.all = map[Party]*meter{}
	}
	if m.all[party] == nil {
		m.all[party] = newMeter(party)
	}
	return m.all[party]
}

// gauge is the rate of one kind of thing.
type gauge struct {
	*rate.Limiter
	things string
}

func newGauge(things string, perSecond rate.Limit, burst int) gauge {
	return gauge{rate.NewLimiter(perSecond, burst), things}
}

// take waits for its turn, unless that is more than maxDelay away.
func (g gauge) take(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, maxDelay)
	defer cancel()
	if n > 0 && g.WaitN(ctx, n) != nil {
		return wire.Full.Errorf("too many %s: the limit is %.0f a second; wait a little, and try again", g.things, float64(g.Limit()))
	}
	return nil
}

// eventCost counts an event once for each KiB, or part.
func eventCost(p *wire.Publication) int { return 1 + p.Attrs.Size()>>10 }

// usage is what an account holds.
type usage struct{ sessions, filters, standing int }

// charge changes an account's usage, unless that takes it past a limit.
func (r *Router) charge(seat Seat, more usage) error {
	u := r.usage[seat.Account]
	u = usage{u.sessions + more.sessions, u.filters + more.filters, u.standing + more.standing}
	switch {
	case u.sessions > maxSessions:
		return wire.Full.Errorf("an account may run %d of sub, offer and ask at once; stop one first", maxSessions)
	case u.filters > maxFilters:
		return wire.Full.Errorf("an account may have %d filters in the router, of which a long one counts for several; stop a sub or an offer first", maxFilters)
	case u.standing > maxStanding:
		return wire.Full.Errorf("an account may have %d standing queries; stop one first", maxStanding)
	case u == usage{}:
		delete(r.usage, seat.Account)
	default:
		r.usage[seat.Account] = u
	}
	return nil
}
