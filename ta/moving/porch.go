// Package moving takes in the accounts that move to an agent. It copies each from its
// old agent while that still has it in use, copies the rest once it has departed, and
// only then lets its devices in and tells the old agent to let go.
//
// Call [Porch.Run]. How far each account has come is in the store, and each step can be
// repeated, so a crash of either agent loses nothing.
package moving

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The wait between tries is a quarter of the time since anyone asked, within these bounds.
const (
	minPause = 250 * time.Millisecond
	maxPause = time.Minute
)

// Config is what a porch needs.
type Config struct {
	Store *store.Store
	Peers *peers.Pool
	// FetchBody makes a body whole, under a lease that it takes and renews.
	FetchBody func(ctx context.Context, id tism.ID, lease store.Command[bool], sources []keys.Domain) error
	// Opened is called once an account is in use.
	Opened func()
	Clock  func() time.Time
	Log    *slog.Logger
}

// Porch is safe for concurrent use.
type Porch struct {
	Config
	nudged chan struct{}

	mu   sync.Mutex // guards jobs and their fields
	jobs map[keys.Name]*job
}

// job is the work on one newcomer. Its times are those of the machine.
type job struct {
	asked, ended time.Time
	working      bool
	// last is how the last try ended.
	last result
}

type result struct {
	notice target.MoveNotice
	// copied is set once all that the account had has been copied, before it departed.
	copied  bool
	trouble error
}

// New returns a porch that does nothing until it is run.
func New(config Config) *Porch {
	return &Porch{Config: config, nudged: make(chan struct{}, 1), jobs: map[keys.Name]*job{}}
}

// Ask hastens the work on a newcomer, and says how that last went for its notice.
func (p *Porch) Ask(notice target.MoveNotice) (copied bool, trouble *wire.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := notice.To.Address.Name()
	if p.jobs[name] == nil {
		p.jobs[name] = &job{}
	}
	j := p.jobs[name]
	j.asked = time.Now()
	select {
	case p.nudged <- struct{}{}:
	default:
	}
	if j.last.notice != notice {
		return false, nil
	}
	if j.last.trouble != nil {
		trouble = wire.AsError(j.last.trouble).Tamed()
	}
	return j.last.copied, trouble
}

// Run works until ctx ends, and returns once all its work has.
func (p *Porch) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	all, err := moves.Newcomers(p.Store)
	if err != nil {
		p.Log.Error("cannot read which accounts are moving here", "error", err)
	}
	for _, n := range all {
		_, _ = p.Ask(n.Notice) // Nothing has been tried yet.
	}
	for {
		var later <-chan time.Time
		due, waiting := p.due()
		for name, j := range due {
			work.Go(func() { p.try(ctx, name, j) })
		}
		if waiting {
			later = time.After(minPause / 2)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.nudged:
		case <-later:
		}
	}
}

// due marks the jobs to work on now, and reports whether there are any at all.
func (p *Porch) due() (map[keys.Name]*job, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	due := map[keys.Name]*job{}
	for name, j := range p.jobs {
		if !j.working && time.Since(j.ended) >= min(max(j.ended.Sub(j.asked)/4, minPause), maxPause) {
			j.working, due[name] = true, j
		}
	}
	return due, len(p.jobs) > 0
}

// try goes through as many stages as it can. Only it changes the job's result.
func (p *Porch) try(ctx context.Context, name keys.Name, j *job) {
	began, last := time.Now(), j.last
	n, err := moves.NewcomerNamed(p.Store, name)
	gone := errors.Is(err, wire.NotFound)
	for err == nil {
		if last.notice != n.Notice {
			last = result{notice: n.Notice}
		}
		stage := n.Stage
		last.trouble = (&haul{Porch: p, Newcomer: n}).step(ctx, &last.copied)
		if n, err = moves.NewcomerNamed(p.Store, name); last.trouble != nil || n.Stage == stage {
			break
		}
	}
	if last.trouble != nil && j.last.trouble == nil && ctx.Err() == nil {
		p.Log.Warn("an account's move waits", "user", name, "error", last.trouble)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.working, j.ended, j.last = false, time.Now(), last; gone && j.asked.Before(began) {
		delete(p.jobs, name)
	}
}
