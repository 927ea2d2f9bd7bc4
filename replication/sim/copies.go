package sim

import (
	"slices"

	"example.org/ums/replication"
	"example.org/ums/tism"
)

// renew is a home hearing from a carrier.
func (w *world) renew(r *replica, actions replication.Actions, lookUps int) {
	r.leased, r.subscribed = w.now+lease, actions.Has(replication.Subscribe)
	r.demand.Add(lookUps, w.time())
	if !r.placed && r.sentTo == nil {
		r.missed.Add(lookUps, w.time())
	}
}

// place is a home deciding on the copies of its targets. A carrier hears at its
// next visit, and a peer that is to stand in at once.
func (w *world) place(targets []*target) {
	var (
		sites    []replication.Site
		replicas []*replica
	)
	for _, t := range targets {
		t.home.demand.Add(t.home.unreported, w.time())
		t.home.unreported = 0
		for _, peer := range t.home.agent.peers {
			t.carry(peer)
		}
		first, all := len(replicas), append([]*replica{t.home}, t.carriers...)
		for _, r := range all {
			if r.demand.Faded(w.time()) {
				r.demand = replication.Demand{}
			}
			site := replication.Site{
				Goal: tism.Strategy{Data: w.Data}.Goal(), Rate: r.demand.Rate(w.time()), Missed: r.missed.Rate(w.time()),
				Cost: 2 * r.agent.latency(t.home.agent), Held: r.placed,
			}
			if peer := r.agent.nearest(t.home.agent.peers); peer != nil {
				site.Near = replication.Route{Site: first + slices.Index(all, t.at(peer)), Cost: 2 * r.agent.latency(peer)}
			}
			sites = append(sites, site)
		}
		replicas = append(replicas, all...)
	}
	chosen := replication.Place(sites)
	for i, r := range replicas {
		// Pushes go on until its next visit, where it hears that they end.
		r.subscribed, r.placed, r.sentTo = r.subscribed || r.placed, chosen[i], nil
		if site := sites[i]; !chosen[i] && site.Detours() && chosen[site.Near.Site] {
			r.sentTo = replicas[site.Near.Site]
			w.appoint(r.sentTo)
		}
	}
}

// nearest returns the nearest of some other agents, or nil.
func (a *agent) nearest(others []*agent) (best *agent) {
	for _, other := range others {
		if other != a && (best == nil || a.latency(other) < a.latency(best)) {
			best = other
		}
	}
	return best
}

// appoint has a peer stand in, or go on doing so.
func (w *world) appoint(r *replica) {
	if r.appointed >= w.now+lease*2/3 {
		return
	}
	r.appointed = w.now + lease
	w.start(0, func() {
		if w.call(r.target.home.agent, r.agent, charterSize, func() int { return 0 }) {
			w.visit(r, r.target.home)
		}
	})
}

// askStandIn reports whether a stand-in has answered a look-up. The home is visited
// a moment later all the same.
func (w *world) askStandIn(r *replica) bool {
	standIn := r.standIn
	if standIn == nil {
		return false
	}
	w.start(gather, func() { w.visit(r, r.target.home) })
	if !w.visit(r, standIn) {
		r.standIn = nil
		return false
	}
	return standIn.asked > w.now
}
