package ua

import (
	"context"
	"fmt"
	"sync"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/outbox"
)

// lookUpAll finds the ways to recipients, and returns the failures.
func (a *Agent) lookUpAll(ctx context.Context, all []outbox.Recipient) map[outbox.Recipient]error {
	const atOnce = 16
	results, turns := make([]error, len(all)), make(chan struct{}, atOnce)
	var lookups sync.WaitGroup
	for i, r := range all {
		turns <- struct{}{}
		lookups.Go(func() {
			results[i] = a.lookUp(ctx, r)
			<-turns
		})
	}
	lookups.Wait()
	failures := map[outbox.Recipient]error{}
	for i, err := range results {
		if err != nil {
			failures[all[i]] = err
		}
	}
	return failures
}

func (a *Agent) lookUp(ctx context.Context, r outbox.Recipient) error {
	if lasting, err := peek(a, func(s session) bool { return s.lasting(r) }); lasting || err != nil {
		return err
	}
	if r.Address != "" {
		return a.takeCard(ctx, r.Address)
	}
	charter, err := a.describe(ctx, wire.Place{Target: r.Invite.Target, Home: r.Invite.Home})
	if err != nil {
		return fmt.Errorf("%s: %w", r.Label, err)
	}
	if _, err := target.Unlock(charter.Descriptor, r.Invite.Secrets()); err != nil {
		return wire.Denied.Errorf("the invite does not fit %s: %v", r.Label, err)
	}
	return nil
}

// lasting reports whether the way to a recipient needs no look-up.
func (s session) lasting(r outbox.Recipient) bool {
	way, _ := s.WayTo(r)
	return way.Lasting
}
