package front

import (
	"maps"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster/tie"
	"example.org/ums/ta/wire/link"
)

// ordersAtOnce bounds the keys in one message.
const ordersAtOnce = 1024

// follower is another node's front as the leader knows it. Wakes and kicks collect
// here, so that the agent never waits for the network.
type follower struct {
	*talk
	leader local
	work   chan struct{}

	mu              sync.Mutex // guards what follows
	devices         map[keys.Public]bool
	waking, cutting map[keys.Public]bool
}

// attend serves a follower until its tie ends.
func (s *Stage) attend(t *tie.Tie) {
	f := &follower{
		talk: newTalk(t), leader: local{s, t.Context()}, work: make(chan struct{}, 1),
		devices: map[keys.Public]bool{}, waking: map[keys.Public]bool{}, cutting: map[keys.Public]bool{},
	}
	// From before its first login, so that a key is either refused or kicked.
	s.mu.Lock()
	s.followers[f] = true
	s.mu.Unlock()
	go f.order()
	f.listen(f.respond, func(message) {})
	s.mu.Lock()
	delete(s.followers, f)
	s.mu.Unlock()
}

func (f *follower) respond(q question) answer {
	if q.Op != "" {
		reply, err := f.leader.handle(bus.Request(q))
		return answer{Reply: reply, Failed: err != nil}
	}
	admitted, err := f.leader.admit(q.Lane, q.Key)
	if admitted && q.Lane == link.Device {
		f.mu.Lock()
		f.devices[q.Key] = true
		f.mu.Unlock()
	}
	return answer{Admitted: admitted, Failed: err != nil}
}

func (f *follower) wake(key keys.Public) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.devices[key] {
		f.note(f.waking, key)
	}
}

func (f *follower) kick(key keys.Public) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.note(f.cutting, key)
}

func (f *follower) note(pending map[keys.Public]bool, key keys.Public) {
	pending[key] = true
	select {
	case f.work <- struct{}{}:
	default:
	}
}

// order sends what has collected, until the tie ends.
func (f *follower) order() {
	for {
		select {
		case <-f.work:
		case <-f.Context().Done():
			return
		}
		f.mu.Lock()
		kick, wake := slices.Collect(maps.Keys(f.cutting)), slices.Collect(maps.Keys(f.waking))
		clear(f.cutting)
		clear(f.waking)
		f.mu.Unlock()
		for some := range slices.Chunk(kick, ordersAtOnce) {
			f.say(message{Kick: some})
		}
		for some := range slices.Chunk(wake, ordersAtOnce) {
			f.say(message{Wake: some})
		}
	}
}
