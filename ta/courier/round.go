package courier

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/internal/parallel"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// lookEvery is how often a round looks whether a retry has become due.
	lookEvery = 500 * time.Millisecond
	// hastenGap is the least time between two retries of a whole queue, so that
	// a peer cannot keep the writer busy by coming and going.
	hastenGap = 10 * time.Second
)

// round delivers one destination's queue.
type round struct {
	courier *Courier
	to      tables.Destination
	nudged  chan struct{}
	// down is set while the domain is out of reach; hasten asks for a retry of
	// its whole queue.
	down, hasten atomic.Bool
	hastened     time.Time
	// unconnected is set while the last try to connect has failed.
	unconnected atomic.Bool
	// missed is set while the log's last word on the domain is that it is out of reach.
	missed atomic.Bool

	slots chan struct{} // one for each body, or internet mail, being sent

	mu sync.Mutex // guards uploads and aside
	// uploads has the items that wait for each body; aside, the IDs of all
	// that are being sent beside the round.
	uploads map[tism.ID][]target.Item
	aside   map[target.EntryID]bool
}

func newRound(c *Courier, to tables.Destination) *round {
	slots := bodiesAtOnce
	if to.Internet {
		slots = mailsPerDomain
	}
	return &round{
		courier: c, to: to, nudged: make(chan struct{}, 1), slots: make(chan struct{}, slots),
		uploads: map[tism.ID][]target.Item{}, aside: map[target.EntryID]bool{},
	}
}

func (r *round) wake() {
	select {
	case r.nudged <- struct{}{}:
	default:
	}
}

func (r *round) run(ctx context.Context) {
	for ctx.Err() == nil {
		aside := r.setAside()
		due, err := r.step(ctx, aside)
		switch {
		case err != nil && ctx.Err() == nil:
			r.courier.Log.Error("cannot work the queue", "domain", r.to, "error", err)
		case len(due.Items) > 0:
			continue
		case due.Next == 0 && len(aside) == 0 && r.courier.retire(r):
			return
		}
		select {
		case <-ctx.Done():
		case <-r.nudged:
		case <-time.After(lookEvery):
		}
	}
}

// step makes one request's worth of deliveries.
func (r *round) step(ctx context.Context, aside map[target.EntryID]bool) (outbound.Due, error) {
	if r.mayHasten() && r.hasten.Swap(false) {
		r.hastened = r.courier.Clock()
		if _, err := r.courier.Hasten(r.to); err != nil {
			return outbound.Due{}, err
		}
	}
	if r.to.Internet {
		return r.relayStep(ctx)
	}
	due, err := outbound.DueFor(r.courier.Store, r.to.Domain, func(id target.EntryID) bool { return aside[id] })
	if err == nil && len(due.Withdrawn) > 0 {
		err = r.conclude(ctx, r.cancel(due.Withdrawn))
	}
	if err != nil || len(due.Items) == 0 {
		return due, err
	}
	// If the domain is back, the posts that have waited for it must go before these. That
	// a request has failed is no such reason: the fault may lie with one of those posts.
	if r.unconnected.Load() && r.mayHasten() {
		if _, err := r.connect(ctx); err != nil {
			return due, r.conclude(ctx, r.finish(ctx, due.Items, make([]tables.Attempt, len(due.Items)), err))
		}
		r.down.Store(false)
		r.hasten.Store(true)
		return due, nil
	}
	var concluded []tables.Attempt
	for i, attempt := range r.deliver(ctx, due.Items) {
		if !errors.Is(attempt.Refusal, wire.NeedBody) || !r.upload(ctx, due.Items[i]) {
			concluded = append(concluded, attempt)
		}
	}
	return due, r.conclude(ctx, concluded)
}

// cancel returns the attempts that take entries out of the queue untried.
func (r *round) cancel(ids []target.EntryID) (attempts []tables.Attempt) {
	for _, id := range ids {
		attempts = append(attempts, tables.Attempt{Entry: id, Home: r.to.Domain, Verdict: tables.Verdict{Refusal: wire.Cancelled.Errorf("withdrawn")}})
	}
	return attempts
}

func (r *round) mayHasten() bool { return r.courier.Clock().Sub(r.hastened).Abs() >= hastenGap }

func (r *round) conclude(ctx context.Context, attempts []tables.Attempt) error {
	if ctx.Err() != nil {
		return ctx.Err() // The failures are this server's stopping, not the peer's.
	}
	news, err := store.Do(r.courier.Store, outbound.Conclude{Attempts: attempts})
	r.courier.Journal.Note(news...)
	return err
}

// deliver tries items once, and returns an attempt for each.
func (r *round) deliver(ctx context.Context, items []target.Item) []tables.Attempt {
	attempts := make([]tables.Attempt, len(items))
	send := r.deliverThere
	if r.to.Domain == r.courier.Domain {
		send = r.deliverHere
	}
	return r.finish(ctx, items, attempts, send(ctx, items, attempts))
}

// finish completes the attempts of one try, which err has spoiled unless it is nil.
func (r *round) finish(ctx context.Context, items []target.Item, attempts []tables.Attempt, err error) []tables.Attempt {
	r.noteReach(ctx, err)
	for i, item := range items {
		if attempts[i].Entry, attempts[i].Home = item.Entry.ID(), r.to.Domain; err != nil {
			attempts[i].Refusal = err
		}
	}
	return attempts
}

func (r *round) noteReach(ctx context.Context, err error) {
	if wasDown := r.down.Swap(err != nil); wasDown && err == nil {
		r.hasten.Store(true)
	}
	switch missed := r.missed.Swap(err != nil); {
	case err != nil && !missed && ctx.Err() == nil:
		r.courier.Log.Warn("delivery waits", "domain", r.to, "error", err)
	case err == nil && missed:
		r.courier.Log.Info("delivery resumes", "domain", r.to)
	}
}

func (r *round) deliverHere(_ context.Context, items []target.Item, attempts []tables.Attempt) error {
	// A post may have been queued for other homes before its target came here.
	var verified intake.Deliver
	var places []int
	for i, item := range items {
		if attempts[i].Refusal = r.courier.Verify(item); attempts[i].Refusal == nil {
			verified.Items, places = append(verified.Items, item), append(places, i)
		}
	}
	verdicts, err := store.Do(r.courier.Store, verified)
	for i, verdict := range verdicts {
		attempts[places[i]].Verdict = verdict
	}
	return err
}

func (r *round) deliverThere(ctx context.Context, items []target.Item, attempts []tables.Attempt) error {
	conn, deliveries, err := peers.Outlast(ctx, func() (*peers.Conn, error) { return r.connect(ctx) }, wire.Deliver, items)
	if conn == nil {
		return err
	}
	if err == nil && len(deliveries) != len(items) {
		err = errors.New("its answer does not fit the request")
	}
	if err != nil {
		// Only an answer for one item can fail that item.
		conn.Close()
		return wire.Unavailable.Wrap(err)
	}
	parallel.Each(len(items), func(i int) { attempts[i] = judge(conn, items[i].Entry.Header, deliveries[i]) })
	latest := map[target.ID]*target.Charter{}
	for i, delivery := range deliveries {
		id := items[i].Entry.Target
		if c := delivery.Latest; c != nil && latest[id] == nil && c.ID() == id && c.Verify() == nil {
			latest[id] = c
		}
		attempts[i].Latest = latest[id]
	}
	return nil
}

func (r *round) connect(ctx context.Context) (*peers.Conn, error) {
	conn, err := r.courier.Peers.Connect(ctx, r.to.Domain)
	r.unconnected.Store(err != nil)
	if errors.Is(err, wire.NoAgent) {
		// The target was there once, so its agent may yet be found again.
		return nil, wire.Unavailable.Wrap(err)
	}
	return conn, err
}

// judge believes a home only as far as it has signed.
func judge(home *peers.Conn, entry target.Header, d wire.Delivery) tables.Attempt {
	var attempt tables.Attempt
	switch {
	case d.Error != nil:
		attempt.Refusal = d.Error.Tamed()
	case d.Receipt == nil || d.Receipt.Verify(home.Key, home.Domain, entry) != nil,
		d.Charter != nil && (d.Charter.ID() != entry.Target || d.Charter.Verify() != nil):
		attempt.Refusal = wire.Unavailable.Errorf("%s gave no valid receipt", home.Domain)
	default:
		attempt.Receipt, attempt.Uncopied = d.Receipt, d.Charter
	}
	return attempt
}
