package device

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/replica"
)

// Seal seals a body of any size. A large one goes into the profile, and is on
// disk when seal returns.
func (d *Device) Seal(ctx context.Context, summary tism.Summary, body io.Reader) (replica.Sealed, error) {
	return d.SealWith(ctx, tism.None, summary, body)
}

// SealWith is Seal for a TISM with a strategy of its own.
func (d *Device) SealWith(ctx context.Context, routine tism.Routine, summary tism.Summary, body io.Reader) (replica.Sealed, error) {
	return d.SealAt(ctx, routine, summary, body, d.Self.Now())
}

// SealAt is SealWith for a message that is to count as made at some time.
func (d *Device) SealAt(ctx context.Context, routine tism.Routine, summary tism.Summary, body io.Reader, created tism.Time) (replica.Sealed, error) {
	spool, meter, key := d.Bodies.Spool(), d.newMeter(Sealing, 0, 0), tism.NewKey()
	defer spool.Discard()
	defer meter.end()
	draft := tism.Draft{Summary: summary, Created: created, Strategy: tism.Strategy{Routine: routine}, Body: ctxio.Reader(ctx, body)}
	stop, err := sketch(&draft)
	defer stop()
	if err != nil {
		return replica.Sealed{}, err
	}
	t, err := tism.Seal(draft, d.Self.Speaker, key, io.MultiWriter(spool, meter))
	if err != nil {
		return replica.Sealed{}, err
	}
	id := t.ID()
	return replica.Sealed{ID: id, TISM: t, Key: key, Summary: summary}, spool.Keep(id)
}
