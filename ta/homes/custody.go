package homes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// reviewEvery is how often the homes are asked whether the bodies that are in
// custody here are still wanted. Nobody here need be following their targets.
const reviewEvery = 15 * time.Minute

func (s *Steward) reviewCustodies(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for last := (time.Time{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := s.Clock(); now.Sub(last).Abs() >= reviewEvery {
			last = now
			if err := s.reviewAll(ctx); err != nil && ctx.Err() == nil {
				s.Log.Debug("cannot tell whether some bodies are still wanted", "error", err)
			}
		}
	}
}

func (s *Steward) reviewAll(ctx context.Context) error {
	var reviews errgroup.Group
	reviews.SetLimit(targetsAtOnce)
	for after := (target.ID{}); ctx.Err() == nil; {
		charters, err := outbound.Wards(s.Store, after)
		if err != nil || len(charters) == 0 {
			return cmp.Or(reviews.Wait(), err)
		}
		for _, charter := range charters {
			after = charter.ID()
			reviews.Go(func() error { return s.review(ctx, &charter) })
		}
	}
	return reviews.Wait()
}

// review gives up a body only for a signed policy or removal, never at a home's word.
func (s *Steward) review(ctx context.Context, charter *target.Charter) error {
	if t, err := s.Store.Target(charter.ID()); err == nil && t.Kept() {
		return nil // Its removals come here by themselves.
	}
	latest, err := s.Find(ctx, wire.Place{Target: charter.ID(), Home: charter.Policy.Home, Mirrors: charter.Policy.Mirrors})
	if err != nil {
		return err
	}
	if latest.Policy.Supersedes(&charter.Policy) {
		charter = &latest
	}
	_, err = store.Do(s.Store, outbound.Release{Charter: charter})
	for _, home := range charter.Policy.Homes() {
		err = errors.Join(err, s.reviewAt(ctx, charter, home))
	}
	return err
}

func (s *Steward) reviewAt(ctx context.Context, charter *target.Charter, home keys.Domain) error {
	id := charter.ID()
	for after := (target.EntryID{}); ; {
		posts, err := outbound.Custodies(s.Store, id, after)
		if err != nil || len(posts) == 0 {
			return err
		}
		after = posts[len(posts)-1]
		removals, err := peers.Ask(ctx, s.Peers, home, wire.Removals, wire.RemovalsRequest{Target: id, Posts: posts})
		if err != nil {
			return err
		}
		removals = slices.DeleteFunc(removals, func(item target.Item) bool { return item.Verify(id, &charter.Descriptor) != nil })
		if len(removals) == 0 {
			continue
		}
		if _, err := store.Do(s.Store, outbound.Release{Charter: charter, Removals: removals, Posts: posts}); err != nil {
			return err
		}
	}
}
