package ta

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// elsewhere reports whether a question about a domain must be passed on, which
// is done for this agent's own users only.
func (a *Agent) elsewhere(from caller, domain keys.Domain) (bool, error) {
	if domain == a.config.Domain {
		return false, nil
	}
	ours, err := users.ConsultAddresses(a.store, func(b addressbook.Book) bool { return b.Serves(domain) })
	if err == nil && !ours && from.role&device == 0 {
		err = wire.Denied.Errorf("%s answers only for its own domain", a.config.Domain)
	}
	return !ours, err
}

func (a *Agent) card(ctx context.Context, from caller, address keys.Address) (target.Card, error) {
	if err := address.Check(); err != nil {
		return target.Card{}, wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, address.Domain()); {
	case err != nil:
		return target.Card{}, err
	case pass:
		return peers.Ask(ctx, a.peers, address.Domain(), wire.Card, address)
	case address.Domain() != a.config.Domain:
		return target.Card{}, wire.NotFound.Errorf("there is no account at %s; its users have theirs at %s", address.Domain(), a.config.Domain)
	}
	return a.store.Card(address.Name())
}

func (a *Agent) describe(ctx context.Context, from caller, place wire.Place) (target.Charter, error) {
	if err := checkHomes(place.Home, place.Mirrors); err != nil {
		return target.Charter{}, wire.Invalid.Wrap(err)
	}
	pass, err := a.elsewhere(from, place.Home)
	if err != nil {
		return target.Charter{}, err
	}
	t, err := a.store.Charted(place.Target)
	switch {
	case err == nil && (t.Kept() || from.role == peer):
		return t.Charter, nil
	case err == nil || from.role != peer && (pass || len(place.Mirrors) > 0):
		if place, err = outbound.Lead(a.store, from.device.Account, place); err != nil {
			return target.Charter{}, err
		}
		return a.steward.Find(ctx, place)
	}
	return target.Charter{}, err
}

// issuerPatience bounds the wait for domains that are new to this agent. The
// names come from strangers' mail, and must not hold up a reader for long.
const issuerPatience = 3 * time.Second

// issuersAtOnce is how many of them one request looks up at a time.
const issuersAtOnce = 16

func (a *Agent) issuers(ctx context.Context, _ caller, domains []keys.Domain) ([]wire.Issuer, error) {
	if err := checkCount(len(domains)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, issuerPatience)
	defer cancel()
	issuers := make([]wire.Issuer, len(domains))
	var lookups errgroup.Group
	lookups.SetLimit(issuersAtOnce)
	for i, domain := range domains {
		known, err := a.store.Peer(domain)
		switch {
		case err != nil:
			return nil, errors.Join(err, lookups.Wait())
		case domain == a.config.Domain:
			issuers[i] = wire.Issuer{Keys: []keys.Public{a.signer.Public()}, Near: true}
		case len(known.Keys) > 0 && !a.peers.MayBeInTree(known):
			issuers[i] = wire.Issuer{Keys: known.Keys, Near: known.Linked}
		default:
			lookups.Go(func() error {
				found, err := a.peers.Locate(ctx, domain) // On failure the keys stay unknown.
				if issuers[i].Keys = found.Keys; err == nil && found.IsPinned() && !slices.Contains(found.Keys, found.Pinned) {
					issuers[i] = wire.Issuer{Keys: append(found.Keys, found.Pinned), Provisional: true}
				}
				return nil
			})
		}
	}
	return issuers, lookups.Wait()
}
