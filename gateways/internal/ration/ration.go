// Package ration shares a gateway's work among those who ask for it.
package ration

import (
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/gateways/door"
)

// Source returns the [door.Source] of a request.
func Source(r *http.Request) netip.Prefix { return door.Source(door.Client(r)) }

// maxAskers bounds those whose rates are remembered.
const maxAskers = 1 << 16

// Rate lets each asker make Burst requests at once, and PerSecond after that. It is
// safe for concurrent use.
type Rate[K comparable] struct {
	PerSecond rate.Limit
	Burst     int

	mu     sync.Mutex // guards askers
	askers map[K]*rate.Limiter
}

// Allow reports whether an asker may make one more request at some time.
func (r *Rate[K]) Allow(asker K, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.askers[asker] == nil {
		r.makeRoom(now)
		r.askers[asker] = rate.NewLimiter(r.PerSecond, r.Burst)
	}
	return r.askers[asker].AllowN(now, 1)
}

// makeRoom forgets those who owe nothing, and all if that is not enough.
func (r *Rate[K]) makeRoom(now time.Time) {
	if r.askers != nil && len(r.askers) < maxAskers {
		return
	}
	maps.DeleteFunc(r.askers, func(_ K, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(r.Burst) })
	if r.askers == nil || len(r.askers) > maxAskers/2 {
		r.askers = map[K]*rate.Limiter{}
	}
}

// Share bounds how much of something is in use: by Each asker, and by All. It is
// safe for concurrent use.
type Share[K comparable] struct {
	Each, All int

	mu    sync.Mutex // guards what follows
	used  map[K]int
	total int
}

// Take sets an amount aside for an asker until release is called, if there is room.
func (s *Share[K]) Take(asker K, amount int) (release func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total+amount > s.All || s.used[asker]+amount > s.Each {
		return nil, false
	}
	s.add(asker, amount)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.add(asker, -amount)
	}, true
}

func (s *Share[K]) add(asker K, amount int) {
	if s.used == nil {
		s.used = map[K]int{}
	}
	s.total += amount
	if s.used[asker] += amount; s.used[asker] == 0 {
		delete(s.used, asker)
	}
}
