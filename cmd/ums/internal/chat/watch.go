package chat

import (
	"context"
	"errors"
	"time"

	"example.org/ums/ua"
)

const (
	// settling is the least time between two looks at a cache that keeps changing.
	settling = 100 * time.Millisecond
	// beat is how often the screen is drawn with nothing new, for the sake of progress.
	beat = time.Second
)

// watch has the screen follow the cache.
func (m *model) watch() {
	changes, heard := m.desk.Changed(), m.desk.Heard()
	m.changed = true
	show(m, func(ctx context.Context) (struct{}, error) {
		time.Sleep(settling)
		select {
		case <-changes:
		case <-heard:
		case <-ctx.Done():
		}
		return struct{}{}, ctx.Err()
	}, func(struct{}) { m.watch() })
}

// heed shows the agent's warnings, but for those that the screen has in another way
// and those about conversations that are not open.
func (m *model) heed() {
	show(m, func(ctx context.Context) (warning, _ error) {
		select {
		case warning = <-m.reports.warnings:
		case <-ctx.Done():
		}
		return warning, ctx.Err()
	}, func(warning error) {
		m.heed()
		if stale, ok := errors.AsType[ua.Stale](warning); ok {
			warning = stale.About(m.list.open.Name)
		}
		if warning != nil && !errors.Is(warning, ua.ErrOffline) && warning.Error() != m.warned && m.notice == nil {
			m.warned = warning.Error()
			m.failed(warning)
		}
	})
}

func (m *model) tick() { m.after(beat, m.tick) }

// loader keeps one load under way at most, and makes another if it was outdated meanwhile.
type loader struct{ running, outdated bool }

// due reports whether to start a load, which must end with done.
func (l *loader) due(outdated bool) bool {
	if l.outdated = l.outdated || outdated; l.running || !l.outdated {
		return false
	}
	l.running, l.outdated = true, false
	return true
}

func (l *loader) done() { l.running = false }

func (l *loader) idle() bool { return !l.running && !l.outdated }
