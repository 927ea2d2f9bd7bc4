package ta

import (
	"maps"
	"slices"

	"example.org/ums/ta/depot"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
)

// Operations returns the names in the table of requests, in order.
func (a *Agent) Operations() []string { return slices.Sorted(maps.Keys(a.routes)) }

// Store returns the store, to look at.
func (a *Agent) Store() *store.Store { return a.store }

// Peers returns the pool of connections to other agents.
func (a *Agent) Peers() *peers.Pool { return a.peers }

// Depot returns the bodies in transit.
func (a *Agent) Depot() *depot.Depot { return a.depot }
