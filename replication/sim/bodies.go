package sim

import (
	"slices"

	"example.org/ums/replication"
	"example.org/ums/replication/choice"
	"example.org/ums/tism"
)

// requestSize is the bytes of a request for a chunk.
const requestSize = 60

// body is a large body.
type body struct {
	chunks  int
	holders map[*agent]bool
}

// open is a reader asking for a large body.
func (w *world) open(r *replica, p *post) {
	began, actions := w.now, w.on(replication.BodyRequested, r)
	if p.body.holders[r.agent] || actions.Has(replication.FetchBody) && w.fetch(r.agent, p.body, w.sources(r, p), actions.Has(replication.KeepBody)) {
		w.opens.add(w.now - began)
	}
}

// fetchAhead gets the bodies that a replica lacks, and leaves those that fail for next time.
func (w *world) fetchAhead(r *replica) {
	for _, p := range r.lacking {
		w.start(0, func() {
			if !w.fetch(r.agent, p.body, w.sources(r, p), true) {
				r.lacking = append(r.lacking, p)
			}
		})
	}
	r.lacking = nil
}

// sources returns the agents that one can know to have a body: the two homes, its
// neighbours, and some that hold a copy at the home's request.
func (w *world) sources(r *replica, p *post) (known []*agent) {
	placed := slices.DeleteFunc(slices.Clone(r.target.carriers), func(c *replica) bool { return !c.placed })
	for _, other := range slices.Concat(r.ties, w.some(placed)) {
		known = append(known, other.agent)
	}
	if !slices.Contains(known, p.poster) {
		known = append(known, p.poster)
	}
	return slices.DeleteFunc(known, func(a *agent) bool { return !p.body.holders[a] })
}

// fetch gets a body, unless it is here.
func (w *world) fetch(at *agent, b *body, sources []*agent, keep bool) bool {
	if b.holders[at] {
		return true
	}
	whole := true
	w.all(b.chunks, func(int) {
		if w.fetchChunk(at, sources, choice.Rule{}) == nil {
			whole = false
		}
	})
	if whole && keep {
		b.holders[at] = true
	}
	return whole
}

// fetchChunk asks the sources in the rule's order, and returns the one that answered.
func (n *network) fetchChunk(at *agent, sources []*agent, rule choice.Rule) *agent {
	candidates := make([]choice.Candidate, len(sources))
	for i, source := range sources {
		if at.stats[source] == nil {
			at.stats[source] = &choice.Stats{}
		}
		candidates[i] = choice.Candidate{Domain: source.domain, Stats: *at.stats[source]}
	}
	for _, domain := range rule.Rank(candidates, tism.ChunkSize, n.time(), n.chance) {
		source := sources[slices.IndexFunc(sources, func(a *agent) bool { return a.domain == domain })]
		sample := choice.Sample{Began: n.time(), Expected: tism.ChunkSize, Outcome: choice.Failed}
		at.stats[source].Begin(sample.Expected)
		if n.call(at, source, requestSize, func() int { return tism.ChunkSize }) {
			sample.Size, sample.Outcome = tism.ChunkSize, choice.Answered
		}
		sample.Ended = n.time()
		if at.stats[source].End(sample); sample.Outcome == choice.Answered {
			return source
		}
	}
	return nil
}
