package quest

import (
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// What an asker remembers of one query.
const (
	// MaxAnswers is how many answers it takes.
	MaxAnswers = 1_000_000
	// maxPromises is how many sources it waits for at once.
	maxPromises = 1024
)

// tally is an asker's record of replies, in which it trusts nothing.
type tally struct {
	query    filter.Filter
	seen     map[ID]bool
	promises map[Handle]promise
}

// promise is the way to a source that has more to send.
type promise struct {
	channel Channel
	trail   wire.Trail
	hurried bool
}

func newTally(query filter.Filter) *tally {
	return &tally{query: query, seen: map[ID]bool{}, promises: map[Handle]promise{}}
}

// take returns the answers in a reply that are well formed, match, and are new.
func (t *tally) take(reply Reply, from wire.Trail) (fresh []Answer) {
	source := reply.Channel.Handle
	if earlier, known := t.promises[source]; reply.Stage != Promised {
		delete(t.promises, source)
	} else if known || len(t.promises) < maxPromises {
		t.promises[source] = promise{reply.Channel, from, earlier.hurried}
	}
	for _, record := range reply.Records {
		if record.check() != nil || !t.query.Match(record.Attrs) {
			continue
		}
		if id := idOf(source, record); !t.seen[id] {
			t.seen[id] = true
			fresh = append(fresh, Answer{ID: id, Record: record})
		}
	}
	return fresh
}

// unhurried returns the promises that it has not returned before.
func (t *tally) unhurried() (due []promise) {
	for source, p := range t.promises {
		if !p.hurried {
			p.hurried = true
			t.promises[source] = p
			due = append(due, p)
		}
	}
	return due
}
