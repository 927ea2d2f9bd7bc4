package homes

import (
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// progress has, for each home, the end of the last page up to which it has signed
// for everything, so that another try need not offer that again.
type progress map[keys.Domain]uint64

// waitForAll is how long a former home waits for every present one, before a
// quorum of them will do.
const waitForAll = 24 * time.Hour

// handOver gives up a former home's copy once the present homes have signed for
// all of it. A dropped home may no longer list the target, so it offers what it
// has as a poster would.
func (s *Steward) handOver(ctx context.Context, t *tables.Target, done progress) error {
	if t.Charter.Alive(s.now()) == nil && t.Shed != tables.Discarding {
		if err := s.bequeath(ctx, t, done); err != nil {
			return err
		}
	}
	_, err := store.Do(s.Store, keeping.Leave{Charter: &t.Charter, Shed: t.Shed})
	return err
}

// bequeath returns nil once enough other homes have all that is here.
func (s *Steward) bequeath(ctx context.Context, t *tables.Target, done progress) error {
	var trouble error
	signed := 0
	for _, home := range t.Charter.Policy.Homes() {
		if home == s.Domain {
			continue
		}
		conn, err := s.Peers.Connect(ctx, home)
		if err == nil {
			err = heir{s, t, conn}.takeAll(ctx, done)
		}
		if trouble = errors.Join(trouble, err); err == nil {
			signed++
		}
	}
	switch {
	case signed == 0:
		return errors.Join(trouble, errNoHeir)
	case signed >= t.Charter.Policy.Quorum && s.now().Sub(t.Amended) >= waitForAll:
		return nil
	}
	return trouble
}

var errNoHeir = errors.New("no other home has the target")

// heir is a home that a target is being handed over to.
type heir struct {
	*Steward
	target *tables.Target
	home   *peers.Conn
}

func (h heir) takeAll(ctx context.Context, done progress) error {
	id, domain := h.target.Charter.ID(), h.home.Domain
	// Even with an empty list, it must have become a home first.
	charter, err := wire.Describe.Call(ctx, h.home, wire.Place{Target: id, Home: domain})
	if err != nil || h.target.Charter.Policy.Supersedes(&charter.Policy) {
		return errors.Join(err, wire.Unavailable.Errorf("%s is not a home yet", domain))
	}
	// Nobody may have told this agent that the target has gone on from there.
	if charter.Policy.Supersedes(&h.target.Charter.Policy) && charter.ID() == id && charter.Verify() == nil {
		_, err := store.Do(h.Store, keeping.Learn{Charter: &charter})
		return errors.Join(err, wire.Unavailable.Errorf("%s has a later policy", domain))
	}
	var trouble error
	for page := (reading.Page{End: done[domain]}); ; {
		if page, err = reading.After(h.Store, id, page.End); err != nil || len(page.Items) == 0 {
			return errors.Join(err, trouble)
		}
		deliveries, err := h.offer(ctx, page.Items...)
		if err != nil {
			return err
		}
		for i, item := range page.Items {
			if err := h.confirm(ctx, item, deliveries[i]); err != nil {
				trouble = err
			}
		}
		if trouble == nil {
			done[domain] = page.End
		}
	}
}

func (h heir) offer(ctx context.Context, items ...target.Item) ([]wire.Delivery, error) {
	deliveries, err := wire.Deliver.Call(ctx, h.home, items)
	if err == nil && len(deliveries) != len(items) {
		err = wire.Unavailable.Errorf("the answer of %s does not fit the request", h.home.Domain)
	}
	return deliveries, err
}

// confirm returns nil once the home has signed for all that is here of an item.
func (h heir) confirm(ctx context.Context, item target.Item, d wire.Delivery) error {
	if item.Entry.Hollow() || item.TISM != nil && item.TISM.Expires.Passed(h.now()) {
		return nil // Nothing is left of it to lose.
	}
	holds, err := copies.HoldsBody(h.Store, item.Entry.ID())
	if err == nil && holds && (d.Charter != nil || d.Error != nil && d.Error.Kind == wire.NeedBody) {
		d, err = h.sendBody(ctx, item, d.Charter != nil)
	}
	switch {
	case err != nil:
		return err
	case d.Error != nil:
		return d.Error.Tamed()
	case d.Receipt == nil || d.Receipt.Verify(h.home.Key, h.home.Domain, item.Entry.Header) != nil || holds && d.Charter != nil:
		return wire.Unavailable.Errorf("%s gave no valid receipt", h.home.Domain)
	}
	return nil
}

// sendBody uploads an item's large body, and offers the item again. If the home
// has not asked for the body, the strategy has changed since it was posted.
func (h heir) sendBody(ctx context.Context, item target.Item, unasked bool) (wire.Delivery, error) {
	if unasked {
		h.target.Lineage.Copied = max(h.target.Lineage.Copied, item.Entry.Time)
		if err := h.tell(ctx, h.target, h.home.Domain); err != nil {
			return wire.Delivery{}, err
		}
	}
	chunks := func(index int) ([]byte, error) {
		return h.Store.Chunk(item.Entry.Pointer.TISM, item.TISM.Envelope, index)
	}
	if err := wire.SendBody(ctx, h.home, wire.UploadRequest{TISM: *item.TISM, Entry: &item.Entry}, chunks, func(int) {}); err != nil {
		return wire.Delivery{}, err
	}
	deliveries, err := h.offer(ctx, item)
	if err != nil {
		return wire.Delivery{}, err
	}
	return deliveries[0], nil
}
