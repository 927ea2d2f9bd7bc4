package ua

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/shelf"
)

// Indexing is the phase in which a search reads new mail. It counts messages.
const Indexing Phase = "indexing"

// A running agent indexes once nothing has happened for idleAfter. One that is
// never idle still takes a step every busyStep.
const (
	idleAfter = 250 * time.Millisecond
	busyStep  = 2 * time.Second
	// indexPause follows a step that failed, as on a full disk.
	indexPause = time.Minute
)

var errUnwanted = errors.New("refused mail is fetched only when asked for")

// index returns the index, for one operation. Its changes wake nobody.
func (a *Agent) index() index.Index {
	cache := a.device.Cache
	return index.Index{
		View:   cache.View,
		Update: func(change func(*kv.Tx) error) error { return cache.Update(change, func() {}) },
		Mail:   (&mailSource{agent: a}).open, Now: a.self.Now, Warn: a.device.Warn, Progress: func(int, int) {},
	}
}

// keepIndexed indexes new mail, and clears deleted mail away, until ctx ends.
func (a *Agent) keepIndexed(ctx context.Context) {
	for !a.SendOnly() && a.awaitIdle(ctx) {
		changed := a.Changed()
		more, err := true, error(nil)
		for more && err == nil && !isClosed(changed) {
			more, err = a.indexSome(ctx)
		}
		var retry <-chan time.Time
		if err != nil && ctx.Err() == nil {
			a.device.Warn(fmt.Errorf("indexing: %w", err))
			changed, retry = nil, time.After(indexPause)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-retry:
		}
	}
}

// awaitIdle reports false if ctx ends first.
func (a *Agent) awaitIdle(ctx context.Context) bool {
	for due := time.After(busyStep); ctx.Err() == nil; {
		changed := a.Changed()
		select {
		case <-ctx.Done():
		case <-due:
			return true
		case <-time.After(idleAfter):
			if !isClosed(changed) {
				return true
			}
		}
	}
	return false
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// indexSome takes one short step, and reports whether there may be more to do.
func (a *Agent) indexSome(ctx context.Context) (more bool, err error) {
	x := a.index()
	x.Mail = (&mailSource{agent: a, unasked: true}).open
	return x.Step(ctx)
}

// mailSource is [Agent.Mail] for one operation on many messages. Once that has
// found the server out of reach, it does not wait for it again.
type mailSource struct {
	agent *Agent
	// unasked is set if no user waits for the operation.
	unasked bool
	offline atomic.Pointer[error]
}

func (s *mailSource) open(ctx context.Context, id tism.ID) (*io.SectionReader, error) {
	if err := s.mayOpen(id); err != nil {
		return nil, err
	}
	mail, err := s.agent.Mail(ctx, id)
	if s.note(err) != nil {
		return nil, err
	}
	return io.NewSectionReader(notedMail{mail, s}, 0, mail.Size()), nil
}

func (s *mailSource) mayOpen(id tism.ID) error {
	offline := s.offline.Load()
	if offline == nil && !s.unasked {
		return nil
	}
	m, err := view(s.agent, func(s session) (shelf.Message, error) { return s.Message(id) })
	switch {
	case err != nil || m.Size <= tism.MaxSmall || s.agent.device.Bodies.Has(id):
		return err
	case offline != nil:
		return *offline
	case m.In(shelf.Refused):
		return errUnwanted
	}
	return nil
}

func (s *mailSource) note(err error) error {
	if errors.Is(err, ErrOffline) {
		s.offline.Store(&err)
	}
	return err
}

type notedMail struct {
	mail   *io.SectionReader
	source *mailSource
}

func (m notedMail) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.mail.ReadAt(p, offset)
	return n, m.source.note(err)
}
