package hosted

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
)

const (
	// lookEvery is how often an open account's passwords are checked, and one
	// without a login is asked whether its mail has left.
	lookEvery = time.Second
	// startPatience is how long a first login waits for the agent to hear from the
	// server, and stopPatience how long a host that closes waits for a flush.
	startPatience = 2 * time.Second
	stopPatience  = 3 * time.Second
)

// guest is one login.
type guest struct {
	// seal is the one in the vault that its password opened.
	seal []byte
	// chat is set if it has no use for folders.
	chat    bool
	revoke  sync.Once
	revoked chan struct{}
}

func (g *guest) dismiss() { g.revoke.Do(func() { close(g.revoked) }) }

// stay is the time for which one account is open.
type stay struct {
	host *Host
	name keys.Name

	// ready is closed once agent or failure is set, and over once the cache is free.
	ready, over chan struct{}
	agent       *ua.Agent
	failure     error

	// emptied signals that the last guest has left since it was last read.
	emptied chan struct{}
	noting  sync.Mutex // held by noteWaiting
	// changing is held from a look at the vault until the change that rests on it.
	changing sync.Mutex
	// The host's mutex guards these. No guest enters once ending is set.
	guests map[*guest]bool
	ending bool
}

func newStay(h *Host, name keys.Name) *stay {
	return &stay{
		host: h, name: name, guests: map[*guest]bool{},
		ready: make(chan struct{}), over: make(chan struct{}), emptied: make(chan struct{}, 1),
	}
}

func (s *stay) run(own secrets) {
	defer s.forget()
	if s.failure = s.open(own); s.failure != nil {
		s.end()
		close(s.ready)
		return
	}
	defer s.agent.Close()
	s.suit()
	ctx, stop := context.WithCancelCause(s.host.ctx)
	var beside sync.WaitGroup
	// Refresh waits only for an agent that is known to run, as one is that has
	// signalled a change.
	running := s.agent.Changed()
	beside.Go(func() { stop(s.agent.Run(ctx)) })
	beside.Go(func() { s.watch(ctx) })
	select {
	case <-running:
	case <-time.After(startPatience):
	}
	close(s.ready)
	s.keep(ctx)
	s.end()
	stop(nil)
	beside.Wait()
	if cause := context.Cause(ctx); s.host.ctx.Err() != nil {
		s.lastFlush()
	} else if !errors.Is(cause, context.Canceled) && !wire.IsDisabled(cause) {
		s.warn(cause)
	}
}

func (s *stay) open(own secrets) error {
	config := s.host.config
	ring, err := own.ring(s.host.ctx, config.Operator, s.name)
	if err != nil {
		return err
	}
	// The agent would meet a revoked device only after the login had succeeded.
	line, err := config.Dial(ring.Signer().Public())
	if err != nil {
		return fmt.Errorf("connecting a hosted account: %w", err)
	}
	line.Close()
	s.agent, err = ua.OpenHosted(device.Config{
		Dir: cacheDir(config.Dir, s.name), Ring: ring, Host: config.Dial, Commons: s.host.commons, Lender: config.Hatch,
		Copies: copiesOf(config.Copies, s.name),
	}, ua.Options{Warn: s.warn, Clock: config.Clock})
	return err
}

func (s *stay) warn(err error) {
	s.host.config.Log.Warn("trouble in a hosted account", "user", s.name, "error", err)
}

// keep returns once the account has no login and nothing left to send, or ctx ends.
// Until then the agent runs, so a guest who comes back does not wait.
func (s *stay) keep(ctx context.Context) {
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-s.emptied:
			if err := s.agent.Flush(ctx); err != nil && ctx.Err() == nil {
				s.warn(err)
			}
		}
		// Only this agent can send what is left, and the sender has been told that it will.
		if s.noteWaiting() {
			again = time.After(lookEvery)
		} else if s.endIfEmpty() {
			return
		}
	}
}

func (s *stay) lastFlush() {
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if err := s.agent.Flush(ctx); err != nil {
		s.warn(err)
	}
	s.noteWaiting()
}

// watch dismisses the guests whose passwords have gone, and notes mail that waits.
func (s *stay) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
		s.noteWaiting()
		s.suit()
		// Guests first: one who enters later may have a password that is newer than the vault.
		guests := s.present()
		vault, err := wire.Hosted.Call(ctx, s.host.config.Operator, s.name)
		for _, g := range guests {
			if (err == nil || errors.Is(err, wire.NotFound)) && !holds(vault, g.seal) {
				g.dismiss()
			}
		}
	}
}

func (s *stay) present() []*guest {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	return slices.Collect(maps.Keys(s.guests))
}

// suit tells the open agent whether its guests only chat, and reports whether that is a change.
func (s *stay) suit() (changed bool) {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	only := true
	for g := range s.guests {
		only = only && g.chat
	}
	return len(s.guests) > 0 && s.agent.ChatOnly(only)
}

func (s *stay) leave(g *guest) {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	if delete(s.guests, g); len(s.guests) == 0 && len(s.emptied) == 0 {
		s.emptied <- struct{}{}
	}
}

// endIfEmpty ends the stay, unless there has been a guest since the last flush.
func (s *stay) endIfEmpty() bool {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.ending = len(s.guests) == 0 && len(s.emptied) == 0
	return s.ending
}

// end dismisses whoever is left.
func (s *stay) end() {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.ending = true
	for g := range s.guests {
		g.dismiss()
	}
}

func (s *stay) forget() {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.stays, s.name)
	close(s.over)
}
