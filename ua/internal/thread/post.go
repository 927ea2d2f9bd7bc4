package thread

import (
	"context"
	"fmt"
	"io"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Post puts the shared messages of a thread in a target of the user's own, in order.
func Post(ctx context.Context, d *device.Device, to *target.Access, thread []Mail) error {
	// Readers list a message by the first post that brought it, and many have these
	// by mail. So entries are dated as their messages, unless they would then expire early.
	var at tism.Time
	if to.Descriptor.Retention != 0 {
		at = d.Self.Now()
	}
	for _, mail := range thread {
		if !mail.Shared {
			continue
		}
		sealed, err := mail.sealed(ctx, d)
		if err != nil {
			return fmt.Errorf("message %.10s: %w", mail.ID, err)
		}
		at = max(at+1, sealed.TISM.Created)
		item, err := d.Self.PassOn(to, sealed, at)
		if err == nil {
			err = d.SubmitOwn(ctx, []target.Item{item})
		}
		if err != nil {
			return fmt.Errorf("message %.10s: %w", mail.ID, err)
		}
	}
	return nil
}

// sealed returns the message itself or, if it is Blind, a copy that nobody has signed.
func (mail Mail) sealed(ctx context.Context, d *device.Device) (replica.Sealed, error) {
	m, err := reading.Find(d, mail.ID)
	if err != nil || !mail.Blind {
		return replica.Sealed{TISM: m.TISM, Key: m.Key}, err
	}
	body, err := present.RewriteHeader(m.BodyAt(ctx, d), func(header *letter.Block) error {
		for _, name := range blindFields {
			header.Delete(name)
		}
		return nil
	})
	if err != nil {
		return replica.Sealed{}, err
	}
	var whole io.Reader
	var summary tism.Summary
	if summary, whole, err = intake.Summarise(body, tism.Filed); err != nil {
		return replica.Sealed{}, err
	}
	return d.SealAt(ctx, m.TISM.Strategy.Routine, summary, whole, m.TISM.Created)
}
