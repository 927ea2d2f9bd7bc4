package ua

import (
	"context"
	"errors"
	"time"

	"example.org/ums/ta/wire"
)

// How long watch waits without a sign from the agent: a wake can be lost, and
// none comes for a foreign target or for a post that is still on this device.
const (
	pollEvery  = 10 * time.Second
	retryEvery = time.Second
)

// watch syncs whenever there may be news, and calls look after each try, until
// look is done or fails.
func (a *Agent) watch(ctx context.Context, look func() (done bool, err error)) error {
	for failures := 0; ; {
		wakes, died, err := a.home.news(ctx)
		if err == nil {
			err = a.Sync(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, wire.Denied):
			return err
		case err == nil:
			failures = 0
		default:
			if failures++; failures == 1 {
				a.warn(err)
			}
		}
		if done, err := look(); done || err != nil {
			return err
		}
		pause := pollEvery
		if waiting, _ := peek(a, session.HasUnsent); waiting {
			pause = 2 * retryEvery
		}
		if failures > 0 {
			wakes, died, pause = nil, nil, min(time.Duration(failures)*retryEvery/4, pollEvery)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-wakes:
		case <-died:
		case <-time.After(pause):
		}
	}
}
