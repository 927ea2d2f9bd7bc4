package chat

import (
	"context"
	"slices"
)

// errands is the reading that a page has under way, which ends when the page is closed.
type errands struct {
	m      *model
	ctx    context.Context
	cancel context.CancelFunc
}

func (m *model) errands() errands {
	ctx, cancel := context.WithCancel(m.ctx)
	return errands{m, ctx, cancel}
}

func (e errands) closed() { e.cancel() }

// fetch is [ask] for a page. Once that is closed, the work is cancelled and then is not called.
func fetch[T any](e errands, work func(context.Context) (T, error), then func(T, error)) {
	ask(e.m, func(context.Context) (T, error) { return work(e.ctx) }, func(result T, err error) {
		if e.ctx.Err() == nil {
			then(result, err)
		}
	})
}

// closeFrom closes the pages from one on.
func (m *model) closeFrom(first int) {
	for _, p := range m.pages[first:] {
		p.closed()
	}
	m.pages, m.changed = slices.Delete(m.pages, first, len(m.pages)), true
}
