package device

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// Moves is how a device finds people who have moved: see package following.
type Moves struct {
	Card    func(context.Context, *Device, keys.Address) (target.Card, error)
	Inquire func(context.Context, *Device) error
}

// FindCard is FetchCard from wherever an address's holder is now.
func (d *Device) FindCard(ctx context.Context, address keys.Address) (target.Card, error) {
	if d.Moves.Card == nil {
		return d.FetchCard(ctx, address)
	}
	return d.Moves.Card(ctx, d, address)
}

func (d *Device) inquire(ctx context.Context) error {
	if d.Moves.Inquire == nil {
		return nil
	}
	return d.Moves.Inquire(ctx, d)
}

// WithIssuers learns the keys of some domains' agents, and calls then in the same transaction.
func (d *Device) WithIssuers(ctx context.Context, domains []keys.Domain, then func(Tx)) error {
	issuers := d.ownIssuer()
	if err := d.askIssuers(ctx, domains, issuers); err != nil {
		return err
	}
	return d.Apply(func(s Tx) {
		s.LearnIssuers(issuers)
		then(s)
	})
}
