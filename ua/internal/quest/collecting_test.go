package quest_test

import (
	"context"
	"iter"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/quest"
	"example.org/ums/ua/uatest"
)

var anyItem = check.Sure(filter.Parse(`kind = "item" and n >= 0`))

func item(n int) filter.Attrs {
	return filter.Attrs{"kind": filter.String("item"), "n": filter.Int(int64(n))}
}

func stock(numbers ...int) *ua.Stock {
	var s ua.Stock
	for _, n := range numbers {
		if err := s.Add(item(n)); err != nil {
			panic(err)
		}
	}
	return &s
}

// pair returns two people at neighbouring servers.
func pair(t *testing.T) (asker, source *uatest.Device) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example")
	return uatest.Join(t, chain[0], chain[0].AddUser("alice")), uatest.Join(t, chain[1], chain[1].AddUser("bob"))
}

// offer returns once the tree routes to the source, which answers until the test ends.
func offer(d *uatest.Device, source ua.Source) {
	d.T.Helper()
	ctx, stop := context.WithCancel(d.Ctx)
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- d.Offer(ctx, source, ua.OfferOptions{Ready: func() { close(ready) }}) }()
	select {
	case err := <-ended:
		stop()
		d.T.Fatal(err)
	case <-ready:
		d.T.Cleanup(func() { stop(); check.Is(d.T, "the end of the offer", <-ended, context.Canceled) })
	}
}

// ask returns a function that gives the number of each answer, and -1 at the end.
func ask(d *uatest.Device, options ua.AskOptions) func() int {
	next, stop := iter.Pull2(d.Ask(d.Ctx, anyItem, options))
	d.T.Cleanup(stop)
	return func() int {
		d.T.Helper()
		answer, err, more := next()
		if d.OK(err); !more {
			return -1
		}
		n, _ := answer.Attrs["n"].Int()
		return int(n)
	}
}

// slow finds item 1 at once. Then it finds item 2 if it is released, or item 3 if it is hurried.
type slow struct {
	*ua.Stock
	release chan struct{}
}

func newSlow() slow { return slow{stock(1, 2, 3), make(chan struct{})} }

func (s slow) Find(ctx context.Context, _ filter.Filter) iter.Seq[ua.Record] {
	return func(yield func(ua.Record) bool) {
		if !yield(ua.Record{Attrs: item(1)}) {
			return
		}
		select {
		case <-s.release:
			yield(ua.Record{Attrs: item(2)})
		case <-ctx.Done():
			yield(ua.Record{Attrs: item(3)})
		}
	}
}

// askSlow starts a query to a slow source, and reads its first answer. The clock of
// the collection is the test's: ring ends the timeout, and then the time after it.
func askSlow(t *testing.T, ending ua.Ending) (asker *uatest.Device, source slow, next func() int, ring func()) {
	asker, bob := pair(t)
	source = newSlow()
	offer(bob, source)
	alarm := make(chan time.Time, 2)
	next = ask(asker, quest.WithAlarm(ua.AskOptions{Ending: ending}, alarm))
	check.Equal(t, "the first answer", next(), 1)
	return asker, source, next, func() { alarm <- time.Time{} }
}

func TestATimeoutGoesWithoutSlowSourcesAndSaysSo(t *testing.T) {
	asker, _, next, ring := askSlow(t, ua.Abandon)
	ring()
	check.Equal(t, "the end", next(), -1)
	check.Equal(t, "a warning", asker.Warned(ua.ErrUnfinished.Error()), true)
}

func TestAFollowUpGetsWhatASourceHas(t *testing.T) {
	asker, _, next, ring := askSlow(t, ua.Hurry)
	ring()
	check.Same(t, "the rest", []int{next(), next()}, []int{3, -1})
	check.Equal(t, "a warning", asker.Warned(""), false)
}

func TestAPromiseIsWaitedFor(t *testing.T) {
	asker, source, next, ring := askSlow(t, ua.AwaitPromises)
	ring()
	close(source.release)
	check.Same(t, "the rest", []int{next(), next()}, []int{2, -1})
	check.Equal(t, "a warning", asker.Warned(""), false)
}

func TestAPromiseIsNotWaitedForWithoutEnd(t *testing.T) {
	asker, _, next, ring := askSlow(t, ua.AwaitPromises)
	ring()
	ring()
	check.Equal(t, "the end", next(), -1)
	check.Equal(t, "a warning", asker.Warned(ua.ErrUnfinished.Error()), true)
}

func TestLateAnswersHaveNoTimeout(t *testing.T) {
	_, source, next, ring := askSlow(t, ua.AwaitLate)
	ring()
	close(source.release)
	check.Equal(t, "the late answer", next(), 2)
}

func TestTheClockStandsWhileTheCallerHasAnAnswer(t *testing.T) {
	asker, bob := pair(t)
	source := newSlow()
	offer(bob, source)
	var left time.Duration
	options := ua.AskOptions{Timeout: time.Hour}
	var began time.Time
	options.Ready = func() { began = time.Now() }
	next := ask(asker, quest.WithTimer(options, func(d time.Duration) <-chan time.Time { left = d; return nil }))
	check.Equal(t, "the first answer", next(), 1)
	waited := time.Since(began)
	const held = 500 * time.Millisecond
	time.Sleep(held) // This is the caller's work.
	resumed := time.Now()
	close(source.release)
	check.Equal(t, "the second answer", next(), 2)
	if waited += time.Since(resumed); left < time.Hour-waited {
		t.Errorf("%v of the timeout is spent after a wait of %v", time.Hour-left, waited)
	}
}

func TestACountEndsTheCollection(t *testing.T) {
	asker, bob := pair(t)
	offer(bob, stock(-1, 1, 1, 2, 3))
	next := ask(asker, ua.AskOptions{Count: 2, Timeout: time.Hour})
	check.Same(t, "answers", []int{next(), next(), next()}, []int{1, 2, -1})
}

func TestManyAnswersComeUpToABoundWithAWarning(t *testing.T) {
	asker, bob := pair(t)
	var many ua.Stock
	for n := range quest.MaxFound + 1 {
		check.OK(t, many.Add(item(n)))
	}
	offer(bob, &many)
	ctx, stop := context.WithCancel(asker.Ctx)
	var asking sync.WaitGroup
	count := 0
	asking.Go(func() {
		for _, err := range asker.Ask(ctx, anyItem, ua.AskOptions{Ending: ua.AwaitLate}) {
			if err == nil {
				count++
			}
		}
	})
	check.Eventually(t, "the asker is warned", func() bool { return asker.Warned(ua.ErrCutShort.Error()) })
	stop()
	asking.Wait()
	check.Equal(t, "answers", count, quest.MaxFound)
}

func TestAStandingQueryGetsLaterOffersAndRecords(t *testing.T) {
	asker, bob := pair(t)
	first := stock(1)
	offer(bob, first)
	next := ask(asker, ua.AskOptions{Follow: true})
	check.Equal(t, "what was there", next(), 1)
	check.OK(t, first.Add(item(-5), item(2)))
	check.Equal(t, "a later record", next(), 2)

	empty := stock()
	offer(bob, empty)
	check.OK(t, empty.Add(item(1)))
	check.Equal(t, "a later source's equal record", next(), 1)

	bob.Server.Restart()
	check.OK(t, first.Add(item(3)))
	check.Equal(t, "a record after a restart", next(), 3)
}

type everything struct{ *ua.Stock }

func (everything) Offers() []filter.Filter { return []filter.Filter{check.Sure(filter.Parse("n any"))} }

func TestRefusals(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	d := uatest.Join(t, server, server.AddUser("alice"))
	check.Is(t, "an offer of everything", d.Offer(d.Ctx, everything{stock(1)}, ua.OfferOptions{}), wire.Invalid)
	failure := func(query filter.Filter, options ua.AskOptions) (last error) {
		for _, last = range d.Ask(d.Ctx, query, options) { //nolint:revive // The error is the last.
		}
		return last
	}
	check.Is(t, "no filter", failure(filter.Filter{}, ua.AskOptions{}), wire.Invalid)
	check.Is(t, "a negative count", failure(anyItem, ua.AskOptions{Count: -1}), wire.Invalid)
	check.Is(t, "late answers in time", failure(anyItem, ua.AskOptions{Ending: ua.AwaitLate, Timeout: time.Second}), wire.Invalid)
	check.Is(t, "a hurry that never begins", failure(anyItem, ua.AskOptions{Ending: ua.Hurry, Follow: true}), wire.Invalid)
	server.Stop()
	check.Is(t, "no server", failure(anyItem, ua.AskOptions{}), ua.ErrOffline)
}
