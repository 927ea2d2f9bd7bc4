package tunnel

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"example.org/ums/keys"
)

const (
	// How many bytes one neighbour may send through here, a segment counting for
	// leastCharge at least.
	bytesPerSecond = 32 << 20
	bytesAtOnce    = 8 << 20
	leastCharge    = 4 << 10

	// What may be in flight, a segment counting for leastWeight at least. Towards a
	// neighbour that is half of the connection's window, so the tree's own requests
	// always get through. A member that takes nothing holds a quarter of it.
	neighbourRoom = 4 << 20
	memberRoom    = 1 << 20
	leastWeight   = 32 << 10
)

// meter paces one neighbour.
type meter struct{ bytes, opens *rate.Limiter }

func (h *Hub) meter(neighbour keys.Domain) *meter {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.meters[neighbour] == nil {
		h.meters[neighbour] = &meter{rate.NewLimiter(bytesPerSecond, bytesAtOnce), rate.NewLimiter(neighbourOpensPerSecond, neighbourOpensAtOnce)}
	}
	return h.meters[neighbour]
}

// hasRoom reports whether a member may open one more stream. The caller holds h.mu.
func (h *Hub) hasRoom(member, neighbour keys.Domain) bool {
	var all, ofNeighbour, ofMember int
	for n, s := range h.streams {
		if s.cameBy == "" {
			continue
		}
		if all++; s.cameBy == neighbour {
			ofNeighbour++
		}
		if n.member == member {
			ofMember++
		}
	}
	return all < maxStreams && ofNeighbour < maxPerNeighbour && ofMember < maxPerMember
}

// rooms has a semaphore for each domain, while it is in use.
type rooms struct {
	size int64

	mu   sync.Mutex // guards open, and the users of each
	open map[keys.Domain]*room
}

type room struct {
	*semaphore.Weighted
	users int
}

func newRooms(size int64) *rooms { return &rooms{size: size, open: map[keys.Domain]*room{}} }

// enter waits its turn for some of a domain's room.
func (rs *rooms) enter(ctx context.Context, domain keys.Domain, weight int64) (leave func(), err error) {
	r := rs.count(domain, 1)
	if err := r.Acquire(ctx, weight); err != nil {
		rs.count(domain, -1)
		return nil, err
	}
	return func() {
		r.Release(weight)
		rs.count(domain, -1)
	}, nil
}

func (rs *rooms) count(domain keys.Domain, users int) *room {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.open[domain]
	if r == nil {
		r = &room{Weighted: semaphore.NewWeighted(rs.size)}
		rs.open[domain] = r
	}
	if r.users += users; r.users == 0 {
		delete(rs.open, domain)
	}
	return r
}
