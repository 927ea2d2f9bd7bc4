package homes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// headStart is how long a mirror leaves a new policy for the owner's agent to
// spread. A new home charges the peer that tells it first, which should be that.
const headStart = 30 * time.Second

var errHeadStart = errors.New("it is for the owner's server to tell the others first")

// relay tells those to whom this agent owes a target's policy.
func (s *Steward) relay(ctx context.Context, t *tables.Target, age time.Duration) error {
	if len(t.Untold) > 0 && t.Sponsor != "" && !t.Left && age < headStart {
		return errHeadStart
	}
	var failures []error
	for i, err := range s.Tell(ctx, t, t.Untold) {
		if wire.Final(err) && t.Owner != "" && age < minRetry {
			s.Log.Warn("a server will not take a target's policy", "target", t.Charter.ID(), "domain", t.Untold[i], "error", err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// Tell hands a target's policy to other agents, all at once, and returns for each
// why it does not have it on disk, or nil.
func (s *Steward) Tell(ctx context.Context, t *tables.Target, domains []keys.Domain) []error {
	failures := make([]error, len(domains))
	var telling sync.WaitGroup
	for i, domain := range domains {
		telling.Go(func() { failures[i] = s.tell(ctx, t, domain) })
	}
	telling.Wait()
	return failures
}

func (s *Steward) tell(ctx context.Context, t *tables.Target, domain keys.Domain) error {
	request, homes := wire.ProclaimRequest{Charter: t.Charter, Lineage: t.Lineage, Left: t.Left, Hearsay: !t.Kept()}, t.Charter.Policy.Homes()
	if owner := t.Lineage.Owner; owner == "" || slices.Contains(homes, owner.Domain()) {
		// A mirror need not learn whose target it is.
		request.Lineage = wire.Lineage{Former: t.Lineage.Former, Copied: t.Lineage.Copied}
	}
	_, err := peers.Ask(ctx, s.Peers, domain, wire.Proclaim, request)
	keeper := t.Kept() && slices.Contains(t.Keepers(), domain)
	lost := err != nil && !wire.Final(err) && s.overdue(t) && !keeper
	if err != nil && !lost && (!wire.Final(err) || slices.Contains(homes, domain) && t.Kept()) {
		// A home that declines is asked again, since its operator may yet consent.
		return wire.AsError(err).Tamed()
	}
	if _, failed := store.Do(s.Store, keeping.Told{Domain: domain, Charter: &t.Charter, Lost: lost}); failed != nil && !errors.Is(failed, wire.NotFound) {
		return failed
	}
	if err != nil {
		return wire.AsError(err).Tamed()
	}
	return nil
}
