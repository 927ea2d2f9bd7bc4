package sim

import "example.org/ums/replication"

// renew is a home hearing from a carrier.
func (w *world) renew(r *replica, actions replication.Actions, lookUps int) {
	r.leased, r.subscribed = w.now+lease, actions.Has(replication.Subscribe)
	r.demand.Add(lookUps, w.time())
	if !r.placed {
		r.missed.Add(lookUps, w.time())
	}
}

// place is a home deciding on the copies of its targets. Each carrier hears at its next visit.
func (w *world) place(targets []*target) {
	var (
		sites    []replication.Site
		replicas []*replica
	)
	for _, t := range targets {
		t.home.demand.Add(t.home.unreported, w.time())
		t.home.unreported = 0
		for _, r := range append([]*replica{t.home}, t.carriers...) {
			if r.demand.Faded(w.time()) {
				r.demand = replication.Demand{}
			}
			replicas = append(replicas, r)
			sites = append(sites, replication.Site{
				Goal: replication.Goal(w.Data), Rate: r.demand.Rate(w.time()), Missed: r.missed.Rate(w.time()),
				Cost: 2 * r.agent.latency(t.home.agent), Held: r.placed,
			})
		}
	}
	for i, chosen := range replication.Place(sites) {
		// Pushes go on until its next visit, where it hears that they end.
		r := replicas[i]
		r.subscribed, r.placed = r.subscribed || r.placed, chosen
	}
}
