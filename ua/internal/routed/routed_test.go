package routed_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/routed"
	"example.org/ums/ua/uatest"
)

// user is a device with a session.
type user struct {
	*routed.Session
	t      *testing.T
	device *device.Device

	mu       sync.Mutex // guards warnings
	warnings []error
}

func newUser(t *testing.T, server *tatest.Server, name keys.Name) *user {
	u, dir := &user{t: t}, uatest.Join(t, server, server.AddUser(name)).Dir
	ring := check.Sure(keyring.Read(filepath.Join(dir, enrol.KeyringFile), nil))
	u.device = check.Sure(device.Open(device.Config{Dir: t.TempDir(), Ring: ring, Warn: func(err error) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.warnings = append(u.warnings, err)
	}}))
	u.Session = check.Must(routed.Open(t.Context(), u.device))(t)
	t.Cleanup(func() { u.Close(); u.device.Close() })
	return u
}

func parse(text string) filter.Filter { return check.Sure(filter.Parse(text)) }

func (u *user) publish(numbers ...int64) {
	u.t.Helper()
	for _, n := range numbers {
		check.OK(u.t, routed.Publish(u.t.Context(), u.device, filter.Attrs{"n": filter.Int(n)}))
	}
}

func (u *user) next() routed.Arrival {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	defer cancel()
	return check.Must(u.Next(ctx))(u.t)
}

func (u *user) hears(numbers ...int64) {
	u.t.Helper()
	for _, n := range numbers {
		check.Equal(u.t, "the event", u.next().Event.Attrs["n"], filter.Int(n))
	}
}

func (u *user) ask(text string) {
	u.t.Helper()
	q := wire.Query{Filter: parse(text), Key: keys.NewSecret().Opener().Recipient()}
	rand.Read(q.ID[:])
	check.OK(u.t, u.Ask(u.t.Context(), q))
}

// answer relays bytes to another user, who responds with them twice over.
func (u *user) answer(way wire.Trail, to *user, sealed []byte) (back wire.Trail) {
	u.t.Helper()
	var response []byte
	var sending errgroup.Group
	ctx, failed := context.WithCancelCause(u.t.Context())
	defer failed(nil)
	sending.Go(func() (err error) {
		if response, err = u.Relay(ctx, way, sealed); err != nil {
			failed(err)
		}
		return err
	})
	arrival, err := to.Next(ctx)
	check.OK(u.t, errors.Join(err, context.Cause(ctx)))
	check.OK(u.t, errors.Join(arrival.Message.Respond(ctx, bytes.Repeat(arrival.Message.Sealed, 2)), sending.Wait()))
	check.Equal(u.t, "the response is right", bytes.Equal(response, bytes.Repeat(sealed, 2)), true)
	return arrival.Message.From
}

func routing(s *tatest.Server) wire.Routing {
	return tatest.Operate(s, wire.Report, wire.Nothing{}).Routing
}

// holds waits for routes to arrive. On a slow machine they are confirmed before that.
func holds(t *testing.T, s *tatest.Server, from keys.Domain, want wire.FilterCounts) {
	t.Helper()
	check.Eventually(t, "the routes are there", func() bool { return routing(s).Link(from).Held == want })
}

func chain(t *testing.T) (a, b, c *tatest.Server) {
	t.Parallel()
	all := tatest.Chain(t, "a.example", "b.example", "c.example")
	return all[0], all[1], all[2]
}

func TestEventsCrossAChainOnceAndInOrder(t *testing.T) {
	a, b, c := chain(t)
	alice, bob, carol := newUser(t, a, "alice"), newUser(t, b, "bob"), newUser(t, c, "carol")
	check.OK(t, carol.Subscribe(t.Context(), parse("n >= 100")))
	check.OK(t, carol.Subscribe(t.Context(), parse("n >= 100"), parse("n > 200")))
	check.OK(t, bob.Subscribe(t.Context(), parse("n in (50, 399)")))
	holds(t, a, "b.example", wire.FilterCounts{Subscriptions: 2})
	var all []int64
	for n := range int64(400) {
		all = append(all, n)
	}
	alice.publish(all...)
	carol.hears(all[100:]...)
	bob.hears(50, 399)
	check.Equal(t, "events that left a", routing(a).Link("b.example").Sent.Events, 301)
	check.Equal(t, "events that reached c", routing(c).Link("b.example").Taken.Events, 300)
	check.Equal(t, "filters that c passed on, one covering the other", routing(c).Link("b.example").Passed, 1)

	carol.Close()
	bob.Close()
	check.Is(t, "after closing", check.Err(carol.Next(t.Context())), routed.ErrClosed)
	holds(t, a, "b.example", wire.FilterCounts{})
}

func TestAQueryGoesOnlyToOffersAndItsAnswerComesBack(t *testing.T) {
	a, _, c := chain(t)
	alice, carol := newUser(t, a, "alice"), newUser(t, c, "carol")
	check.Is(t, "offering everything", carol.Offer(t.Context(), parse("year any")), wire.Invalid)
	check.OK(t, carol.Offer(t.Context(), parse("year < 1950")))
	holds(t, a, "b.example", wire.FilterCounts{Offers: 1})
	alice.ask("year = 2000")
	alice.ask("year = 1939")
	q := carol.next().Query
	check.Equal(t, "the query", q.Filter.String(), "year = 1939")
	check.Equal(t, "queries that left a", routing(a).Link("b.example").Sent.Queries, 1)
	id, key := alice.ID(), a.Agent().Link().Key
	for _, name := range []string{"alice", "a.example", string(id[:]), string(key[:])} {
		check.Equal(t, "the query has "+name, bytes.Contains(codec.Encode(q), []byte(name)), false)
	}

	back := carol.answer(q.Trail, alice, uatest.Noise(wire.MaxRelayed/2))
	alice.answer(back, carol, nil)
	check.Is(t, "too much", check.Err(carol.Relay(t.Context(), q.Trail, make([]byte, wire.MaxRelayed+1))), wire.TooLarge)

	check.Equal(t, "the router's requests in a peer's statistics", tatest.Operate(c, wire.Peers, "")[0].Stats.Requests, 0)

	check.Is(t, "a made-up trail", check.Err(carol.Relay(t.Context(), wire.Trail{}, nil)), wire.NotFound)
	a.Stop()
	_, err := carol.Relay(t.Context(), q.Trail, nil)
	check.Is(t, "with a server down", err, wire.Unavailable)
	check.Equal(t, "the error names a domain", strings.Contains(err.Error(), "example"), false)
}

func TestSessionsAndTrailsOutliveRestarts(t *testing.T) {
	a, b, c := chain(t)
	alice, carol := newUser(t, a, "alice"), newUser(t, c, "carol")
	check.OK(t, carol.Offer(t.Context(), parse("year = 1939")))
	check.OK(t, alice.Subscribe(t.Context(), parse("n > 0")))
	awaitRoutes := func() {
		holds(t, c, "b.example", wire.FilterCounts{Subscriptions: 1})
		holds(t, b, "c.example", wire.FilterCounts{Offers: 1})
		holds(t, a, "b.example", wire.FilterCounts{Offers: 1})
	}
	awaitRoutes()
	carol.publish(1, 2)
	alice.hears(1, 2)
	alice.ask("year = 1939")
	way := carol.next().Query.Trail
	for _, server := range []*tatest.Server{a, b, c} {
		server.Restart()
	}
	awaitRoutes()
	carol.publish(3)
	alice.hears(3)
	carol.answer(way, alice, []byte("late"))
	alice.mu.Lock()
	defer alice.mu.Unlock()
	check.Equal(t, "warned", slices.Contains(alice.warnings, routed.ErrInterrupted), true)
}

func TestOnlyLinkedPeersRelay(t *testing.T) {
	a, b, _ := chain(t)
	alice, bob := newUser(t, a, "alice"), newUser(t, b, "bob")
	check.OK(t, bob.Offer(t.Context(), parse("year = 1939")))
	holds(t, a, "b.example", wire.FilterCounts{Offers: 1})
	alice.ask("year = 1939")
	way := bob.next().Query.Trail
	tatest.Operate(a, wire.BlockPeer, "b.example")
	check.Is(t, "from a blocked peer", check.Err(bob.Relay(t.Context(), way, nil)), wire.Unavailable)
}
