package quest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/about"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/routed"
)

// The warnings of an asker whose answers are not all there are.
var (
	ErrUnfinished = errors.New("some sources were still answering when the time ran out")
	ErrCutShort   = fmt.Errorf("a source has more than the %d answers that it sends; narrow the filter", MaxFound)
)

// asker is one query in progress.
type asker struct {
	AskOptions
	device  *device.Device
	session *routed.Session
	id      wire.FlightID
	key     keys.Opener
	tally   *tally
	people  *about.Asking
	// helpers are the goroutines that receive and hurry. They end with the context.
	helpers sync.WaitGroup
}

// Ask sends a query, and yields each answer once. An error, such as that of ctx, is
// the last that it yields. An answer with a file is kept before it is yielded.
func Ask(ctx context.Context, d *device.Device, query filter.Filter, options AskOptions) iter.Seq2[Answer, error] {
	return func(yield func(Answer, error) bool) {
		if err := ask(ctx, d, query, options, func(a Answer) bool { return yield(a, nil) }); err != nil {
			yield(Answer{}, err)
		}
	}
}

func ask(ctx context.Context, d *device.Device, query filter.Filter, options AskOptions, yield func(Answer) bool) error {
	if err := options.check(); err != nil {
		return err
	}
	if query.IsZero() {
		return wire.Invalid.Errorf("a query needs a filter")
	}
	people, err := about.NewAsking(ctx, d, query, options.Text, options.Asked)
	if err != nil {
		return err
	}
	defer people.Close()
	session, err := routed.Open(ctx, d)
	if err != nil {
		return err
	}
	defer session.Close()
	a := &asker{AskOptions: options, device: d, session: session, key: keys.NewSecret().Opener(), tally: newTally(query), people: people}
	defer a.helpers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	rand.Read(a.id[:])
	if err := session.Ask(ctx, wire.Query{ID: a.id, Filter: query, Key: a.key.Recipient(), Standing: a.Follow}); err != nil {
		return err
	}
	if a.Ready != nil {
		a.Ready()
	}
	messages := make(chan *routed.Message)
	a.helpers.Go(func() { stop(a.receive(ctx, messages)) })
	return a.collect(ctx, messages, yield)
}

func (a *asker) receive(ctx context.Context, messages chan<- *routed.Message) error {
	for {
		arrival, err := a.session.Next(ctx)
		if err != nil {
			return err
		}
		if arrival.Message != nil {
			select {
			case messages <- arrival.Message:
			case <-ctx.Done():
			}
		}
	}
}

// collect has two phases: up to the timeout, and then for as long as the ending
// waits for promises. The clock stands while the caller has an answer, since the next
// ones wait on the way meanwhile, and would be lost.
func (a *asker) collect(ctx context.Context, messages <-chan *routed.Message, give func(Answer) bool) error {
	ends, overtime, count := time.Now().Add(a.timeout()), false, 0
	yield := func(answer Answer) bool {
		began := time.Now()
		more := give(answer)
		ends = ends.Add(time.Since(began))
		return more
	}
	for !overtime || len(a.tally.promises) > 0 {
		var deadline, silence <-chan time.Time
		if a.timeout() > 0 {
			deadline = a.after(time.Until(ends))
		}
		if overtime {
			silence = a.after(MaxSilence)
		}
		if overtime && a.Ending == Hurry {
			a.hurry(ctx)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-silence:
			a.abandon()
			return nil
		case <-deadline:
			if overtime || a.Ending == Abandon {
				a.abandon()
				return nil
			}
			ends, overtime = time.Now().Add(a.Ending.grace()), true
		case answer := <-a.people.Answers():
			if !yield(said(answer)) {
				return nil
			}
			a.people.Shown(answer)
			if count++; count == a.Count {
				return nil
			}
		case m := <-messages:
			answers, err := a.take(ctx, m)
			if err != nil {
				return err
			}
			for _, answer := range answers {
				if count++; count > MaxAnswers {
					return wire.TooLarge.Errorf("the query has had %d answers, which is the most; narrow the filter", MaxAnswers)
				}
				if !yield(answer) || count == a.Count {
					return nil
				}
			}
		}
	}
	return nil
}

// abandon warns of the promises that will not be waited for.
func (a *asker) abandon() {
	if len(a.tally.promises) > 0 {
		a.device.Warn(ErrUnfinished)
	}
}

// take returns the new answers in a message, and responds to it.
func (a *asker) take(ctx context.Context, m *routed.Message) ([]Answer, error) {
	reply, err := OpenReply(a.key, m.Sealed)
	if err != nil {
		a.people.Take(a.key, m.From, m.Sealed)
		_ = m.Respond(ctx, nil) // Whoever saw the query can send noise.
		return nil, nil         //nolint:nilerr // That must not end the collection.
	}
	if reply.Stage == CutShort && !a.tally.promises[reply.Channel.Handle].hurried {
		a.device.Warn(ErrCutShort)
	}
	answers := a.tally.take(reply, m.From)
	if slices.ContainsFunc(reply.Records, func(r Record) bool { return r.File != nil }) {
		if err := a.device.Apply(func(s device.Tx) { keep(s.DB, a.id, reply.Channel, m.From, answers) }); err != nil {
			return nil, err
		}
	}
	_ = m.Respond(ctx, goOn) // Failing that, the source sends it again.
	return answers, nil
}

// hurry sends the follow-up to each source that has promised and has not had it.
func (a *asker) hurry(ctx context.Context) {
	for _, p := range a.tally.unhurried() {
		a.helpers.Go(func() {
			// A source that does not hear is reported as unfinished.
			_, _ = p.channel.Call(Request{Hurry: true}, func(sealed []byte) ([]byte, error) {
				return routed.Relay(ctx, a.device, p.trail, sealed)
			})
		})
	}
}
