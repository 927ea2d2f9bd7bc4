package ua

import (
	"context"
	"errors"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Executor carries out the handover of targets, with the operator's powers.
type Executor interface {
	// Move has the server put targets in the heir's account, and returns their charters.
	Move(context.Context, []target.ID) ([]target.Charter, error)
	// Tell brings the heir bodies of the type tism.Bequest, in order.
	Tell(context.Context, [][]byte) error
	// Done hears how it has gone with each target.
	Done(name string, failure error)
}

// Bequeath gives all of the user's named targets to an heir, keys and all, and leaves them.
// It is for a hosted account that has synced, and goes on from where an earlier call stopped.
func (a *Agent) Bequeath(ctx context.Context, to Executor) error {
	var chains [][]target.ID
	err := a.updateFull(func(s session) error {
		for _, t := range s.Named() {
			switch charter, known := s.Charter(t.ID); {
			case !t.Owns() || known && charter.Alive(s.Now) != nil:
			case s.PresentTitle(t).Rotating:
				to.Done(t.Title.Name, errors.New("its rotation waits for a home that is out of reach"))
			default:
				s.GiveUp(s.roster().Legacy(t))
			}
		}
		chains = s.Wills()
		return nil
	})
	if err == nil {
		err = a.Flush(ctx)
	}
	for i := 0; i < len(chains) && err == nil; i++ {
		var name string
		if name, err = peek(a, func(s session) string { t, _ := s.Held(chains[i][0]); return t.Title.Name }); err == nil {
			to.Done(name, a.execute(ctx, chains[i], to))
			err = ctx.Err()
		}
	}
	return err
}

func (a *Agent) execute(ctx context.Context, links []target.ID, to Executor) error {
	var charters []target.Charter
	for some := range slices.Chunk(links, wire.MaxBequeathed) {
		moved, err := to.Move(ctx, some)
		if err != nil {
			return err
		}
		charters = append(charters, moved...)
	}
	bodies, err := peek(a, func(s session) [][]byte { return s.roster().Bequests(charters) })
	if err != nil {
		return err
	}
	if err := to.Tell(ctx, bodies); err != nil {
		return err
	}
	if err := a.apply(func(s session) { s.Executed(links[0]) }); err != nil {
		return err
	}
	return a.Flush(ctx)
}
