package router

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

var (
	alice, bob = Party{Account: "alice"}, Party{Account: "bob"}
	anyKey     = keys.NewSecret().Opener().Recipient()
)

// bench is a router with no neighbours, whose clock moves only when told to.
type bench struct {
	*Router
	t testing.TB

	clock sync.Mutex // guards now
	now   time.Time
}

func newBench(t testing.TB, keeper Keeper) *bench {
	ctx, stop := context.WithCancel(context.Background())
	b, log := &bench{t: t, now: time.Now()}, slog.New(slog.DiscardHandler)
	b.Router = New(ctx, Config{Tree: tree.New(ctx, tree.Config{Log: log}), Secret: keys.NewSecret(), Log: log, Clock: func() time.Time {
		b.clock.Lock()
		defer b.clock.Unlock()
		return b.now
	}})
	b.SetKeeper(keeper)
	b.Start()
	t.Cleanup(func() { stop(); b.Wait() })
	return b
}

func (b *bench) advance(d time.Duration) {
	b.clock.Lock()
	b.now = b.now.Add(d)
	b.clock.Unlock()
	b.tick()
}

func filters(texts ...string) (all []filter.Filter) {
	for _, text := range texts {
		all = append(all, check.Sure(filter.Parse(text)))
	}
	return all
}

func newQuery(text string) wire.Query {
	q := wire.Query{Filter: filters(text)[0], Key: anyKey}
	rand.Read(q.ID[:])
	return q
}

func (b *bench) emit(by Party, attrs filter.Attrs) error {
	p := wire.Publication{Attrs: attrs}
	rand.Read(p.ID[:])
	return check.Err(b.Emit(b.t.Context(), by, p))
}

// sitter is a device with a session.
type sitter struct {
	*bench
	by    Party
	id    wire.Session
	after wire.Bookmark
}

func (b *bench) trySit(by Party, i wire.Interests) (*sitter, error) {
	rand.Read(i.Session[:])
	return &sitter{bench: b, by: by, id: i.Session}, check.Err(b.Register(b.t.Context(), by, i))
}

func (b *bench) sit(by Party, i wire.Interests) *sitter {
	b.t.Helper()
	return check.Must(b.trySit(by, i))(b.t)
}

func (s *sitter) poll() (wire.Tidings, error) {
	return s.Poll(s.t.Context(), s.by, wire.PollRequest{Session: s.id, After: s.after})
}

// take waits for something to come, and confirms it at the next poll.
func (s *sitter) take() (tidings wire.Tidings) {
	s.t.Helper()
	check.Eventually(s.t, "something comes", func() bool {
		tidings = check.Must(s.poll())(s.t)
		s.after = tidings.Next
		return len(tidings.Items) > 0
	})
	return tidings
}

func (s *sitter) renew() {
	check.Must(s.Poll(s.t.Context(), s.by, wire.PollRequest{Session: s.id, After: s.after, Busy: true}))(s.t)
}

func (s *sitter) ask(text string) error {
	return check.Err(s.Inquire(s.t.Context(), s.by, wire.Inquiry{Session: s.id, Query: newQuery(text)}))
}

func (s *sitter) hangUp() { check.Must(s.Hangup(s.t.Context(), s.by, s.id))(s.t) }
