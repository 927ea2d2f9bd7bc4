package ta

import (
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// keepHouse deletes what has expired, and lets go of what is idle.
func (a *Agent) keepHouse() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for crowded := false; ; {
		done, err := store.Do(a.store, store.Expire{})
		// A cluster that has lost its majority says so itself.
		if err != nil && !errors.Is(err, wire.Unavailable) {
			a.config.Log.Error("cannot delete what has expired", "error", err)
		}
		if done > 0 && a.ctx.Err() == nil {
			continue
		}
		select {
		case <-a.ctx.Done():
			return
		case <-ticker.C:
			a.peers.Tidy()
			a.presence.Tidy()
			a.depot.Tidy()
			was := crowded
			if crowded = a.store.Crowded(); crowded && !was {
				a.config.Log.Error("the disk is nearly full; new mail waits until there is room")
			}
		}
	}
}

// greetPeers tells the configured peers that this agent is up, so that they
// need not wait for their next retry to send what they have for it.
func (a *Agent) greetPeers() {
	nodes := a.nodes()
	a.eachLinked(func(peer wire.Peer) error { return a.greet(peer.Domain) })
	a.announceNodes(nodes)
}

func (a *Agent) eachLinked(greet func(wire.Peer) error) {
	var group errgroup.Group
	group.SetLimit(8)
	for after := keys.Domain(""); a.ctx.Err() == nil; {
		page, err := peering.Peers(a.store, after)
		if err != nil || len(page) == 0 {
			break
		}
		for _, peer := range page {
			if after = peer.Domain; peer.Linked {
				group.Go(func() error { return greet(peer) })
			}
		}
	}
	if err := group.Wait(); err != nil {
		a.config.Log.Debug("a peer is out of reach", "error", err)
	}
}

func (a *Agent) greet(domain keys.Domain) error {
	_, err := a.peers.Connect(a.ctx, domain)
	return err
}
