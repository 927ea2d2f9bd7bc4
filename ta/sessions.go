package ta

import (
	"maps"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/store/tables"
)

// Front is where an agent's clients are connected: a [bus.Server], or one on each node
// of a cluster.
type Front interface {
	Address() string
	Wake(keys.Public)
	Kick(keys.Public)
	// Connections counts those of this machine. Elsewhere asks the others, which may take a moment.
	Connections() int
	Elsewhere() int
	Close()
}

// lone is the front of an agent on one machine.
type lone struct{ *bus.Server }

func (lone) Elsewhere() int { return 0 }

// sessions knows which devices of each account have logged in since the start,
// and so may be waiting to hear of news.
type sessions struct {
	mu      sync.Mutex // guards devices
	devices map[keys.Name][]keys.Public
}

func (s *sessions) add(device tables.Device) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.devices == nil {
		s.devices = map[keys.Name][]keys.Public{}
	}
	if !slices.Contains(s.devices[device.Account], device.Key) {
		s.devices[device.Account] = append(s.devices[device.Account], device.Key)
	}
}

func (s *sessions) forget(name keys.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.devices, name)
}

// concerned returns the devices for which a commit has news, once each.
func (s *sessions) concerned(changes tables.Changes) (devices []keys.Public) {
	s.mu.Lock()
	defer s.mu.Unlock()
	told := map[keys.Name]bool{}
	for _, names := range append(slices.Collect(maps.Values(changes.Readers)), changes.Accounts) {
		for _, name := range names {
			if some := s.devices[name]; len(some) > 0 && !told[name] {
				devices, told[name] = append(devices, some...), true
			}
		}
	}
	return devices
}

// announce passes the news of a commit on to devices and to the courier.
func (a *Agent) announce(changes tables.Changes) {
	if !a.built.Load() {
		return // Each part reads the store when it starts.
	}
	changes.Accounts = append(changes.Accounts, a.board.Notice(changes)...)
	a.watchers.tell(changes.Targets)
	a.local.wake(changes)
	a.lister.Notice(changes.Names)
	if changes.Lists {
		select {
		case a.listNews <- struct{}{}:
		default:
		}
	}
	s := a.serving.Load()
	if s == nil {
		return
	}
	for _, key := range a.awake.concerned(changes) {
		s.bus.Wake(key)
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
