package homes

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

const (
	// abandonAfter is how long a policy is offered to an agent that it does not name.
	abandonAfter = 30 * 24 * time.Hour
	// heraldsAtOnce bounds the correspondents of one target that are told at a time.
	heraldsAtOnce = 16
)

func (s *Steward) overdue(t *tables.Target) bool { return s.now().Sub(t.Amended) >= abandonAfter }

// herald tells the agents that post to a target, or read it, of its new homes,
// so that they do not depend on the old ones to lead them on.
func (s *Steward) herald(ctx context.Context, t *tables.Target) error {
	if !t.Heralding {
		return nil
	}
	owed, err := keeping.Owed(s.Store, t.Charter.ID())
	if err != nil {
		return err
	}
	failures := make([]error, len(owed))
	var telling errgroup.Group
	telling.SetLimit(heraldsAtOnce)
	for i, domain := range owed {
		telling.Go(func() error {
			_, failures[i] = peers.Ask(ctx, s.Peers, domain, wire.Proclaim, wire.ProclaimRequest{Charter: t.Charter, Hearsay: true})
			return nil
		})
	}
	err = telling.Wait()
	var done []keys.Domain
	for i, failure := range failures {
		if failure == nil || wire.Final(failure) || s.overdue(t) {
			done = append(done, owed[i])
		} else {
			err = failure
		}
	}
	if len(done) == 0 && err != nil {
		return err
	}
	_, failed := store.Do(s.Store, keeping.Heralded{Charter: &t.Charter, Domains: done})
	return errors.Join(err, failed)
}
