package sim

import (
	"context"
	"errors"
	"time"

	"example.org/ums/contentlist"
)

// turnWait is how long a pull from one neighbour delays that from another.
const turnWait = time.Second

var errLost = errors.New("no answer")

// catchUp copies what another replica has, given the summary that it showed.
// Pulls take turns, so that an entry seldom comes from two neighbours.
func (w *world) catchUp(r, from *replica, theirs contentlist.Summary) bool {
	if theirs == r.summary {
		return true
	}
	if r.pulling > 0 {
		if w.wait(&r.turn, turnWait); theirs == r.summary {
			w.wake(&r.turn)
			return true
		}
	}
	r.pulling++
	posts, ok := w.pull(r.agent, r.list, from)
	for _, p := range posts {
		w.receive(r, p, from)
	}
	r.pulling--
	w.wake(&r.turn)
	return ok
}

// pull reconciles a list with a replica's, and fetches the entries that it lacks.
func (w *world) pull(at *agent, list *contentlist.List, from *replica) ([]*post, bool) {
	view := func(f func(*contentlist.List) error) error { return f(list) }
	ask := func(_ context.Context, message []byte) (reply []byte, err error) {
		if !w.call(at, from.agent, visitSize+len(message), func() int {
			reply = must(from.list.Answer(message))
			return len(reply)
		}) {
			return nil, errLost
		}
		return reply, nil
	}
	difference, err := contentlist.Reconcile(context.Background(), view, ask, 0)
	if errors.Is(err, errLost) {
		return nil, false
	}
	need := must(difference, err).Need
	if len(need) > 0 && !w.call(at, from.agent, visitSize+len(need)*len(need[0]), func() int { return len(need) * entrySize }) {
		return nil, false
	}
	posts := make([]*post, len(need))
	for i, id := range need {
		posts[i] = w.posts[id]
	}
	return posts, true
}
