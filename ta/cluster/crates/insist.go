package crates

import (
	"cmp"
	"context"
	"errors"
	"time"
)

var errSilent = errors.New("no answer")

// insist returns the first success of a request, which it makes again and again until
// its patience ends. It never waits out one that has gone to a silent node, and never
// gives up on one that is only slow. The pause starts at first, and grows to writeAgain.
func insist[R any](ctx context.Context, first time.Duration, ask func(context.Context) (R, error)) (none R, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	type answer struct {
		value R
		err   error
	}
	answers := make(chan answer)
	var failure error
	for pause, again := first, time.After(0); ; {
		select {
		case <-again:
			go func() {
				value, err := ask(ctx)
				select {
				case answers <- answer{value, err}:
				case <-ctx.Done():
				}
			}()
			again, pause = time.After(pause), min(pause*3/2, writeAgain)
		case a := <-answers:
			if a.err == nil {
				return a.value, nil
			} else if ctx.Err() == nil {
				failure = a.err
			}
		case <-ctx.Done():
			return none, cmp.Or(failure, errSilent)
		}
	}
}
