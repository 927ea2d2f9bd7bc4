package ta

import (
	"context"
	"math/rand/v2"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/listing"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/redir"
	"example.org/ums/ta/directory/services"
	"example.org/ums/ta/directory/voices"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// openFinding sets up what the agent builds on the directory: listings, and mirror space.
func (a *Agent) openFinding() {
	a.lister = listing.NewLister(listing.Config{Domain: a.config.Domain, Store: a.store, Keeper: a.keeper, Log: a.config.Log})
	a.finder = listing.Finder{
		Self:   members.Member{Domain: a.config.Domain, Key: a.signer.Public()},
		Voices: voices.Reader{Directory: a.keeper, Roll: a.roll}, Own: a.lister.Own, Locate: a.peers.Locate,
	}
	a.mirrors = services.New(services.Config{Service: services.Mirrors, Domain: a.config.Domain, Keeper: a.keeper, Roll: a.roll, Log: a.config.Log})
}

func (a *Agent) findingRoutes(r routes) {
	on(r, reader, wire.FindTargets, a.findTargets)
	on(r, reader, wire.AwaitListing, a.awaitListing)
	on(r, reader, wire.InTree, a.inTree)
	on(r, reader, wire.PickMirrors, a.pickMirrors)
	on(r, peer, wire.MirrorRoom, a.mirrorRoom)
}

func (a *Agent) findTargets(ctx context.Context, _ caller, words string) (wire.Sightings, error) {
	return a.finder.Find(ctx, words)
}

func (a *Agent) awaitListing(ctx context.Context, _ caller, name string) (wire.Nothing, error) {
	return wire.Nothing{}, a.lister.Await(ctx, name)
}

func (a *Agent) inTree(context.Context, caller, wire.Nothing) (bool, error) {
	return slices.ContainsFunc(a.roll.Page(""), func(m wire.Membership) bool { return m.Link.Domain != a.config.Domain }), nil
}

// pickMirrors starts at a random place, which spreads targets over the providers. It asks each
// as a peer, the way that a policy will travel, so both ends must believe the other's name.
func (a *Agent) pickMirrors(ctx context.Context, from caller, wish wire.MirrorWish) (wire.MirrorPicks, error) {
	cost, err := keeping.MirrorCost(a.store, from.device.Account, wish.For)
	if err != nil {
		return wire.MirrorPicks{}, err
	}
	wish.Except = append(wish.Except, a.config.Domain)
	return services.PickMirrors(ctx, wish, cost, a.mirrors.From(ctx, redir.ID(rand.Uint64())), func(ctx context.Context, domain keys.Domain) (int64, error) {
		return peers.Ask(ctx, a.peers, domain, wire.MirrorRoom, wire.Nothing{})
	})
}

func (a *Agent) mirrorRoom(_ context.Context, from caller, _ wire.Nothing) (int64, error) {
	domain, err := peering.PeerWithKey(a.store, from.key)
	if err != nil {
		return 0, err
	}
	return keeping.MirrorRoom(a.store, domain, a.isMember(from.key))
}
