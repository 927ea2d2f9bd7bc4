// Package faults plans what goes wrong in a campaign, and makes it happen amid the load.
// The plan follows from the seed alone.
package faults

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// Fault is one step of a plan.
type Fault struct {
	Kind string
	strike
	// delay is the time from a burst of load to the fault.
	delay, lasts time.Duration
	// overlapped has the next fault begin without waiting for this one to heal.
	overlapped bool
	seed       uint64
}

// The bounds of how long a fault lasts. Short ones are the more common.
const shortest, longest = 100 * time.Millisecond, 3 * time.Second

// Plan deals faults like cards, so that all kinds come once before any comes again.
func Plan(kinds []Kind, count int, chance *rand.Rand) (plan []Fault) {
	for deck, dealt := slices.Clone(kinds), 0; len(plan) < count; dealt++ {
		deck = slices.DeleteFunc(deck, func(k Kind) bool { return k.most != 0 && k.most == dealt })
		chance.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, kind := range deck {
			plan = append(plan, Fault{
				Kind: kind.Name, strike: kind.aim(chance), overlapped: chance.IntN(3) == 0, seed: chance.Uint64(),
				delay: time.Duration(chance.Int64N(int64(150 * time.Millisecond))),
				lasts: time.Duration(float64(shortest) * math.Pow(float64(longest/shortest), chance.Float64())),
			})
		}
	}
	return plan[:count]
}

// Load is what the faults are spread over, in parts from 0 to 1.
type Load interface {
	Allow(part float64)
	Await(part float64) error
}

// Run is a plan being carried out.
type Run struct {
	World *topology.World
	// Timeline gets a line as each fault begins, and as it ends.
	Timeline io.Writer

	begun atomic.Int64
}

// Begun returns how many faults have.
func (r *Run) Begun() int64 { return r.begun.Load() }

// Inflict gives each fault an equal part of the load: half starts just before it, and
// half during it. It returns once all is sent and healed, or the campaign has failed.
func (r *Run) Inflict(plan []Fault, load Load) (err error) {
	var healing sync.WaitGroup
	defer healing.Wait()
	defer func() { r.World.Fail(err) }()
	// A sender that waits out one fault may fall this many parts behind.
	slack := 3 + len(plan)/100
	part := func(halves int) float64 { return float64(halves) / float64(2*len(plan)) }
	claims := map[string]chan struct{}{}
	for i, f := range plan {
		if err := load.Await(part(2 * (i - slack))); err != nil {
			return err
		}
		if healed, claimed := claims[f.claim]; claimed {
			<-healed
		}
		load.Allow(part(2*i + 1))
		if err := r.World.Sleep(f.delay); err != nil {
			return err
		}
		struck, healed := make(chan struct{}), make(chan struct{})
		claims[f.claim] = healed
		healing.Go(func() {
			defer close(healed)
			r.inflict(f, sync.OnceFunc(func() { close(struck) }))
		})
		<-struck
		if load.Allow(part(2*i + 2)); !f.overlapped {
			<-healed
		}
	}
	load.Allow(1)
	return load.Await(1)
}

func (r *Run) inflict(f Fault, struck func()) {
	defer struck()
	number := r.begun.Add(1)
	fmt.Fprintf(r.Timeline, "%s fault %d, %s: %s, for %v\n", r.World.Stamp(), number, f.Kind, f.victim, f.lasts.Round(time.Millisecond))
	err := f.do(rand.New(rand.NewPCG(f.seed, 0)), func() {
		struck()
		_ = r.World.Sleep(f.lasts) // A campaign that has failed heals at once.
	})
	if err != nil {
		r.World.Fail(fmt.Errorf("fault %d, %s: %w", number, f.Kind, err))
	}
	fmt.Fprintf(r.Timeline, "%s fault %d is over\n", r.World.Stamp(), number)
}
