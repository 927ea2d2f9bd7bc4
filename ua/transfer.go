package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// Phase is what is being done with a large body.
type Phase string

// The phases.
const (
	Sealing     Phase = "sealing"
	Uploading   Phase = "uploading"
	Downloading Phase = "downloading"
)

// Transfer is the progress of one phase, in bytes. One that resumes starts with
// Done above zero. Total is zero while it is not known.
type Transfer struct {
	Phase       Phase
	Done, Total int64
	// Ended is set on the last report, whether or not the phase succeeded.
	Ended bool
}

// meter reports a transfer, one report at a time.
type meter struct {
	mu       sync.Mutex // guards transfer
	transfer Transfer
	report   func(Transfer)
}

func (a *Agent) newMeter(phase Phase, size int64, chunksLeft int) *meter {
	chunks := (size + tism.ChunkSize - 1) / tism.ChunkSize
	m := &meter{transfer: Transfer{Phase: phase, Total: size}, report: a.options.Progress}
	if size > 0 {
		m.add((chunks - int64(chunksLeft)) * tism.ChunkSize)
	}
	return m
}

func (m *meter) add(bytes int64) {
	m.update(func(t *Transfer) {
		if t.Done += bytes; t.Total > 0 {
			t.Done = min(t.Done, t.Total)
		}
	})
}

// Write counts what a copy passes through it.
func (m *meter) Write(p []byte) (int, error) {
	m.add(int64(len(p)))
	return len(p), nil
}

func (m *meter) end() { m.update(func(t *Transfer) { t.Ended = true }) }

func (m *meter) update(change func(*Transfer)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.transfer)
	if m.report != nil && m.transfer.Done+m.transfer.Total > 0 {
		m.report(m.transfer)
	}
}

// upload gives the agent whatever it lacks of a large body.
func (a *Agent) upload(ctx context.Context, t *tism.TISM) error {
	id := t.ID()
	switch err := a.download(ctx, id, t); {
	case errors.Is(err, ErrOffline), errors.Is(err, wire.NotFound), ctx.Err() != nil:
		return cmp.Or(ctx.Err(), err)
	case err != nil:
		// Whatever the body's holder says is this message's trouble alone.
		return wire.Unavailable.Wrap(err)
	}
	progress := &meter{}
	defer func() { progress.end() }()
	source := func(index int) ([]byte, error) {
		progress.add(tism.ChunkSize)
		data, err := a.bodies.Chunk(id, t.Envelope, index)
		if err != nil {
			return nil, wire.Invalid.Errorf("this device cannot read its copy of the message: %v", err)
		}
		return data, nil
	}
	return wire.SendBody(ctx, a.home, wire.UploadRequest{TISM: *t}, source, func(chunks int) {
		progress = a.newMeter(Uploading, t.Size, chunks)
	})
}

// download fetches a large body, unless it is here.
func (a *Agent) download(ctx context.Context, id tism.ID, t *tism.TISM) error {
	if !t.Large() || a.bodies.Has(id) {
		return nil
	}
	sources, err := peek(a, func(s session) []replica.Listing { return s.Listings(id) })
	if err != nil {
		return err
	}
	partial, err := a.bodies.Resume(id, t.Envelope)
	if err != nil {
		return err
	}
	err = wire.NotFound.Errorf("the body of %.10s is no longer on this device", id)
	for _, source := range sources {
		missing := partial.Missing()
		meter := a.newMeter(Downloading, t.Size, len(missing))
		err = wire.EachChunk(ctx, missing, func(ctx context.Context, index int) error {
			data, err := wire.Get.Call(ctx, a.home, wire.GetRequest{TISM: id, Index: index, Target: source.Target, Home: source.Home})
			if err == nil {
				err = partial.Put(index, data)
				meter.add(tism.ChunkSize)
			}
			return err
		})
		if meter.end(); err == nil {
			return partial.Finish()
		}
	}
	return fmt.Errorf("fetching the body: %w", err)
}

// FetchBodies fetches every large body that this device lacks, so that all its
// mail can be read offline, and given back to a server that has lost it. It warns
// of any that cannot be had, and returns how many it fetched.
func (a *Agent) FetchBodies(ctx context.Context) (fetched int, _ error) {
	folders, err := a.Folders()
	if err != nil {
		return 0, err
	}
	for _, folder := range folders {
		for m, err := range a.List(folder.Name, 0) {
			if err != nil {
				return fetched, err
			}
			if folder.Name == Refused || m.Size <= tism.MaxSmall || a.bodies.Has(m.ID) {
				continue
			}
			switch _, err := a.Body(ctx, m.ID); {
			case err == nil:
				fetched++
			case errors.Is(err, ErrOffline), ctx.Err() != nil:
				return fetched, err
			default:
				a.warn(fmt.Errorf("message %.10s: %w", m.ID, err))
			}
		}
	}
	return fetched, nil
}
