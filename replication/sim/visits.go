package sim

import (
	"slices"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/replication"
)

// These follow ta/spread.
const (
	// tick is the agents' timer.
	tick = time.Minute
	// lease is how long a subscription, or a request to hold a copy, lasts.
	lease = 10 * time.Minute
	// onlineFor is how long a reader counts as online after a look-up.
	onlineFor = time.Minute
	// gather is how long a visit that is not urgent waits.
	gather = time.Second
	// introduced bounds the carriers that a home names, and that a carrier visits.
	introduced = 8
	// The bytes in which two agents tell each other how a target stands.
	visitSize   = 300
	welcomeSize = 60
	charterSize = 2000
)

// keepTime is an agent's timer. Under every strategy a carrier visits its home.
func (w *world) keepTime(a *agent) {
	for ; !w.over(); w.sleep(tick) {
		var placed []*target
		for _, r := range a.replicas {
			if r != r.target.home && len(r.readers) == 0 && r.appointed <= w.now {
				r.asked = 0
				continue
			}
			actions := w.on(replication.Tick, r)
			if actions.Has(replication.PlaceCopies) {
				placed = append(placed, r.target)
			}
			if actions.Has(replication.FetchBodies) {
				w.fetchAhead(r)
			}
			for _, other := range r.ties {
				w.start(0, func() { w.visit(r, other) })
			}
		}
		w.place(placed)
	}
}

// visit has two replicas compare summaries, which takes one round trip, and then
// each fetch what it lacks. It reports whether the visitor has caught up.
func (w *world) visit(r, host *replica) bool {
	actions, home := w.on(replication.Tick, r), host == r.target.home
	ours, lookUps := r.summary, 0
	if home {
		lookUps, r.unreported = r.unreported, 0
	}
	var (
		theirs  contentlist.Summary
		asked   bool
		standIn *replica
	)
	if !w.call(r.agent, host.agent, visitSize, func() int {
		theirs, asked = host.summary, r.placed
		if home {
			if w.renew(r, actions, lookUps); r.sentTo != nil && r.sentTo.leased > w.now {
				standIn = r.sentTo
			}
		}
		if w.on(replication.Tick, host).Has(replication.ExchangeList) && r != r.target.home {
			host.acquaint(r)
			if home {
				r.meet(w.some(host.visitors))
			}
		}
		if theirs != ours && ours.Count > 0 && w.takes(host, r) {
			w.start(0, func() { w.catchUp(host, r, ours) })
		}
		return welcomeSize
	}) {
		return false
	}
	if home {
		if r.asked, r.standIn = 0, standIn; asked {
			r.asked = w.now + lease
		}
	}
	return theirs.Count == 0 || !w.takes(r, host) || w.catchUp(r, host, theirs)
}

// takes reports whether one replica copies entries from another.
func (w *world) takes(r, from *replica) bool {
	actions := w.on(replication.Tick, r)
	return actions.Has(replication.KeepList) && (from == r.target.home || from == r.standIn || actions.Has(replication.ExchangeList))
}

// acquaint notes a carrier that has visited.
func (r *replica) acquaint(visitor *replica) {
	if !slices.Contains(r.visitors, visitor) {
		r.visitors = append(r.visitors, visitor)
	}
	r.meet([]*replica{visitor})
}

// meet ties a carrier to others, until it has enough.
func (r *replica) meet(others []*replica) {
	for _, other := range others {
		if r != r.target.home && other != r && len(r.ties) <= introduced && !slices.Contains(r.ties, other) {
			r.ties = append(r.ties, other)
		}
	}
}

// some draws as many of the replicas as a home names.
func (w *world) some(replicas []*replica) []*replica {
	if len(replicas) <= introduced {
		return replicas
	}
	drawn := make([]*replica, introduced)
	for i := range drawn {
		drawn[i] = replicas[w.chance.IntN(len(replicas))]
	}
	return drawn
}
