package mx

import (
	"net/netip"
	"sync"
)

// maxPerSource bounds the messages that one address may have under way. Each
// costs memory, and perhaps a connection to every milter and to the old server.
const maxPerSource = 32

// sources counts the messages under way from each address.
type sources struct {
	mu    sync.Mutex
	count map[netip.Prefix]int
}

func (s *sources) enter(source netip.Prefix) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count[source] >= maxPerSource && !source.Addr().IsLoopback() {
		return false
	}
	if s.count == nil {
		s.count = map[netip.Prefix]int{}
	}
	s.count[source]++
	return true
}

func (s *sources) leave(source netip.Prefix) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count[source]--; s.count[source] == 0 {
		delete(s.count, source)
	}
}
