package tree

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// holdUp is the longest that one sender waits for a neighbour that is behind.
const holdUp = time.Second

// manners bounds what one neighbour can cost the others. It outlasts its links.
type manners struct {
	// joins meters new links, over each of which all filters are sent again.
	joins *rate.Limiter

	mu sync.Mutex // guards what follows
	// holds meters the spells in which senders wait for it, and until is the end of the latest.
	holds *rate.Limiter
	until time.Time
}

func newManners() *manners {
	return &manners{joins: rate.NewLimiter(1, 20), holds: rate.NewLimiter(rate.Every(10*holdUp), 10)}
}

// spell returns until when senders wait for the neighbour. That is past if it has
// held them up too much of late.
func (m *manners) spell() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now(); !now.Before(m.until) && m.holds.Allow() {
		m.until = now.Add(holdUp)
	}
	return m.until
}
