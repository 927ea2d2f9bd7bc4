package services

import (
	"context"
	"iter"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Mirrors names the service of keeping other organisations' targets.
const Mirrors = "mirrors"

const (
	// maxDeclined is how many agents are passed over before a search gives up.
	maxDeclined = 32
	// searchPatience is how long all of them together are waited for.
	searchPatience = 2 * time.Minute
)

// PickMirrors answers [wire.PickMirrors] with the first candidates that, when asked, have room
// for what the target costs already, and some more.
func PickMirrors(ctx context.Context, wish wire.MirrorWish, cost int64, candidates iter.Seq2[keys.Domain, error], ask func(context.Context, keys.Domain) (int64, error)) (picks wire.MirrorPicks, _ error) {
	if wish.Count < 1 || wish.Count > target.MaxMirrors {
		return picks, wire.Invalid.Errorf("a target has from 1 to %d mirrors", target.MaxMirrors)
	} else if len(wish.Except) > wire.MaxItems {
		return picks, wire.TooLarge.Errorf("%d servers at most can be left out", wire.MaxItems)
	}
	ctx, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	for domain, err := range candidates {
		if err != nil {
			return picks, wire.Unavailable.Errorf("cannot look for mirrors in the directory: %v", err)
		} else if slices.Contains(wish.Except, domain) {
			continue
		}
		room, err := ask(ctx, domain)
		if err == nil && room < wire.MinMirrorRoom {
			err = wire.Full.Errorf("it has no room left for this server")
		} else if err == nil && room-cost < wire.MinMirrorRoom {
			err = wire.Full.Errorf("it has %d MiB left for this server, and the target needs %d", room>>20, (cost+wire.MinMirrorRoom-1)>>20+1)
		}
		if err != nil {
			picks.Declined = append(picks.Declined, wire.MirrorAnswer{Domain: domain, Reason: wire.AsError(err).Tamed()})
		} else {
			picks.Willing = append(picks.Willing, wire.MirrorAnswer{Domain: domain, Room: room})
		}
		if len(picks.Willing) == wish.Count || len(picks.Declined) == maxDeclined || ctx.Err() != nil {
			break
		}
	}
	return picks, nil
}
