package device

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// Seal seals a body of any size. A large one goes into the profile, and is on
// disk when seal returns.
func (d *Device) Seal(ctx context.Context, summary tism.Summary, body io.Reader) (replica.Sealed, error) {
	spool, meter, key := d.Bodies.Spool(), d.newMeter(Sealing, 0, 0), tism.NewKey()
	defer spool.Discard()
	defer meter.end()
	draft := tism.Draft{Summary: summary, Created: d.Self.Now(), Body: untilDone{ctx, body}}
	t, err := tism.Seal(draft, d.Self.Speaker, key, io.MultiWriter(spool, meter))
	if err != nil {
		return replica.Sealed{}, err
	}
	id := t.ID()
	return replica.Sealed{ID: id, TISM: t, Key: key, Summary: summary}, spool.Keep(id)
}

// untilDone is a reader that stops when its context ends.
type untilDone struct {
	ctx    context.Context
	reader io.Reader
}

func (u untilDone) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.reader.Read(p)
}
