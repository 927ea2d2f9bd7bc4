package about

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
)

// Offer is an offer to take questions.
type Offer struct {
	ID      wire.Pigeonhole
	Filter  filter.Filter
	Created time.Time
	// Until is when it lapses, unless a device of the user's syncs before.
	Until time.Time
}

// Offers returns the user's offers, oldest first.
func Offers(ctx context.Context, d *device.Device) (all []Offer, _ error) {
	kept, err := wire.Offers.Call(ctx, d.Home, wire.Nothing{})
	for _, o := range kept {
		all = append(all, Offer{o.Pigeonhole, o.Filter, o.Created.Std(), o.Until.Std()})
	}
	slices.SortFunc(all, func(a, b Offer) int { return cmp.Or(a.Created.Compare(b.Created), slices.Compare(a.ID[:], b.ID[:])) })
	return all, err
}

// Add makes an offer, unless the user has one with that filter, and returns it.
func Add(ctx context.Context, d *device.Device, f filter.Filter) (Offer, error) {
	if err := f.CheckOffer(); err != nil {
		return Offer{}, err
	}
	find := func() (Offer, error) {
		all, err := Offers(ctx, d)
		if at := slices.IndexFunc(all, func(o Offer) bool { return o.Filter.Key() == f.Key() }); at >= 0 {
			return all[at], nil
		}
		return Offer{}, err
	}
	o, err := find()
	if err != nil {
		return Offer{}, err
	}
	if o.Filter.IsZero() {
		rand.Read(o.ID[:])
	}
	if _, err := wire.SetOffer.Call(ctx, d.Home, wire.OfferChange{Pigeonhole: o.ID, Filter: f, Key: newKey(d.Self.Account, stub{})}); err != nil {
		return Offer{}, err
	}
	return find()
}

// Remove ends an offer.
func Remove(ctx context.Context, d *device.Device, id wire.Pigeonhole) error {
	_, err := wire.SetOffer.Call(ctx, d.Home, wire.OfferChange{Pigeonhole: id})
	return err
}

// refresh gives a new key to each offer whose key a revoked device may know.
func refresh(ctx context.Context, d *device.Device) error {
	kept, err := wire.Offers.Call(ctx, d.Home, wire.Nothing{})
	for _, o := range kept {
		if err == nil && o.Stale {
			o.Key = newKey(d.Self.Account, stub{})
			_, err = wire.SetOffer.Call(ctx, d.Home, wire.OfferChange(o))
		}
	}
	return err
}
