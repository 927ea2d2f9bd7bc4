package device

import (
	"context"

	"example.org/ums/ta/wire/alias"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
)

// Aliases is how a device resolves them.
type Aliases struct {
	// Find is given why a recipient has no card. It finds their alias, or an error that
	// stops the look-up, or nothing.
	Find func(_ context.Context, _ *Device, _ outbox.Recipient, noCard error) outbox.Finding
	// Follow finds the legs of an alias. With no message, it leaves one that has a choice to make as it is.
	Follow func(context.Context, *Device, outbox.Recipient, *alias.Alias, *tism.Head) outbox.Finding
}

// LookUp finds the way to one recipient, and goes no further than an alias.
func (d *Device) LookUp(ctx context.Context, r outbox.Recipient) outbox.Finding {
	return d.lookUp(ctx, r)
}

func (d *Device) follow(ctx context.Context, r outbox.Recipient, found outbox.Finding, message *tism.Head) outbox.Finding {
	if found.Alias == nil {
		return found
	}
	return d.Aliases.Follow(ctx, d, r, found.Alias, message)
}

// Decide finishes a look-up that depends on the message, since it has met an anycast.
func (d *Device) Decide(ctx context.Context, r outbox.Recipient, found outbox.Finding, t *tism.TISM, key tism.Key) outbox.Finding {
	if found.Alias == nil {
		return found
	}
	opened, err := t.Open(key)
	if err != nil {
		return outbox.Finding{Err: err}
	}
	return d.follow(ctx, r, found, &opened.Head)
}

// decideAll returns the finding for each of some deliveries.
func (d *Device) decideAll(ctx context.Context, all []outbox.Delivery, found outbox.Findings) map[outbox.Ref]outbox.Finding {
	decided := map[outbox.Ref]outbox.Finding{}
	for _, each := range all {
		r := each.Recipient()
		if decided[each.Ref] = found[r]; found[r].Alias == nil {
			continue
		}
		// Another process may have sent it meanwhile.
		if t, _ := Peek(d, func(s Tx) *tism.TISM { t, _ := s.TISM(each.Message); return t }); t != nil {
			decided[each.Ref] = d.Decide(ctx, r, found[r], t, each.Key)
		}
	}
	return decided
}
