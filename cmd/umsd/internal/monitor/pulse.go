package monitor

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// beat is the pause between probes of the store's writer.
	beat = time.Second
	// stalled is how long a probe may wait before the writer counts as stuck.
	stalled = 30 * time.Second
	// convalescence is how long a failure counts, since a failing disk takes some writes.
	convalescence = 5 * time.Second
)

// pulse is what the probes have shown.
type pulse struct {
	mu sync.Mutex // guards both times
	// asked is when the probe that is under way began, and failed when one last failed.
	asked, failed time.Time
}

// Run probes the store's writer until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ticks := time.Tick(beat); ctx.Err() == nil; {
		m.pulse.take(m.config.Agent.Probe)
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

func (p *pulse) take(probe func() error) {
	p.mu.Lock()
	p.asked = time.Now()
	p.mu.Unlock()
	err := probe()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked = (time.Time{}); err != nil {
		p.failed = time.Now()
	}
}

func (p *pulse) trouble() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case time.Since(p.failed) < convalescence:
		return errors.New("commits to the store are failing; the log says why")
	case !p.asked.IsZero() && time.Since(p.asked) > stalled:
		return errors.New("a commit to the store does not end; check the disk")
	}
	return nil
}
