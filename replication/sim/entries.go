package sim

import (
	"slices"
	"time"

	"example.org/ums/replication"
)

const (
	// entrySize is the bytes of an entry with its TISM, and receiptSize of the answer.
	entrySize   = 1000
	receiptSize = 200
	// retry is how soon a delivery that failed is tried again.
	retry = 10 * time.Second
)

// submit does what the poster's agent does.
func (w *world) submit(from *replica, p *post) {
	actions, home := w.on(replication.Posted, from), from.target.home
	if from == home {
		w.receive(home, p, from)
		return
	}
	if actions.Has(replication.KeepList) {
		w.receive(from, p, from)
	}
	if !actions.Has(replication.SendEntry) {
		return
	}
	for !w.deliver(from, p) {
		if w.sleep(retry); w.over() {
			return
		}
	}
	if p.body != nil && !actions.Has(replication.KeepBody) && !w.on(replication.Received, from).Has(replication.FetchBodies) {
		delete(p.body.holders, from.agent)
	}
}

// deliver reports whether the home's receipt came.
func (w *world) deliver(from *replica, p *post) bool {
	home, admitted := from.target.home, false
	return w.call(from.agent, home.agent, entrySize, func() int {
		admitted = p.body == nil || !w.on(replication.Received, home).Has(replication.KeepBody) ||
			w.fetch(home.agent, p.body, []*agent{from.agent}, true)
		if admitted {
			w.receive(home, p, from)
		}
		return receiptSize
	}) && admitted
}

// receive is an entry arriving at a replica.
func (w *world) receive(here *replica, p *post, from *replica) {
	actions := w.on(replication.Received, here)
	if !actions.Has(replication.KeepList) || !must(here.list.Add(p.id)) {
		return
	}
	here.summary = must(here.list.Summary())
	for _, r := range here.readers {
		w.see(r, p)
	}
	if p.body != nil {
		here.lacking = append(here.lacking, p)
	}
	if actions.Has(replication.PushEntry) {
		w.push(here, p, from)
	}
	if actions.Has(replication.SpreadEntry) {
		w.spread(here, from)
	}
	if actions.Has(replication.FetchBodies) {
		w.fetchAhead(here)
	}
}

// spread tells a replica's neighbours that it has news.
func (w *world) spread(here, from *replica) {
	for i, other := range slices.Concat(here.ties, here.visitors) {
		if other != from && (i < len(here.ties) || !slices.Contains(here.ties, other)) {
			w.start(0, func() { w.visit(here, other) })
		}
	}
}

// push sends an entry to each subscriber once. A visit makes good one that fails.
func (w *world) push(home *replica, p *post, from *replica) {
	for _, to := range home.target.carriers {
		if to.leased <= w.now || !to.subscribed && !to.placed {
			continue
		}
		size := entrySize
		if to == from {
			size = len(p.id) // It has the entry, and need only hear that it was admitted.
		}
		w.start(0, func() {
			if !w.call(home.agent, to.agent, size, func() int {
				w.receive(to, p, home)
				return 0
			}) {
				w.visit(home, to)
			}
		})
	}
}
