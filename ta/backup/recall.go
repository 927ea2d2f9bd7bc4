package backup

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// Recall has peers send again what a restored agent had signed for, and does the
// same for them.
type Recall struct {
	Store *store.Store
	Peers *peers.Pool
}

// Serve answers [wire.Rewound].
func (r Recall) Serve(ctx context.Context, from keys.Domain, lost wire.LostTime) (_ wire.Nothing, err error) {
	for repeat := (outbound.Repeat{Home: from, Lost: lost}); ctx.Err() == nil; {
		if repeat.After, err = store.Do(r.Store, repeat); repeat.After == nil {
			return wire.Nothing{}, err
		}
	}
	return wire.Nothing{}, ctx.Err()
}

// Run tells every peer of the times that this agent has lost, for as long as a peer
// could do something about it. That includes peers which it comes to know meanwhile.
func (r Recall) Run(ctx context.Context) {
	var told sync.Map // of domains
	for began := time.Now(); ; {
		lost, err := r.Store.LostTimes()
		if err == nil && len(lost) == 0 {
			return
		} else if err == nil {
			r.tellAll(ctx, lost, &told)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(time.Second+time.Since(began)/4, 15*time.Minute)):
		}
	}
}

func (r Recall) tellAll(ctx context.Context, lost []wire.LostTime, told *sync.Map) {
	var group errgroup.Group
	group.SetLimit(8)
	for page, _ := peering.Peers(r.Store, ""); len(page) > 0 && ctx.Err() == nil; page, _ = peering.Peers(r.Store, page[len(page)-1].Domain) {
		for _, peer := range page {
			if _, done := told.Load(peer.Domain); done || peer.Blocked {
				continue
			}
			group.Go(func() error {
				if !slices.ContainsFunc(lost, func(each wire.LostTime) bool { return !r.tell(ctx, peer.Domain, each) }) {
					told.Store(peer.Domain, true)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // None fails: who was not told is tried in the next round.
}

// tell reports whether the peer has heard, or never will.
func (r Recall) tell(ctx context.Context, domain keys.Domain, lost wire.LostTime) bool {
	_, err := peers.Ask(ctx, r.Peers, domain, wire.Rewound, lost)
	return err == nil || errors.Is(err, wire.Unsupported)
}
