package ta

import (
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
)

// sessions knows which devices of each account have logged in since the start,
// and so may be waiting to hear of news.
type sessions struct {
	mu      sync.Mutex // guards devices
	devices map[keys.Name][]keys.Public
}

func (s *sessions) add(device store.Device) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.devices == nil {
		s.devices = map[keys.Name][]keys.Public{}
	}
	if !slices.Contains(s.devices[device.Account], device.Key) {
		s.devices[device.Account] = append(s.devices[device.Account], device.Key)
	}
}

func (s *sessions) of(name keys.Name) []keys.Public {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.devices[name]
}

// announce passes the news of a commit on to devices and to the courier.
func (a *Agent) announce(changes store.Changes) {
	for _, name := range changes.Accounts {
		a.local.wake(name)
	}
	s := a.serving.Load()
	if s == nil {
		return
	}
	for _, name := range changes.Accounts {
		for _, key := range a.awake.of(name) {
			s.bus.Wake(key)
		}
	}
	a.spread.Notice(changes)
	a.steward.Notice(changes.Policies...)
	for _, to := range changes.Destinations {
		a.courier.Notice(to)
	}
}

// kick cuts the connections of a key that the store no longer admits.
func (a *Agent) kick(key keys.Public) {
	if s := a.serving.Load(); s != nil {
		s.bus.Kick(key)
	}
}
