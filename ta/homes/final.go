package homes

import (
	"context"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// maxFinal bounds a final list, which is in memory until its hash is checked.
	maxFinal = 1 << 20
	// finalPatience is how long one agent may take over all of it.
	finalPatience = 2 * time.Minute
)

// Seal makes sure that a target with a final hash has the list behind it, from
// the first of its sources that gives the right one. Call it before merging.
func (s *Steward) Seal(ctx context.Context, id target.ID) error {
	t, err := s.Store.Target(id)
	if err != nil || !t.Unsealed() || t.Charter.Alive(s.now()) != nil {
		return err
	}
	grant, err := keeping.AnyGrant(s.Store, id)
	if err != nil {
		return err
	}
	for _, source := range t.Sources() {
		if source == s.Domain {
			continue
		}
		posts, err := s.fetchFinal(ctx, source, wire.Listing{Target: id, Grant: grant})
		if err == nil {
			_, err = store.Do(s.Store, keeping.Seal{Target: id, Posts: posts})
		}
		if err == nil {
			return nil
		}
	}
	return wire.Unavailable.Errorf("the target is closed, and none of its homes has given its final list yet")
}

func (s *Steward) fetchFinal(ctx context.Context, from keys.Domain, listing wire.Listing) ([]target.EntryID, error) {
	ctx, cancel := context.WithTimeout(ctx, finalPatience)
	defer cancel()
	var posts []target.EntryID
	for request := (wire.FinalRequest{Listing: listing}); len(posts) <= maxFinal; request.After = posts[len(posts)-1] {
		page, err := peers.Ask(ctx, s.Peers, from, wire.FinalList, request)
		if posts = append(posts, page...); err != nil || len(page) < wire.FinalPage {
			return posts, err
		}
	}
	return nil, wire.TooLarge.Errorf("a final list of over %d posts", maxFinal)
}
