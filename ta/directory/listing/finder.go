package listing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/voices"
	"example.org/ums/ta/wire"
)

const (
	// readPatience and locatePatience bound the two steps of a search.
	readPatience   = 20 * time.Second
	locatePatience = 5 * time.Second
	locatedAtOnce  = 16
)

// Finder searches the listings of a tree.
type Finder struct {
	Self   members.Member
	Voices voices.Reader
	// Own returns the agent's own listings, which are found even while the directory is out of reach.
	Own func() []wire.PublicTarget
	// Locate returns what a link, DNS or the tree says of a domain.
	Locate func(context.Context, keys.Domain) (wire.Peer, error)
}

// match is a listing that answers the query.
type match struct {
	wire.Sighting
	fit fit
	// turn is how many of its member's come before it.
	turn int
}

func better(a, b match) int {
	return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(b.Key, a.Key), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Domain, b.Domain))
}

// Find answers [wire.FindTargets].
func (f Finder) Find(ctx context.Context, text string) (result wire.Sightings, _ error) {
	q, err := parseQuery(text)
	if err != nil {
		return result, err
	}
	matches, err := f.gather(ctx, q)
	if err != nil {
		result.Trouble = wire.AsError(err)
	}
	all := f.judge(ctx, matches)
	// Each member's best comes before any member's second, so none can push the others out.
	slices.SortFunc(all, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(b.Key, a.Key), better(a, b))
	})
	shown := all[:min(len(all), wire.MaxSightings)]
	slices.SortFunc(shown, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(a.turn, b.turn), better(a, b))
	})
	for _, m := range shown {
		result.Found = append(result.Found, m.Sighting)
	}
	result.More = len(all) - len(shown)
	return result, nil
}

// gather returns what each member lists for its own domain.
func (f Finder) gather(ctx context.Context, q query) (map[members.Member][]match, error) {
	matches, seen := map[members.Member][]match{}, map[wire.OpenName]bool{}
	take := func(by members.Member, t wire.PublicTarget) {
		name := wire.OpenName{Name: strings.ToLower(t.Name), Domain: t.Domain}
		if t.Domain != by.Domain || seen[name] || t.Check() != nil {
			return
		}
		seen[name] = true
		if fit := q.fit(t); fit != noFit {
			matches[by] = append(matches[by], match{Sighting: wire.Sighting{PublicTarget: t}, fit: fit})
		}
	}
	key := q.key()
	for _, t := range f.Own() {
		// One that is not under the key would be found here, and nowhere else.
		if q.fit(t) != noFit && slices.Contains(Keys(t), key) {
			take(f.Self, t)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	statements, err := f.Voices.Read(ctx, key)
	for _, s := range statements {
		var t wire.PublicTarget
		if codec.DecodeLoose(s.Value, &t) == nil {
			take(s.By, t)
		}
	}
	return matches, err
}

// judge returns the matches of the members whose keys nothing contradicts.
func (f Finder) judge(ctx context.Context, matches map[members.Member][]match) []match {
	ctx, cancel := context.WithTimeout(ctx, locatePatience)
	defer cancel()
	signers, kept := slices.Collect(maps.Keys(matches)), make([][]match, len(matches))
	var group errgroup.Group
	group.SetLimit(locatedAtOnce)
	for i, member := range signers {
		group.Go(func() error {
			if source, ok := f.source(ctx, member); ok {
				kept[i] = slices.SortedFunc(slices.Values(matches[member]), better)
				for turn := range kept[i] {
					kept[i][turn].Key, kept[i][turn].turn = source, turn
				}
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return slices.Concat(kept...)
}

// source says how a member's key is known to be its domain's, and false if it is known not to be.
func (f Finder) source(ctx context.Context, member members.Member) (wire.KeySource, bool) {
	if member == f.Self {
		return wire.KeyIsOwn, true
	}
	peer, err := f.Locate(ctx, member.Domain)
	agrees := peer.Key() == member.Key
	switch {
	case err != nil:
		return wire.KeyUnchecked, !wire.Final(err) && (agrees || peer.Key() == keys.Public{})
	case peer.Linked:
		return wire.KeyFromLink, agrees
	case peer.IsPinned():
		return wire.KeyFromTree, agrees
	}
	return wire.KeyFromDNS, agrees
}
