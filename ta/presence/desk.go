package presence

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// listenWait is how long a listener's request is held when there is no news.
const listenWait = 5 * time.Second

// Config is what a desk needs. It only reads the store.
type Config struct {
	Domain keys.Domain
	Store  *store.Store
	Peers  *peers.Pool
	Clock  func() time.Time
}

// Desk serves the operations of presence, and checks the rights that they take.
// It is safe for concurrent use.
type Desk struct {
	Config
	hall *hall
	ctx  context.Context // ends the sending to other agents
	work sync.WaitGroup
	// probes bounds the requests that nobody waits for.
	probes *semaphore.Weighted
}

// New returns a desk that works until ctx ends.
func New(ctx context.Context, config Config) *Desk {
	return &Desk{Config: config, hall: newHall(config.Clock), ctx: ctx, probes: semaphore.NewWeighted(maxProbes)}
}

// Tidy frees what has lapsed. Call it now and then.
func (d *Desk) Tidy() { d.hall.tidy() }

// Wait returns once the desk, whose context has ended, has stopped sending.
func (d *Desk) Wait() { d.work.Wait() }

func (d *Desk) now() tism.Time { return tism.At(d.Clock()) }

// mayRead returns the homes at which a party's request may be served. That of another agent is never passed on.
func (d *Desk) mayRead(by Party, listing wire.Listing) (*target.Charter, []keys.Domain, error) {
	if by.Agent == "" {
		followed, err := reading.Target(d.Store, by.Account, listing.Target)
		if err != nil {
			return nil, nil, err
		}
		return &followed.Charter, followed.Charter.Policy.Homes(), nil
	}
	t, err := d.Store.Target(listing.Target)
	switch {
	case err != nil && !errors.Is(err, wire.NotFound):
		return nil, nil, err
	case err != nil, listing.Grant == nil, !t.AtHome():
		// One answer for all, or a stranger could learn what users here follow.
		return nil, nil, wire.Denied.Wrap(target.ErrNoGrant)
	}
	return &t.Charter, []keys.Domain{d.Domain}, wire.Denied.Wrap(listing.Grant.Verify(&t.Charter, by.Key, d.now()))
}

// Attend serves [wire.Attend].
func (d *Desk) Attend(ctx context.Context, by Party, a wire.Attendance) (wire.Nothing, error) {
	if len(a.Lease) > target.MaxLease {
		return wire.Nothing{}, wire.TooLarge.Errorf("a lease may be %d bytes at most", target.MaxLease)
	}
	charter, homes, err := d.mayRead(by, a.Listing)
	if err != nil {
		return wire.Nothing{}, err
	}
	if charter.Policy.Phase != target.Open || charter.Alive(d.now()) != nil {
		return wire.Nothing{}, wire.Closed.Wrap(target.ErrClosed)
	}
	// The seat is here before the home hears of it, so nothing that it sends is missed.
	if err := d.hall.attend(by, a); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, d.tellHomes(ctx, homes, a)
}

// Present serves [wire.Present].
func (d *Desk) Present(ctx context.Context, by Party, r wire.PresentRequest) (wire.Presence, error) {
	_, homes, err := d.mayRead(by, r.Listing)
	if err != nil {
		return wire.Presence{}, err
	}
	return d.askHomes(ctx, homes, r)
}

// Listen serves [wire.Listen].
func (d *Desk) Listen(ctx context.Context, by Party, r wire.ListenRequest) (wire.Heard, error) {
	if _, _, err := d.mayRead(by, wire.Listing{Target: r.Target}); err != nil {
		return wire.Heard{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, listenWait)
	defer cancel()
	for {
		heard, news, err := d.hall.heard(by, r)
		if err != nil || len(heard.Items) > 0 {
			return heard, err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return heard, nil
		}
	}
}
