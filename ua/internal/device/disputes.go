package device

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
)

// DropDisputed cuts each trail down to what follows its last disputed notice. The root key
// alone stands in for an agent that is gone, so such a notice is disputed by an agent that
// answers and has not got it. Otherwise someone whose account has been disabled or removed
// could lead away the mail for an address that is no longer theirs.
func (d *Device) DropDisputed(ctx context.Context, trails ...*people.Trail) error {
	const atOnce = 16
	byRoot := func(n target.MoveNotice) bool { return n.ByRoot }
	if !slices.ContainsFunc(trails, func(t *people.Trail) bool { return slices.ContainsFunc(*t, byRoot) }) {
		return nil
	}
	type answer struct {
		moves   target.Moves
		silence error
	}
	answers, err := Peek(d, func(s Tx) map[keys.Address]*answer {
		due := map[keys.Address]*answer{}
		for _, trail := range trails {
			for _, n := range *trail {
				// Only a notice that could be followed is worth a question, so no stranger holds up a sync.
				if pin, _ := s.Pinned(n.From.Address); n.ByRoot && pin == n.Identity.Root && s.Present(n.From.Address) == n.From.Address {
					due[n.From.Address] = &answer{}
				}
			}
		}
		return due
	})
	if err != nil {
		return err
	}
	var asks errgroup.Group
	asks.SetLimit(atOnce)
	for address, a := range answers {
		asks.Go(func() error {
			a.moves, a.silence = wire.MovesOf.Call(ctx, d.Home, address)
			return ctx.Err()
		})
	}
	if err := asks.Wait(); err != nil {
		return err
	}
	for _, trail := range trails {
		for i, n := range slices.Backward(*trail) {
			if a := answers[n.From.Address]; n.ByRoot && a != nil && a.silence == nil && !slices.Contains(a.moves, n) {
				*trail = (*trail)[i+1:]
				break
			}
		}
	}
	return nil
}
