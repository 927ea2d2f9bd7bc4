package courier

import (
	"context"
	"errors"
	"time"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// How many messages the relay is given at once: in all, and for one domain.
const (
	mailsAtOnce    = 100
	mailsPerDomain = 4
)

// relayStep gives the relay the next message that is due, if the domain may have
// another, and does not wait for the result.
func (r *round) relayStep(ctx context.Context) (outbound.Due, error) {
	if len(r.slots) == cap(r.slots) {
		return outbound.Due{}, nil
	}
	// The queue is read only once it is this domain's turn, so that a post which
	// was cancelled during the wait stays behind.
	if err := r.courier.relaying.Acquire(ctx, 1); err != nil {
		return outbound.Due{}, err
	}
	aside := r.setAside()
	due, err := outbound.DueMailFor(r.courier.Store, r.to.Domain, func(id target.EntryID) bool { return aside[id] })
	if err != nil || len(due.Items) == 0 {
		r.courier.relaying.Release(1)
		return outbound.Due{Next: due.Next}, err
	}
	r.slots <- struct{}{}
	r.putAside(due.Items, true)
	r.courier.work.Go(func() {
		r.record(ctx, r.relay(ctx, due))
		r.courier.relaying.Release(1)
		<-r.slots
		r.putAside(due.Items, false)
		r.wake()
	})
	return due.Due, nil
}

func (r *round) putAside(items []target.Item, aside bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range items {
		if aside {
			r.aside[item.Entry.ID()] = true
		} else {
			delete(r.aside, item.Entry.ID())
		}
	}
}

// relay tries one message, and returns the attempts that are worth recording.
func (r *round) relay(ctx context.Context, due outbound.DueMail) []tables.Attempt {
	first := due.Items[0]
	if len(due.Withdrawn) > 0 {
		return r.cancel(due.Withdrawn)
	}
	results := r.courier.Relay.Send(ctx, wire.Consignment{
		From: due.From, Former: due.Former, Domain: r.to.Domain, Items: due.Items, Chunks: r.chunks(first), Migrating: r.courier.Migrating, Mailing: due.Mailing,
	})
	var attempts []tables.Attempt
	for i, item := range due.Items {
		attempt, result := tables.Attempt{Entry: item.Entry.ID()}, errNoResult
		if len(results) == len(due.Items) {
			result = results[i]
		}
		if result != nil {
			if ctx.Err() != nil && !wire.Final(result) {
				continue // The failure is this server's stopping, not the other's.
			}
			attempt.Refusal = wire.AsError(result).Tamed()
		}
		attempts = append(attempts, attempt)
	}
	return attempts
}

var errNoResult = errors.New("the gateway gave no result")

// record insists, even while the server stops: SMTP cannot tell a repeat from a
// new message, so a delivery that is not recorded is made twice.
func (r *round) record(ctx context.Context, attempts []tables.Attempt) {
	const pause = 5 * time.Second
	for {
		news, err := store.Do(r.courier.Store, outbound.Conclude{Attempts: attempts, Internet: true})
		if err == nil {
			r.courier.Journal.Note(news...)
			return
		}
		r.courier.Log.Error("cannot record a delivery", "domain", r.to, "error", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
