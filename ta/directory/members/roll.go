// Package members keeps the roll of the agents in a tree, and knows behind which
// neighbour each one is.
//
// Every agent signs a card with a lease, and reads its neighbours' rolls. So a member
// that is cut off stays on the roll, as one that is away, until its lease ends.
// Make a [Roll] with [Open], give [Roll.Escort] to the tree, route [wire.Roll] to
// [Roll.Read], and call [Roll.Run].
//
// A member's domain is only its own word. Whether to believe that, for mail, is for
// package peers to say.
package members

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// MaxMembers bounds the others on the roll, and the cards kept of one neighbour.
	MaxMembers = 2048
	// DefaultLease is how long a member may stay away.
	DefaultLease = 15 * time.Minute
)

// Member is an agent of the tree.
type Member struct {
	Domain keys.Domain
	Key    keys.Public
}

// Config is what a roll needs.
type Config struct {
	Domain keys.Domain
	Signer keys.Signer
	Store  *store.Store
	// Parents are those that the agent seeks to join.
	Parents []keys.Domain
	// Lease is that of the agent's own card. Zero stands for [DefaultLease].
	Lease time.Duration
	// Connect leads to a neighbour.
	Connect     func(context.Context, keys.Domain) (wire.Caller, error)
	IsNeighbour func(keys.Domain) bool
	// Reached is told of a member to which the tree leads again, or for the first time.
	Reached func(keys.Domain)
	// Doubted is told of a domain whose known key a card contradicts. It must not wait.
	Doubted func(keys.Domain)
	Clock   func() time.Time
	Log     *slog.Logger
}

// Roll is one agent's view of who is in its tree. It is safe for concurrent use.
type Roll struct {
	config Config
	self   Member
	whole  chan struct{} // closed under mu
	saving sync.Mutex    // keeps saves in order, and is taken before mu

	mu    sync.Mutex // guards what follows, and every seat and line
	own   seat
	seats map[keys.Domain]*seat
	// taken has the seats of the other members, and sponsored counts them by sponsor.
	taken     map[keys.Public]*seat
	sponsored map[keys.Domain]int
	meters    map[keys.Domain]*rate.Limiter
	head      wire.RollCursor
	// grown is closed when head moves, and changed when someone comes or goes.
	grown, changed chan struct{}
	listed         []Member // nil after a change
	unsaved        peering.SaveMemberships
	reached        []keys.Domain // of which Config.Reached is yet to hear
}

// Open returns the roll as it was saved, with every other member away.
func Open(config Config) (*Roll, error) {
	config.Lease = min(cmp.Or(config.Lease, DefaultLease), wire.MaxLease)
	r := &Roll{
		config: config, self: Member{config.Domain, config.Signer.Public()}, whole: make(chan struct{}), own: seat{domain: config.Domain},
		seats: map[keys.Domain]*seat{}, taken: map[keys.Public]*seat{}, sponsored: map[keys.Domain]int{},
		meters: map[keys.Domain]*rate.Limiter{}, head: wire.RollCursor{Edition: rand.Uint64()},
		grown: make(chan struct{}), changed: make(chan struct{}), unsaved: peering.SaveMemberships{},
	}
	saved, err := peering.Memberships(config.Store)
	r.restore(slices.DeleteFunc(saved, func(m tables.Membership) bool { return m.Card == nil }))
	return r, err
}

// Members returns all the members in order of name, with this agent and those that
// are away, and a channel that is closed once that is no longer so. The list is shared.
func (r *Roll) Members() ([]Member, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listed == nil {
		r.listed = []Member{r.self}
		for key, s := range r.taken {
			r.listed = append(r.listed, Member{s.domain, key})
		}
		slices.SortFunc(r.listed, func(a, b Member) int { return cmp.Compare(a.Domain, b.Domain) })
	}
	return r.listed, r.changed
}

// WithKey returns the member that has a key, which may be this agent.
func (r *Roll) WithKey(key keys.Public) (Member, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.taken[key]; s != nil {
		return Member{s.domain, key}, true
	} else if key == r.self.Key {
		return r.self, true
	}
	return Member{}, false
}

// Claim returns what another member says of its key and addresses.
func (r *Roll) Claim(domain keys.Domain) (wire.PeerLink, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[domain]; s != nil && s.Card != nil {
		return s.Card.Link, true
	}
	return wire.PeerLink{}, false
}

// Route returns the neighbour behind which another member is, or none while it is
// away. The channel is closed when it goes away, restarts or is replaced.
func (r *Roll) Route(domain keys.Domain) (via keys.Domain, lost <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[domain]; s != nil {
		return s.via, s.lost
	}
	return "", nil
}

// Page returns some of the other members, in order, after a domain.
func (r *Roll) Page(after keys.Domain) (page []wire.Membership) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, domain := range slices.Sorted(maps.Keys(r.seats)) {
		if s := r.seats[domain]; domain > after && s.Card != nil && len(page) < wire.MaxItems {
			page = append(page, wire.Membership{Link: s.Card.Link, Via: s.via, Expires: s.Card.Expires})
		}
	}
	return page
}

// Census counts the members.
func (r *Roll) Census() wire.Census {
	r.mu.Lock()
	defer r.mu.Unlock()
	census := wire.Census{Members: 1 + len(r.taken)}
	for _, s := range r.taken {
		if s.via == "" {
			census.Away++
		}
	}
	return census
}

// Reconsider judges a domain's cards again, once a link or DNS has said something new.
func (r *Roll) Reconsider(domain keys.Domain) {
	r.update(func() {
		if s := r.seats[domain]; s != nil {
			s.known = r.knownKey(domain)
			r.settle(s)
		}
	})
}

// Dismiss lets go at once of those whom only a former neighbour brought, as when the
// operator has cut it off.
func (r *Roll) Dismiss(neighbour keys.Domain) {
	r.update(func() {
		for _, s := range r.seats {
			s.offers = slices.DeleteFunc(s.offers, func(o offer) bool { return o.from.neighbour == neighbour })
			if s.Sponsor == neighbour && s.bestWay() == "" {
				r.drop(s)
			}
			r.settle(s)
		}
	})
}

// update makes a change, and passes on what has come of it.
func (r *Roll) update(change func()) {
	r.mu.Lock()
	before := r.changed
	change()
	r.checkWhole()
	reached, reshaped := r.reached, r.changed != before
	r.reached = nil
	r.mu.Unlock()
	for _, domain := range reached {
		r.config.Reached(domain)
	}
	if reshaped { // Mere renewals wait for the next round.
		r.save()
	}
}

func (r *Roll) now() tism.Time { return tism.At(r.config.Clock()) }

// renew wakes all who wait on a channel, and makes the next.
func renew(signal *chan struct{}) {
	close(*signal)
	*signal = make(chan struct{})
}
