package ta

import (
	"slices"
	"time"

	"example.org/ums/ta/wire"
)

// nodes returns the endpoints of a cluster's nodes, and nil on one machine.
func (a *Agent) nodes() []string {
	if a.config.Nodes == nil {
		return nil
	}
	all := a.config.Nodes()
	return all[:min(len(all), wire.MaxEndpoints)]
}

// announceNodes tells the linked peers whenever a node joins or leaves. Their
// connections may outlast that, and then they would not ask.
func (a *Agent) announceNodes(told []string) {
	for a.config.Nodes != nil {
		select {
		case <-a.ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if now := a.nodes(); !slices.Equal(now, told) {
			told = now
			a.eachLinked(a.peers.Announce)
		}
	}
}
