// Package journal tells an operator what becomes of messages: a line in the log,
// and a count, for each step of each one. Make a [Journal] with [New], and give it
// each [Event] once that is on disk.
//
// A line has IDs, names of accounts, domains and the kind of a refusal. It never has
// a refusal's words, since another server's may quote the mail. What goes well in a
// target with the strategy instant, as each line of a room does, is logged only at
// the debug level.
package journal

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Step is a point on a message's way to one target.
type Step int

// A user's post is accepted or refused. Once accepted, it is deferred any number of
// times, and then delivered or bounced. Another agent's post is received or refused.
const (
	Accepted Step = iota
	Deferred
	Delivered
	Bounced
	Received
	Refused
	steps
)

func (s Step) String() string {
	return [steps]string{"accepted", "deferred", "delivered", "bounced", "received", "refused"}[s]
}

// Event is one step of one post.
type Event struct {
	Step  Step
	Entry target.Header
	// From is the account that posted it, if that is here.
	From keys.Name
	// To is the domain that it is bound for, unless it came from another agent.
	To       keys.Domain
	Internet bool
	Reason   *wire.Error
}

// Reaching returns the event as the step that an outcome amounts to. It reports
// false for a post that is queued and has met no trouble.
func (e Event) Reaching(outcome wire.Outcome) (Event, bool) {
	switch e.Reason = outcome.Reason; outcome.Status {
	case wire.Delivered:
		e.Step = Delivered
	case wire.Failed:
		e.Step = Bounced
	default:
		e.Step = Deferred
	}
	return e, e.Step != Deferred || e.Reason != nil
}

// Place is what the journal needs to know of a target.
type Place struct {
	// Owner is empty unless that is an account here.
	Owner   keys.Name
	Routine tism.Routine
}

// Places are remembered for so long, and so many of them, as they are slow to read.
const (
	placesFor = time.Minute
	maxPlaces = 4096
)

// Journal is safe for concurrent use.
type Journal struct {
	log    *slog.Logger
	find   func(target.ID) (Place, bool)
	counts [steps]struct{ sealed, internet atomic.Uint64 }

	mu     sync.Mutex // guards places and since
	places map[target.ID]Place
	since  time.Time
}

// New returns a journal that learns of targets from find.
func New(log *slog.Logger, find func(target.ID) (Place, bool)) *Journal {
	return &Journal{log: log, find: find, places: map[target.ID]Place{}}
}

// Note counts and logs events. Removals are no messages, and it passes over them.
func (j *Journal) Note(events ...Event) {
	for _, e := range events {
		if e.Entry.Pointer == nil {
			continue
		}
		if e.Internet {
			j.counts[e.Step].internet.Add(1)
		} else {
			j.counts[e.Step].sealed.Add(1)
		}
		place, level := j.place(e.Entry.Target), slog.LevelInfo
		if place.Routine == tism.Instant && e.Step != Bounced && e.Step != Refused {
			level = slog.LevelDebug
		}
		if j.log.Enabled(context.Background(), level) {
			j.log.LogAttrs(context.Background(), level, "message "+e.Step.String(), e.attrs(place)...)
		}
	}
}

func (e Event) attrs(place Place) []slog.Attr {
	attrs := []slog.Attr{slog.String("id", e.Entry.Pointer.TISM.String())}
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	add("from", string(e.From))
	if e.From == "" {
		add("origin", string(e.Entry.Pointer.Home))
	}
	add("to", string(e.To))
	if e.Internet {
		add("via", "smtp")
	} else {
		add("owner", string(place.Owner))
	}
	if e.Reason != nil {
		reason := e.Reason.Tamed()
		add("reason", string(reason.Kind))
		add("status", reason.Status)
	}
	return append(attrs, slog.Int64("bytes", e.Entry.Pointer.Size))
}

func (j *Journal) place(id target.ID) Place {
	j.mu.Lock()
	if len(j.places) >= maxPlaces || time.Since(j.since) > placesFor {
		j.places, j.since = map[target.ID]Place{}, time.Now()
	}
	place, known := j.places[id]
	j.mu.Unlock()
	if known {
		return place
	}
	if place, known = j.find(id); known {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.places[id] = place
	}
	return place
}

// Count is how often a step has been noted: of posts that travel sealed, and of
// mail for the internet.
type Count struct {
	Step             Step
	Sealed, Internet uint64
}

// Counts has one for each step.
func (j *Journal) Counts() (all []Count) {
	for step := range steps {
		all = append(all, Count{step, j.counts[step].sealed.Load(), j.counts[step].internet.Load()})
	}
	return all
}
