package sending

import (
	"context"
	"fmt"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/live"
	"example.org/ums/ua/internal/outbox"
)

// Send addresses, seals and posts the messages of a job.
func Send(ctx context.Context, c compose.Composer, job compose.Job) ([]Outgoing, error) {
	posting, unstored, err := prepare(ctx, c, job)
	if err != nil {
		return nil, err
	}
	if unstored.Access != nil {
		return cast(ctx, c.Device, unstored, posting)
	}
	made, err := c.Device.Post(ctx, posting)
	if err != nil {
		return nil, err
	}
	return showPosted(made), nil
}

// prepare addresses and seals. The way is as from liveWay.
func prepare(ctx context.Context, c compose.Composer, job compose.Job) (p device.Posting, unstored outbox.Way, err error) {
	if p, err = c.Address(ctx, job); err == nil {
		unstored, err = liveWay(c.Device, p)
	}
	if err == nil {
		p.Messages, err = c.Seal(ctx, job, p)
	}
	return p, unstored, err
}

func showPosted(made []device.Posted) []Outgoing {
	sent := make([]Outgoing, len(made))
	for i, posted := range made {
		sent[i] = Outgoing{posted.Message, Show(posted.Deliveries...)}
	}
	return sent
}

// liveWay returns the way to a posting's recipient if that is an unstored target,
// and otherwise the zero way.
func liveWay(d *device.Device, p device.Posting) (outbox.Way, error) {
	if !slices.ContainsFunc(p.To, func(r outbox.Recipient) bool { return r.Mailbox == "" }) {
		return outbox.Way{}, nil
	}
	return device.View(d, func(s device.Tx) (outbox.Way, error) {
		for _, r := range p.To {
			if r.Mailbox != "" {
				continue
			}
			switch way, ok := s.WayTo(r); {
			case !ok || !way.Descriptor.Unstored:
			case len(p.To) > 1:
				return way, wire.Invalid.Errorf("%q is live, and stores nothing, so it cannot share a message with other recipients; send to it alone", r.Label)
			case p.Offline != nil:
				return way, fmt.Errorf("%q is live, so nothing waits in the outbox for it: %w", r.Label, p.Offline)
			default:
				return way, nil
			}
		}
		return outbox.Way{}, nil
	})
}

// cast is the end of Send for an unstored target.
func cast(ctx context.Context, d *device.Device, way outbox.Way, p device.Posting) (sent []Outgoing, _ error) {
	for _, m := range p.Messages {
		if m.TISM.Large() && !m.PassedOn {
			d.Warn(d.Bodies.Remove(m.ID))
		}
		done := Delivery{Message: m.ID, To: p.To[0].Label, Subject: m.Summary.Subject, Since: m.ID.Time().Std(), Status: wire.Delivered}
		sent = append(sent, Outgoing{m.ID, []Delivery{done}})
	}
	if err := live.Cast(ctx, d, way, p.Messages); err != nil {
		return nil, fmt.Errorf("not sent to %q: %w", p.To[0].Label, err)
	}
	return sent, nil
}
