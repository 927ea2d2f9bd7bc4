package ua

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
)

// doChores tells the agent of every change that this device has made to the
// user's own targets. If one has to wait, the error says why.
func (a *Agent) doChores(ctx context.Context) error {
	for {
		round, err := a.choreRound(ctx)
		// Deletions go on behind a chore that waits, and may have made room for it.
		if err == nil || cutOff(err) || !round.Overtaken {
			return err
		}
	}
}

func (a *Agent) choreRound(ctx context.Context) (round replica.Round, waiting error) {
	record := func(session) {}
	for {
		var errand replica.Errand
		var more bool
		if err := a.apply(func(s session) { record(s); errand, more = s.NextErrand(round) }); err != nil {
			return round, err
		}
		if !more {
			return round, waiting
		}
		switch confirmed, err := a.runErrand(ctx, errand); {
		case err == nil:
			record, round.Overtaken = func(s session) { s.FinishErrand(errand, confirmed) }, waiting != nil
		case cutOff(err):
			return round, err
		case len(errand.Posts) > 1:
			record, round.Singly = func(session) {}, true
		default:
			record = func(s session) {
				if !s.RefusedErrand(errand, err) {
					round.PassOver(errand)
					waiting = fmt.Errorf("a change made on this device has to wait: %w", err)
				}
			}
		}
	}
}

func (a *Agent) runErrand(ctx context.Context, e replica.Errand) (wire.Cursor, error) {
	if e.Enact != nil {
		return wire.Enact.Call(ctx, a.home, *e.Enact)
	}
	submitted, err := wire.Submit.Call(ctx, a.home, e.Posts)
	return submitted.Witness, err
}

// cutOff reports whether an error is not the agent's refusal of one request, but
// says that this device cannot talk to it at all.
func cutOff(err error) bool {
	_, answered := errors.AsType[*wire.Error](err)
	return err != nil && !answered || errors.Is(err, wire.Denied)
}
