package news

import (
	"context"
	"io"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/spool"
	"example.org/ums/ua/letter"
)

// control carries out the only control message that is taken, a cancel (RFC 5537
// section 5.3). Nothing of it is posted.
func control(ctx context.Context, c compose.Composer, header *letter.Block, rest io.Reader) (string, error) {
	words := strings.Fields(strings.Join(header.Values("Control"), " "))
	if len(words) != 2 || !strings.EqualFold(words[0], "cancel") || header.Count("Also-Control")+header.Count("Supersedes") > 0 {
		return "", wire.Denied.Errorf("the only control message is a cancel of your own article; to replace one, cancel it and post again")
	}
	from, _ := header.Sender()
	if err := c.MaySendAs(ctx, from.Address); err != nil {
		return "", err
	}
	if _, err := io.Copy(io.Discard, rest); err != nil { // One that is cut short was not sent.
		return "", err
	}
	a, err := Find(c.Device, strings.Trim(words[1], "<>"))
	if err != nil {
		return "", err
	}
	return cancel(ctx, c.Device, a)
}

func cancel(ctx context.Context, d *device.Device, a spool.Article) (string, error) {
	var made []outbox.Delivery
	err := d.UpdateFull(func(s device.Tx) error {
		m, err := s.Message(a.Message)
		if err != nil {
			return err
		}
		if !m.Trace.Own {
			return wire.Denied.Errorf("only your own article can be cancelled; an owner removes others' with `ums retract`")
		}
		made, err = s.Retract(m, "")
		return err
	})
	if err != nil {
		return "", err
	}
	trouble := d.Flush(ctx)
	waitUntil(ctx, d, func(s device.Tx) bool {
		made = s.AfterRetracting(made, trouble)
		_, shown := spoolOf(s).Record(a.Message)
		return !shown || trouble != nil || count(made, wire.Failed) > 0
	})
	switch {
	case count(made, wire.Failed) > 0:
		return "", failure(made)
	case count(made, wire.Local) > 0:
		return "The cancel is in the outbox, and goes when your server can be reached", nil
	}
	return "Cancelled", nil
}
