package live

import (
	"context"
	"io"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Cast posts messages to an unstored target, and returns once its home has passed
// them on. After a failure, nothing tries again.
func Cast(ctx context.Context, d *device.Device, to outbox.Way, messages []replica.Sealed) error {
	items := make([]target.Item, len(messages))
	for i, m := range messages {
		opened, err := m.TISM.Open(m.Key)
		if err == nil {
			_, err = textOf(m.TISM, opened)
		}
		if err == nil {
			items[i], err = d.Self.Post(to.Access, m, target.Box{})
		}
		if err != nil {
			return err
		}
	}
	for len(items) > 0 {
		some := wire.Fit(items, target.Item.Weight)
		if _, err := wire.Cast.Call(ctx, d.Home, wire.CastRequest{Target: to.ID, Home: to.Home, Items: some}); err != nil {
			return err
		}
		items = items[len(some):]
	}
	return nil
}

// textOf returns all that a message says. Nobody can come back for the rest of an
// unstored one, so it fails if there is more than text.
func textOf(t *tism.TISM, opened tism.Opened) (string, error) {
	if t.Large() {
		return "", wire.TooLarge.Errorf("a live target takes %d KiB at most; send this to a room", tism.MaxSmall>>10)
	}
	var text strings.Builder
	take := func(piece io.Reader) error {
		_, err := io.Copy(&text, piece)
		return err
	}
	notText := wire.Invalid.Errorf("a live target carries only text; send files to a room")
	var err error
	switch body := opened.Body(nil); opened.Type {
	case tism.Text:
		err = take(body)
	case tism.Mail:
		err = letter.Read(body, letter.Visitor{Text: take, Attachment: func(string, string, io.Reader) error { return notText }})
	default:
		err = notText
	}
	return strings.TrimSpace(text.String()), err
}
