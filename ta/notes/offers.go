package notes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// Offers carries out [wire.Offers].
func (d *Desk) Offers(_ context.Context, account keys.Name, _ wire.Nothing) ([]wire.Offer, error) {
	return d.offersOf(account)
}

func (d *Desk) offersOf(account keys.Name) ([]wire.Offer, error) {
	return intake.ReadNotes(d.Store, func(b notebook.Book) ([]wire.Offer, error) { return b.Offers(account), nil })
}

// SetOffer carries out [wire.SetOffer].
func (d *Desk) SetOffer(ctx context.Context, account keys.Name, change wire.OfferChange) (wire.Nothing, error) {
	if !change.Filter.IsZero() {
		if err := errors.Join(change.Filter.CheckOffer(), change.Key.Check()); err != nil {
			return wire.Nothing{}, wire.Invalid.Wrap(err)
		}
	}
	if _, err := store.Do(d.Store, intake.SetOffer{Account: account, Change: change}); err != nil {
		return wire.Nothing{}, err
	}
	if refused := d.route(account); refused != nil && !change.Stale {
		_, err := store.Do(d.Store, intake.SetOffer{Account: account, Change: wire.OfferChange{Pigeonhole: change.Pigeonhole}})
		return wire.Nothing{}, errors.Join(refused, err)
	}
	d.Router.AwaitStand(ctx, seatOf(account))
	return wire.Nothing{}, nil
}

// seatOf returns the one seat that has all of an account's offers, and so hears a query once.
func seatOf(account keys.Name) router.Seat { return router.Seat{Account: account, ID: wire.Session{1}} }

// route gives the router an account's offers as the store has them.
func (d *Desk) route(account keys.Name) error {
	d.routing.Lock()
	defer d.routing.Unlock()
	offers, err := d.offersOf(account)
	if err != nil {
		return err
	}
	var filters []filter.Filter
	for _, o := range offers {
		filters = append(filters, o.Filter)
	}
	if d.represented[account] = true; len(offers) == 0 {
		delete(d.represented, account)
	}
	return d.Router.Stand(seatOf(account), filters...)
}

// RouteAll makes the router agree with the store.
func (d *Desk) RouteAll() {
	accounts, err := intake.ReadNotes(d.Store, func(b notebook.Book) ([]keys.Name, error) { return b.Offering(), nil })
	d.routing.Lock()
	accounts = slices.AppendSeq(accounts, maps.Keys(d.represented))
	d.routing.Unlock()
	slices.Sort(accounts)
	for _, account := range slices.Compact(accounts) {
		err = errors.Join(err, d.route(account))
	}
	if err != nil {
		d.Log.Error("cannot route to people's offers", "error", err)
	}
}

// Asked promises for one of the offers that a query reaches, so a person is asked once.
func (d *Desk) Asked(ctx context.Context, seat router.Seat, q wire.Query) error {
	// An asker that is slow to confirm has the promise all the same, and holds up others.
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := d.promise(ctx, seat.Account, q)
	if err != nil {
		d.Log.Debug("a promise was not confirmed", "error", err)
	}
	return err
}

func (d *Desk) promise(ctx context.Context, account keys.Name, q wire.Query) error {
	offers, err := d.offersOf(account)
	at := slices.IndexFunc(offers, func(o wire.Offer) bool { return !o.Stale && q.Filter.Reaches(o.Filter) })
	if at < 0 {
		return err
	}
	sealed, err := q.Key.Seal(wire.PromiseLabel, codec.Encode(offers[at].Key), nil)
	if err != nil {
		return err
	}
	return d.relay(ctx, account, offers[at].Pigeonhole, q.Trail, sealed)
}
