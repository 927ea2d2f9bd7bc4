package irc

import (
	"sync"

	"example.org/ums/keys"
)

// siblings lets a user's connections tell each other of a JOIN or a PART.
type siblings struct {
	mu      sync.Mutex
	waiting map[keys.Address]chan struct{}
}

// changed returns a channel that the next signal closes.
func (s *siblings) changed(user keys.Address) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[keys.Address]chan struct{}{}
	}
	if s.waiting[user] == nil {
		s.waiting[user] = make(chan struct{})
	}
	return s.waiting[user]
}

func (s *siblings) signal(user keys.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiting := s.waiting[user]; waiting != nil {
		close(waiting)
		delete(s.waiting, user)
	}
}
