package enrol

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
)

// Link leaves the account's keys with the agent, for whoever joins by the link.
func Link(ctx context.Context, d *device.Device) (wire.JoinLink, error) {
	return leaveParcel(ctx, d, fullParcel(d.Self.Share, d.Self.Certificate.Identity))
}

// SendOnlyLink is Link with no key that opens anything.
func SendOnlyLink(ctx context.Context, d *device.Device) (wire.JoinLink, error) {
	own, err := d.Self.Own.Route(d.Self.Domain())
	if err != nil {
		return wire.JoinLink{}, err
	}
	if err := d.CatchUp(ctx); err != nil {
		return wire.JoinLink{}, err
	}
	gift := parcel{Share: keyring.Share{Voice: d.Self.Voice, Own: &own}, Identity: d.Self.Certificate.Identity}
	if gift.Pins, err = device.Peek(d, device.Tx.Pins); err != nil {
		return wire.JoinLink{}, err
	}
	// Some thousands fit. The device pins any others when it first writes to them.
	const maxRecords = 10
	gift.Pins = gift.Pins[:min(len(gift.Pins), maxRecords)]
	return leaveParcel(ctx, d, gift)
}

func leaveParcel(ctx context.Context, d *device.Device, gift parcel) (wire.JoinLink, error) {
	link := wire.JoinLink{Agent: d.Home.Link(), Name: d.Self.Address().Name(), Secret: keys.NewSecret(), Further: true, SendOnly: gift.Own != nil}
	_, err := wire.Ticket.Call(ctx, d.Home, wire.TicketRequest{TokenHash: link.Token().Hash(), Parcel: gift.seal(link), SendOnly: link.SendOnly})
	return link, err
}
