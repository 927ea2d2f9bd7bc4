package device

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// How long a device waits without a sign from the agent: a wake can be lost, and
// none comes for a foreign target or for a post that is still on this device.
const (
	pollEvery  = 10 * time.Second
	retryEvery = time.Second
	// refreshPatience is how long a mail client is kept waiting for the agent.
	refreshPatience = 2 * time.Second
	// quickTries is how many tries at a cluster come before the pauses begin to grow.
	// They outlast an election.
	quickTries = 60
)

// beacon tells any number of waiters of an event.
type beacon struct {
	mu   sync.Mutex // guards next
	next chan struct{}
}

// wait returns a channel that the next signal closes.
func (b *beacon) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// take returns what signals to those who are waiting now, and to no later ones.
func (b *beacon) take() (signal func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	waiting := b.next
	if b.next = nil; waiting == nil {
		return func() {}
	}
	return func() { close(waiting) }
}

func (b *beacon) signal() { b.take()() }

// pump is the state of Run.
type pump struct {
	// live is set while it runs, and has not found the agent out of reach.
	live   atomic.Bool
	nudges chan struct{}
	rounds beacon
	// back tells the second loop of a new connection, for which mail has waited. Dials
	// is the connection's count, as the first loop last saw it.
	back  chan struct{}
	dials atomic.Int64
}

// Changed returns a channel that is closed when the cache may next have changed.
func (d *Device) Changed() <-chan struct{} { return d.changes.wait() }

// Online reports whether Run runs, and has not found the agent out of reach.
func (d *Device) Online() bool { return d.pump.live.Load() }

// Refresh has Run exchange changes with the agent now, and waits briefly for that.
func (d *Device) Refresh(ctx context.Context) {
	done := d.pump.rounds.wait()
	if d.nudge(); d.pump.live.Load() {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(refreshPatience):
		}
	}
}

func (d *Device) nudge() {
	select {
	case d.pump.nudges <- struct{}{}:
	default:
	}
}

// Run keeps the device in step until ctx ends, or the agent refuses the device.
// News, and what the user does to their own mail, go by one loop. What may be
// slow goes by another: look-ups, uploads, and the homes of foreign targets.
func (d *Device) Run(ctx context.Context) error {
	d.pump.live.Store(true)
	defer d.pump.rounds.signal()
	defer d.pump.live.Store(false)
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return d.repeat(ctx, d.pump.nudges, d.exchange) })
	loops.Go(func() error {
		for pause := retryEvery; ; pause = d.pause() {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-d.pump.back:
			case <-time.After(pause):
			}
			if err := d.Sync(ctx); ctx.Err() == nil && !errors.Is(err, uplink.ErrOffline) && !errors.Is(err, replica.ErrMoved) {
				d.Warn(err)
			}
		}
	})
	return loops.Wait()
}

// exchange is one round of Run's first loop.
func (d *Device) exchange(ctx context.Context, connect func() error) (done bool, trouble, _ error) {
	defer d.pump.rounds.take()()
	defer d.changes.signal() // Another process may have written to the cache.
	if trouble = connect(); trouble == nil {
		trouble = d.CatchUp(ctx)
	}
	d.pump.live.Store(!errors.Is(trouble, uplink.ErrOffline))
	if trouble == nil {
		d.noteReturn()
	}
	if chores, _ := Peek(d, Tx.HasChores); chores && trouble == nil {
		// Filing waits for nobody's word, so readers need not wait for this.
		d.changes.signal()
		trouble = d.DoChores(ctx)
	}
	if trouble == nil {
		trouble = d.alert(ctx, false)
	}
	return false, trouble, nil
}

// noteReturn has the outbox tried at once if a broken connection has been replaced.
func (d *Device) noteReturn() {
	dials := d.Home.Dials()
	if d.pump.dials.Swap(dials) == dials || dials == 1 {
		return
	}
	if waiting, _ := Peek(d, Tx.HasUnsent); waiting {
		select {
		case d.pump.back <- struct{}{}:
		default:
		}
	}
}

// Watch syncs whenever there may be news, and calls look after each try, until
// look is done or fails.
func (d *Device) Watch(ctx context.Context, look func() (done bool, err error)) error {
	return d.repeat(ctx, nil, func(ctx context.Context, connect func() error) (done bool, trouble, err error) {
		if trouble = connect(); trouble == nil {
			trouble = d.Sync(ctx)
		}
		if ctx.Err() == nil && !errors.Is(trouble, wire.Denied) {
			done, err = look()
		}
		return done, trouble, err
	})
}

// A round calls connect, and then does what it can. Its trouble makes the next
// come after a pause that grows, and its error ends them.
type round func(ctx context.Context, connect func() error) (done bool, trouble, err error)

// repeat makes a round whenever there may be news, or a nudge comes.
func (d *Device) repeat(ctx context.Context, nudges <-chan struct{}, next round) error {
	for failures := 0; ; {
		var wakes, died <-chan struct{}
		done, trouble, err := next(ctx, func() (err error) {
			wakes, died, err = d.Home.News(ctx)
			return err
		})
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(trouble, wire.Denied), errors.Is(trouble, replica.ErrMoved):
			return trouble
		case trouble == nil:
			failures = 0
		default:
			if failures++; failures == 1 {
				d.Warn(trouble)
			}
		}
		if done || err != nil {
			return err
		}
		pause := pollEvery
		if nudges == nil {
			pause = d.pause()
		}
		if steps := failures; steps > 0 {
			if errors.Is(trouble, uplink.ErrOffline) && d.Home.Several() {
				steps = max(1, steps-quickTries)
			}
			pause = min(time.Duration(steps)*retryEvery/4, pollEvery)
		}
		if CutOff(trouble) {
			wakes, died = nil, nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-nudges:
		case <-wakes:
		case <-died:
		case <-time.After(pause):
		}
	}
}

// pause returns how long until the next sync: less while mail waits to leave.
func (d *Device) pause() time.Duration {
	if waiting, _ := Peek(d, Tx.HasUnsent); waiting {
		return 2 * retryEvery
	}
	return pollEvery
}
