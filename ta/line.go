package ta

import (
	"context"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
)

// Dial connects a device that runs in this process. The line has the rights of
// the device lane, and dies when the device is revoked or the agent closed.
func (a *Agent) Dial(key keys.Public) (wire.Line, error) {
	if a.ctx.Err() != nil {
		return nil, link.ErrClosed
	}
	device, err := a.store.Device(key)
	if err != nil {
		return nil, err
	}
	l := &localLine{agent: a, device: device, wakes: make(chan struct{}, 1)}
	l.life, l.end = context.WithCancel(a.ctx)
	a.local.add(l)
	// A revocation since the first look found no line to cut.
	if _, err := a.store.Device(key); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// localLine is a [wire.Line] that calls the agent directly.
type localLine struct {
	agent  *Agent
	device tables.Device
	life   context.Context
	end    context.CancelFunc
	wakes  chan struct{}
}

func (l *localLine) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	if l.life.Err() != nil {
		return nil, link.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	return l.agent.handle(ctx, bus.Request{Lane: link.Device, Key: l.device.Key, Version: link.Spoken().Newest, Op: op, Body: body}), nil
}

func (l *localLine) Wakes() (<-chan struct{}, error) {
	if l.life.Err() != nil {
		return nil, link.ErrClosed
	}
	return l.wakes, nil
}

func (l *localLine) Done() <-chan struct{} { return l.life.Done() }

func (l *localLine) Close() {
	l.end()
	l.agent.local.remove(l)
}

// switchboard knows the local lines of each account.
type switchboard struct {
	mu    sync.Mutex // guards what follows
	lines map[keys.Name]map[*localLine]bool
	// muted has the targets whose entries do not wake each device.
	muted map[keys.Public][]target.ID
}

func (s *switchboard) add(l *localLine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines == nil {
		s.lines = map[keys.Name]map[*localLine]bool{}
	}
	if s.lines[l.device.Account] == nil {
		s.lines[l.device.Account] = map[*localLine]bool{}
	}
	s.lines[l.device.Account][l] = true
}

func (s *switchboard) remove(l *localLine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.lines[l.device.Account], l); len(s.lines[l.device.Account]) == 0 {
		delete(s.lines, l.device.Account)
	}
}

func (s *switchboard) mute(key keys.Public, ids []target.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.muted == nil {
		s.muted = map[keys.Public][]target.ID{}
	}
	if s.muted[key] = slices.Clone(ids); len(ids) == 0 {
		delete(s.muted, key)
	}
}

// wake never blocks.
func (s *switchboard) wake(changes tables.Changes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range changes.Accounts {
		for l := range s.lines[name] {
			signal(l.wakes)
		}
	}
	for id, names := range changes.Readers {
		for _, name := range names {
			for l := range s.lines[name] {
				if !slices.Contains(s.muted[l.device.Key], id) {
					signal(l.wakes)
				}
			}
		}
	}
}

// cut ends the lines of one device.
func (s *switchboard) cut(name keys.Name, key keys.Public) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l := range s.lines[name] {
		if l.device.Key == key {
			l.end()
			delete(s.lines[name], l)
		}
	}
}
