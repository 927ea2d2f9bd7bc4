package presence

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// The bounds on seats, each of which takes about 1.5 KB.
const (
	maxSeats = 1 << 16
	// maxInTarget bounds those in one target, and maxOfParty those of one account
	// or agent in all.
	maxInTarget = 1 << 13
	maxOfParty  = 1 << 12
	// maxOfStrangers bounds those of all agents without a link, since domains are cheap.
	maxOfStrangers = maxSeats / 2
)

// Party is who asks: an account here, or else another agent.
type Party struct {
	Account keys.Name
	Agent   keys.Domain
	// Stranger is set for an agent without a link.
	Stranger bool
	// Key is the one that it connects with.
	Key keys.Public
}

// share is a bound on seats, and whose seats count against it.
type share struct {
	of    Party
	limit int
}

// shares returns those that a party's seat counts against, whichever its device.
func (p Party) shares() []share {
	shares := []share{{Party{}, maxSeats}, {Party{Account: p.Account, Agent: p.Agent}, maxOfParty}}
	if p.Stranger {
		shares = append(shares, share{Party{Stranger: true}, maxOfStrangers})
	}
	return shares
}

// seatKey names a seat in a target. With the party in it, nobody can renew, end or
// listen at another's.
type seatKey struct {
	Party
	session wire.Session
}

type seat struct {
	// number orders the pages of leases.
	number  uint64
	until   time.Time
	lease   target.SealedLease
	listens bool
	// heard and news are used only by a device's seat. News is closed, and
	// replaced, when something comes.
	heard queue
	news  chan struct{}
}

// hall is all the seats. It is safe for concurrent use.
type hall struct {
	clock func() time.Time

	mu       sync.Mutex // guards what follows, and every seat and queue
	seats    map[target.ID]map[seatKey]*seat
	held     map[share]int
	numbered uint64
	buffered int64
	// onward has a queue for each agent that something is being sent to.
	onward map[keys.Domain]*queue
	// seen and seenBefore have the latest posts, so that a repeat is not passed on.
	seen, seenBefore map[target.EntryID]bool
}

func newHall(clock func() time.Time) *hall {
	return &hall{
		clock: clock, seats: map[target.ID]map[seatKey]*seat{}, held: map[share]int{},
		onward: map[keys.Domain]*queue{}, seen: map[target.EntryID]bool{},
	}
}

// seat returns one that has not lapsed, or nil.
func (h *hall) seat(id target.ID, key seatKey) *seat {
	s := h.seats[id][key]
	if s != nil && !h.clock().Before(s.until) {
		h.vacate(id, key)
		return nil
	}
	return s
}

func (h *hall) attend(by Party, a wire.Attendance) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := seatKey{by, a.Session}
	s := h.seat(a.Target, key)
	switch {
	case len(a.Lease) == 0 && !a.Listen:
		h.vacate(a.Target, key)
		return nil
	case s != nil:
	case len(h.seats[a.Target]) >= maxInTarget, slices.ContainsFunc(by.shares(), func(s share) bool { return h.held[s] >= s.limit }):
		return wire.Full.Errorf("too many are online for the server to keep track of one more; try again later")
	default:
		h.numbered++
		s = &seat{number: h.numbered, heard: queue{buffered: &h.buffered}, news: make(chan struct{})}
		if h.seats[a.Target] == nil {
			h.seats[a.Target] = map[seatKey]*seat{}
		}
		h.seats[a.Target][key] = s
		h.count(by, 1)
	}
	s.until, s.lease, s.listens = h.clock().Add(wire.SeatTerm), a.Lease, a.Listen
	return nil
}

func (h *hall) vacate(id target.ID, key seatKey) {
	s := h.seats[id][key]
	if s == nil {
		return
	}
	s.heard.clear()
	close(s.news)
	h.count(key.Party, -1)
	if delete(h.seats[id], key); len(h.seats[id]) == 0 {
		delete(h.seats, id)
	}
}

func (h *hall) count(by Party, seats int) {
	for _, s := range by.shares() {
		if h.held[s] += seats; h.held[s] == 0 {
			delete(h.held, s)
		}
	}
}

func (h *hall) present(id target.ID, after uint64) (page wire.Presence) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []*seat
	for key := range h.seats[id] {
		if s := h.seat(id, key); s != nil && len(s.lease) > 0 && s.number > after {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *seat) int { return cmp.Compare(a.number, b.number) })
	if len(all) > wire.MaxItems {
		all = all[:wire.MaxItems]
		page.Next = all[len(all)-1].number
	}
	for _, s := range all {
		page.Leases = append(page.Leases, s.lease)
	}
	return page
}

// tidy lets go of the seats that have lapsed, and of the posts that are stale.
func (h *hall) tidy() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, seats := range h.seats {
		for key := range seats {
			if s := h.seat(id, key); s != nil {
				s.heard.dropStale(h.clock())
			}
		}
	}
}
