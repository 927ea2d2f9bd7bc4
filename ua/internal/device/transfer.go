package device

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/uplink"
)

// Phase is what is being done with a large body.
type Phase string

// The phases.
const (
	Sealing     Phase = "sealing"
	Uploading   Phase = "uploading"
	Downloading Phase = "downloading"
	// Copying is done by the agent, from another.
	Copying Phase = "copying"
)

// Transfer is the progress of one phase, in bytes. One that resumes starts with
// Done above zero. Total is zero while it is not known.
type Transfer struct {
	Phase       Phase
	Done, Total int64
	// Ended is set on the last report, whether or not the phase succeeded.
	Ended bool
}

// Report passes on the progress of work that is done outside this package.
func (d *Device) Report(t Transfer) {
	if d.config.Progress != nil {
		d.config.Progress(t)
	}
}

// meter reports a transfer, one report at a time.
type meter struct {
	mu       sync.Mutex // guards transfer
	transfer Transfer
	report   func(Transfer)
}

func (d *Device) newMeter(phase Phase, size int64, chunksLeft int) *meter {
	chunks := (size + tism.ChunkSize - 1) / tism.ChunkSize
	m := &meter{transfer: Transfer{Phase: phase, Total: size}, report: d.config.Progress}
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
func (d *Device) upload(ctx context.Context, t *tism.TISM) error {
	id := t.ID()
	// This device's own copy is the last resort.
	if elsewhere, err := d.gather(ctx, t); elsewhere && (err == nil || !d.Bodies.Has(id)) {
		return cmp.Or(ctx.Err(), err)
	}
	switch err := d.Download(ctx, id, t); {
	case errors.Is(err, uplink.ErrOffline), errors.Is(err, wire.NotFound), ctx.Err() != nil:
		return cmp.Or(ctx.Err(), err)
	case err != nil:
		// Whatever the body's holder says is this message's trouble alone.
		return wire.Unavailable.Wrap(err)
	}
	progress := &meter{}
	defer func() { progress.end() }()
	source := func(index int) ([]byte, error) {
		progress.add(tism.ChunkSize)
		data, err := d.Bodies.Chunk(id, t.Envelope, index)
		if err != nil {
			return nil, wire.Invalid.Errorf("this device cannot read its copy of the message: %v", err)
		}
		return data, nil
	}
	return wire.SendBody(ctx, d.Home, wire.UploadRequest{TISM: *t}, source, func(chunks int) {
		progress = d.newMeter(Uploading, t.Size, chunks)
	})
}
