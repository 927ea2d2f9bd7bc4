package ua

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/live"
	"example.org/ums/ua/internal/replica"
)

// Attendee is someone who is online in a target: an Address, the Trust in it, and
// their Away text if they have one.
type Attendee = live.Attendee

// Present returns who is online in a room or live target, in order of address:
// those with an agent in [Agent.Run] or [Agent.Tail]. A target of another kind
// gives [wire.Unsupported].
func (a *Agent) Present(ctx context.Context, name string) ([]Attendee, error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	switch {
	case err != nil:
		return nil, err
	case !live.HasPresence(t):
		return nil, wire.Unsupported.Errorf("%q is a %s; only a room or a live target shows who is online", t.Title.Name, t.Title.Kind)
	case !t.Reads():
		return nil, fmt.Errorf("seeing who is in %q: %w", t.Title.Name, target.ErrNotReader)
	}
	return live.Present(ctx, a.device, t)
}

// Shown reports whether others may see that the user is online. At first they may.
func (a *Agent) Shown() (bool, error) {
	return viewFull(a, func(s session) (bool, error) { return live.Shown(s.Tx), nil })
}

// SetShown decides that for all of the user's devices. One that is running heeds
// it within ten seconds of hearing.
func (a *Agent) SetShown(shown bool) error {
	return a.updateFull(func(s session) error { live.Show(s.Tx, shown); return nil })
}

// SetAway gives others a reason for which the user is online but not attending: one
// line of up to [target.MaxAway] bytes, or none to take it back. It is shown at once, in
// every room, for as long as this agent is open and runs.
func (a *Agent) SetAway(text string) error {
	if err := target.CheckAway(text); err != nil {
		return wire.Invalid.Wrap(err)
	}
	a.device.Away.Set(text)
	return nil
}

// Away returns what SetAway was last given.
func (a *Agent) Away() string { return a.device.Away.Text() }

// attend shows the user as online until leave is called. Arrived waits, briefly,
// until that has been tried.
func (a *Agent) attend(ctx context.Context) (arrived, leave func()) {
	const patience = 2 * time.Second
	ctx, stop := context.WithCancel(ctx)
	tried := make(chan struct{})
	var attending sync.WaitGroup
	attending.Go(func() { live.Attend(ctx, a.device, sync.OnceFunc(func() { close(tried) })) })
	arrived = func() {
		select {
		case <-tried:
		case <-time.After(patience):
		}
	}
	return arrived, func() { stop(); attending.Wait() }
}
