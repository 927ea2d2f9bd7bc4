package sim

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/replication"
)

const (
	// These two are the means of exponential distributions.
	presence = 20 * time.Minute
	absence  = 40 * time.Minute
	// lookUpEvery varies by half either way.
	lookUpEvery = 30 * time.Second
	// One post in largeEvery has a body of largeChunks, and a reader opens one such body in openEvery.
	largeEvery  = 10
	largeChunks = 2
	openEvery   = 10
)

type reader struct {
	replica *replica
	wants   *rand.Rand
	online  bool
	since   time.Duration
	// list is the device's own, and is used only if its agent keeps none.
	list *contentlist.List
	// unopened are the large posts that the reader has seen and means to open.
	unopened []*post
}

type post struct {
	id     contentlist.ID
	made   time.Duration
	target *target
	poster *agent
	// body is nil unless it is large.
	body *body
}

func (r *reader) after(mean time.Duration) time.Duration {
	return time.Duration(r.wants.ExpFloat64() * float64(mean))
}

func (w *world) comeAndGo(r *reader) {
	if r.wants.Int64N(int64(presence+absence)) >= int64(presence) {
		w.sleep(min(r.after(absence), w.Length-w.now))
	}
	for w.now < w.Length {
		w.stay(r, min(w.now+r.after(presence), w.Length))
		w.sleep(min(r.after(absence), w.Length-w.now))
	}
	if w.Settle > 0 {
		w.stay(r, w.Length+w.Settle)
	}
}

func (w *world) joinCrowd() {
	w.stay(w.follow(w.agents[w.Agents-1-w.sizes.draw(w.habits)], w.targets[w.Targets-1]), w.Flash.Until)
}

func (w *world) stay(r *reader, until time.Duration) {
	r.online, r.since = true, w.now
	for w.now < until {
		w.start(0, func() { w.lookUp(r) })
		w.sleep(min(lookUpEvery/2+time.Duration(r.wants.Int64N(int64(lookUpEvery))), until-w.now))
	}
	r.online = false
}

// lookUp is a reader asking its agent for the list as it stands, and then
// opening what it likes.
func (w *world) lookUp(r *reader) {
	began, here := w.now, r.replica
	here.unreported++
	here.online = w.now + onlineFor
	actions := w.on(replication.ListRequested, here)
	answered := !actions.Has(replication.FetchList) || w.askStandIn(here)
	if !answered {
		ties := here.ties
		w.all(len(ties), func(i int) {
			if w.visit(here, ties[i]) {
				answered = true
			}
		})
		answered = answered && (actions.Has(replication.KeepList) || w.readThrough(r))
	}
	if answered {
		w.lookedUp(began)
	}
	for _, p := range r.unopened {
		w.start(0, func() { w.open(here, p) })
	}
	r.unopened = nil
}

// readThrough reconciles the device's own list with the home's.
func (w *world) readThrough(r *reader) bool {
	if r.list == nil {
		r.list = newList()
	}
	posts, ok := w.pull(r.replica.agent, r.list, r.replica.target.home)
	for _, p := range posts {
		if must(r.list.Add(p.id)) {
			w.see(r, p)
		}
	}
	return ok
}

// see is a post reaching a reader's view.
func (w *world) see(r *reader, p *post) {
	if r.online && r.since <= p.made {
		w.saw(r, p)
	}
	if p.body != nil && w.chance.IntN(openEvery) == 0 {
		r.unopened = append(r.unopened, p)
	}
}

// post has a reader post, one who is online if any is.
func (w *world) post() {
	var from *replica
	for _, i := range w.habits.Perm(len(w.readers)) {
		if from = w.readers[i].replica; w.readers[i].online {
			break
		}
	}
	p := &post{made: w.now, target: from.target, poster: from.agent}
	binary.BigEndian.PutUint64(p.id[:], uint64(w.now.Microseconds()))
	binary.BigEndian.PutUint64(p.id[8:], w.habits.Uint64())
	if len(w.posts)%largeEvery == 0 {
		p.body = &body{chunks: largeChunks, holders: map[*agent]bool{from.agent: true}}
	}
	w.posts[p.id], from.target.posts = p, append(from.target.posts, p)
	w.submit(from, p)
}
