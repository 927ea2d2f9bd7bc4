package ua

import (
	"context"
	"io"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/mailinglist"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/replica"
)

// HeldMail is mail that waits for the owner of a mailing list.
type HeldMail = mailinglist.Held

// OpenList makes one of the user's groups a mailing list, or changes the rules of
// one. The server's gateway can then read the group, its past included.
func (a *Agent) OpenList(ctx context.Context, name string, address keys.Address, rules wire.ListRules) (wire.List, error) {
	t, err := named.Govern(ctx, a.device, name, func(s device.Tx, t replica.Held) error { return mailinglist.Fit(s, t, address) })
	if err != nil {
		return wire.List{}, err
	}
	return mailinglist.Open(ctx, a.device, t, address, rules)
}

// CloseList ends a group's mailing list, and rotates the group so that the gateway
// can read no more of it. Posts that were made until then still go out.
func (a *Agent) CloseList(ctx context.Context, name string) (Rotation, error) {
	return named.RotateBy(ctx, a.device, name, mailinglist.Close)
}

// Lists returns the user's mailing lists, as their server has them.
func (a *Agent) Lists(ctx context.Context) ([]wire.List, error) {
	return wire.Lists.Call(ctx, a.device.Home, "") // One page has all that a user may.
}

// Subscribers returns those of a list, in any state, by address.
func (a *Agent) Subscribers(ctx context.Context, list keys.Address) (all []wire.Subscriber, _ error) {
	for page := (wire.ListPage[wire.Handle]{List: list}); ; page.After = wire.HandleOf(all[len(all)-1].Address) {
		some, err := wire.Subscribers.Call(ctx, a.device.Home, page)
		if all = append(all, some...); err != nil || len(some) == 0 {
			slices.SortFunc(all, func(a, b wire.Subscriber) int { return strings.Compare(a.Address, b.Address) })
			return all, err
		}
	}
}

// AddSubscriber approves an address, and has it asked to confirm unless it has.
func (a *Agent) AddSubscriber(ctx context.Context, list keys.Address, address string) (wire.Subscriber, error) {
	return wire.Subscribe.Call(ctx, a.device.Home, wire.Subscription{List: list, Address: address, Step: wire.Ask})
}

// RemoveSubscriber takes an address off a list, with all that is queued for it.
func (a *Agent) RemoveSubscriber(ctx context.Context, list keys.Address, address string) (wire.Subscriber, error) {
	return wire.Subscribe.Call(ctx, a.device.Home, wire.Subscription{List: list, Address: address, Step: wire.Leave})
}

// HeldMail returns what waits for the user's word, oldest first.
func (a *Agent) HeldMail(ctx context.Context, list keys.Address) ([]HeldMail, error) {
	return mailinglist.AllHeld(ctx, a.device, list)
}

// ReadHeld returns held mail as an RFC 5322 message.
func (a *Agent) ReadHeld(ctx context.Context, h HeldMail) io.Reader {
	return mailinglist.Read(ctx, a.device, h)
}

// Moderate has held mail posted, or else deleted without a word to its sender.
func (a *Agent) Moderate(ctx context.Context, h HeldMail, approve bool) error {
	return mailinglist.Moderate(ctx, a.device, h, approve)
}
