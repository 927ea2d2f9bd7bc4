package device

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
)

// DoChores tells the agent of every change that this device has made to the
// user's own targets. If one has to wait, the error says why.
func (d *Device) DoChores(ctx context.Context) error {
	for {
		round, err := d.choreRound(ctx)
		// Deletions go on behind a chore that waits, and may have made room for it.
		if err == nil || CutOff(err) || !round.Overtaken {
			return err
		}
	}
}

func (d *Device) choreRound(ctx context.Context) (round replica.Round, waiting error) {
	record := func(Tx) {}
	for {
		var errand replica.Errand
		var more bool
		if err := d.Apply(func(s Tx) { record(s); errand, more = s.NextErrand(round) }); err != nil {
			return round, err
		}
		if !more {
			return round, waiting
		}
		switch confirmed, err := d.runErrand(ctx, errand); {
		case err == nil:
			record, round.Overtaken = func(s Tx) { s.FinishErrand(errand, confirmed) }, waiting != nil
		case CutOff(err):
			return round, err
		case len(errand.Posts) > 1:
			record, round.Singly = func(Tx) {}, true
		default:
			record = func(s Tx) {
				if !s.RefusedErrand(errand, err) {
					round.PassOver(errand)
					waiting = fmt.Errorf("a change made on this device has to wait: %w", err)
				}
			}
		}
	}
}

func (d *Device) runErrand(ctx context.Context, e replica.Errand) (wire.Cursor, error) {
	if e.Enact != nil {
		return wire.Enact.Call(ctx, d.Home, *e.Enact)
	}
	submitted, err := wire.Submit.Call(ctx, d.Home, e.Posts)
	return submitted.Witness, err
}

// CutOff reports whether an error is not the agent's refusal of one request, but
// says that this device cannot talk to it at all.
func CutOff(err error) bool {
	_, answered := errors.AsType[*wire.Error](err)
	return err != nil && !answered || errors.Is(err, wire.Denied)
}
