package compose

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
)

// Way is how a message would reach a recipient. Package ua documents the ways.
type Way string

// The ways.
const (
	Sealed    Way = "sealed"
	Ordinary  Way = "ordinary"
	Relayed   Way = "relayed"
	Public    Way = "public"
	Open      Way = "open"
	Undecided Way = "undecided"
	Changed   Way = "changed"
	Wrong     Way = "wrong"
)

// Route is what would become of a message to one recipient.
type Route struct {
	// To names the recipient, and is never a secret.
	To  string
	Way Way
	// Reason says why the way is Wrong, Changed or Undecided, or why any other must wait.
	Reason error
	// Whose is the address that has a Changed key, or that is Wrong and was once reached sealed.
	Whose keys.Address
}

// Routes makes the decision of [Composer.Address] for each of some single recipients.
func (c Composer) Routes(ctx context.Context, texts []string) ([]Route, error) {
	if len(texts) > MaxRecipients {
		return nil, wire.Invalid.Errorf("a message may have %d recipients, and this has %d", MaxRecipients, len(texts))
	}
	routes := make([]Route, len(texts))
	parsed, err := device.Peek(c.Device, func(s device.Tx) (parsed []outbox.Recipient) {
		for i, text := range texts {
			r, err := c.parseRecipient(s, text)
			if err == nil {
				parsed = append(parsed, r)
				continue
			}
			if looksLikeLink(text) {
				text = "an invite"
			}
			routes[i] = Route{To: text, Way: Wrong, Reason: err}
		}
		return parsed
	})
	if err != nil {
		return nil, err
	}
	found := c.Device.LookUpAll(ctx, parsed)
	return device.Peek(c.Device, func(s device.Tx) []Route {
		for i := range routes {
			if routes[i].Way == "" {
				routes[i], parsed = routeTo(s, parsed[0], found[parsed[0]]), parsed[1:]
			}
		}
		return routes
	})
}

func routeTo(s device.Tx, r outbox.Recipient, found outbox.Finding) Route {
	route := Route{To: r.Label, Way: Sealed, Reason: found.Err}
	exposed := s.Exposure(r, found)
	switch changed, _ := errors.AsType[*people.KeyChangedError](found.Err); {
	case changed != nil:
		route.Way, route.Whose = Changed, changed.Address
	case outbox.Hopeless(found.Err):
		if route.Way = Wrong; r.Address != "" && s.SealedOnly(r.Address) {
			route.Whose = r.Address
		}
	case found.Gateway != nil:
		route.Way = Ordinary
	case found.Group != nil, exposed.Has(target.ToSubscribers):
		route.Way = Relayed
	case exposed.Has(target.ToAnyone):
		route.Way = Public
	case exposed.Has(target.ToColleagues):
		route.Way = Open
	case r.Mailbox != "" && found.Err != nil && !r.Anonymous() && !s.SealedOnly(r.Address):
		route.Way = Undecided
	}
	return route
}
