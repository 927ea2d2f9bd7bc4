package bus

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/internal/crowd"
)

// usage is what one group of connections has taken of its [Quota]. The roster's
// mutex guards it.
type usage struct {
	quota    Quota
	members  map[*client]struct{}
	logins   bucket
	requests bucket
	inFlight int
	bytes    int
	strays   debt // of a key: for requests that named none of its connections
}

func newUsage(quota Quota) *usage {
	return &usage{
		quota:    quota,
		members:  map[*client]struct{}{},
		logins:   newBucket(quota.Logins),
		requests: newBucket(quota.Requests),
	}
}

// usageOf returns a group's usage, which begins at first mention.
func usageOf[Group comparable](groups map[Group]*usage, group Group, quota Quota) *usage {
	if groups[group] == nil {
		groups[group] = newUsage(quota)
	}
	return groups[group]
}

func forgetSpent[Group comparable](groups map[Group]*usage, now time.Time) {
	maps.DeleteFunc(groups, func(_ Group, u *usage) bool { return u.spent(now) })
}

func (u *usage) full() bool { return exceeds(len(u.members)+1, u.quota.Connections) }

// nextOut returns the member that is to make way for another.
func (u *usage) nextOut() *client {
	var members crowd.Crowd[*client, netip.Prefix]
	for _, c := range slices.SortedFunc(maps.Keys(u.members), func(a, b *client) int { return cmp.Compare(a.id, b.id) }) {
		members.Join(c, c.address)
	}
	c, _ := members.Thin(0)
	return c
}

func (u *usage) fits(now time.Time, size int) bool {
	return !exceeds(u.inFlight+1, u.quota.InFlight) && !exceeds(u.bytes+size, u.quota.Bytes) && u.requests.ready(now)
}

// spent reports whether forgetting the usage would change nothing. Until then
// it is kept, so that logging in again does not renew a quota.
func (u *usage) spent(now time.Time) bool {
	return len(u.members) == 0 && u.inFlight == 0 && u.logins.brimming(now) && u.requests.brimming(now)
}

func exceeds(amount, bound int) bool { return bound > 0 && amount > bound }

// bucket enforces a [Rate]. Asking is apart from taking, so that what one quota
// turns away costs the others nothing.
type bucket struct{ limiter *rate.Limiter } // nil: no bound

func newBucket(r Rate) bucket {
	if r.PerSecond <= 0 {
		return bucket{}
	}
	return bucket{rate.NewLimiter(rate.Limit(r.PerSecond), max(1, r.Burst))}
}

func (b bucket) ready(now time.Time) bool { return b.limiter == nil || b.limiter.TokensAt(now) >= 1 }

func (b bucket) take(now time.Time) {
	if b.limiter != nil {
		b.limiter.AllowN(now, 1)
	}
}

func (b bucket) brimming(now time.Time) bool {
	return b.limiter == nil || b.limiter.TokensAt(now) >= float64(b.limiter.Burst())
}

// debt tells a flooder from a client that is only unlucky. It holds the time at
// which the pauses owed for requests turned away will have run out.
type debt struct{ until time.Time }

// add charges half of a pause, which leaves an honest client a wide margin, and
// reports whether the debt is now too great.
func (d *debt) add(now time.Time, pause time.Duration) bool {
	owed := max(0, d.until.Sub(now)) + pause/2
	d.until = now.Add(owed)
	return owed > maxDebt
}
