package presence

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Cast serves [wire.Cast]. It takes all of the posts or none.
func (d *Desk) Cast(ctx context.Context, by Party, r wire.CastRequest) (wire.Nothing, error) {
	if len(r.Items) > wire.MaxItems {
		return wire.Nothing{}, wire.TooLarge.Errorf("a request may carry %d posts at most", wire.MaxItems)
	}
	charter, err := d.charter(ctx, by, r)
	if err != nil {
		return wire.Nothing{}, err
	}
	for _, item := range r.Items {
		if err := d.admit(charter, item); err != nil {
			return wire.Nothing{}, err
		}
	}
	// The home does not send them back, so listeners here get them once it agrees.
	if r.Home = charter.Policy.Home; r.Home != d.Domain && by.Agent == "" {
		if _, err := peers.Ask(ctx, d.Peers, r.Home, wire.Cast, r); err != nil {
			return wire.Nothing{}, err
		}
	}
	for _, agent := range d.hall.spread(r.Target, r.Items, by.Agent) {
		d.work.Go(func() { d.send(agent) })
	}
	return wire.Nothing{}, nil
}

// charter returns that of a cast's target. Another agent may cast only to the
// home, unless it is the home.
func (d *Desk) charter(ctx context.Context, by Party, r wire.CastRequest) (*target.Charter, error) {
	switch t, err := d.Store.Target(r.Target); {
	case err == nil && (by.Agent == "" || t.Charter.Policy.Home == d.Domain || t.Charter.Policy.Home == by.Agent):
		return &t.Charter, nil
	case err != nil && !errors.Is(err, wire.NotFound):
		return nil, err
	case by.Agent != "" || r.Home == d.Domain:
		return nil, wire.NotFound.Errorf("there is no such target at %s", d.Domain)
	}
	if err := r.Home.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	// Nobody here reads it, so there is no copy.
	charter, err := peers.Ask(ctx, d.Peers, r.Home, wire.Describe, wire.Place{Target: r.Target, Home: r.Home})
	if err == nil && (charter.ID() != r.Target || charter.Verify() != nil || charter.Policy.Home == d.Domain) {
		err = wire.Unavailable.Errorf("%s gave a false description of the target", r.Home)
	}
	return &charter, err
}

func (d *Desk) admit(charter *target.Charter, item target.Item) error {
	err := item.Verify(charter.ID(), &charter.Descriptor)
	if err == nil {
		err = target.AdmitUnstored(charter, item, d.now())
	}
	if errors.Is(err, keys.ErrSignature) {
		return wire.Denied.Errorf("the entry is not signed with the key that this target takes")
	}
	return wire.Refusal(err)
}

// send gives an agent what is queued for it, in order, and tries nothing twice.
func (d *Desk) send(to keys.Domain) {
	for items := d.hall.next(to); len(items) > 0; items = d.hall.next(to) {
		_, err := peers.Ask(d.ctx, d.Peers, to, wire.Cast, wire.CastRequest{Target: items[0].Entry.Target, Home: d.Domain, Items: items})
		if errors.Is(err, wire.Unavailable) {
			d.hall.forsake(to)
		}
	}
}
