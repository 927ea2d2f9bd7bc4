package homes

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (s *Steward) now() tism.Time { return tism.At(s.Clock()) }

// handOver gives up a former home's copy once every present home has signed for
// all of it. A dropped home may no longer list the target, so it offers what it
// has as a poster would.
func (s *Steward) handOver(ctx context.Context, t *store.Target) error {
	var failures []error
	if t.Charter.Alive(s.now()) == nil {
		for _, home := range t.Charter.Policy.Homes() {
			failures = append(failures, s.handTo(ctx, t, home))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	_, err := store.Do(s.Store, store.Leave{Charter: &t.Charter})
	return err
}

func (s *Steward) handTo(ctx context.Context, t *store.Target, home keys.Domain) error {
	conn, err := s.Peers.Connect(ctx, home)
	if err != nil {
		return err
	}
	// Even with an empty list, the other must have become a home first.
	charter, err := wire.Describe.Call(ctx, conn, wire.Place{Target: t.Charter.ID(), Home: home})
	if err != nil || t.Charter.Policy.Supersedes(&charter.Policy) {
		return errors.Join(err, wire.Unavailable.Errorf("%s is not a home yet", home))
	}
	var trouble error
	for page := (store.Page{}); ; {
		if page, err = s.Store.After(t.Charter.ID(), page.End); err != nil || len(page.Items) == 0 {
			return errors.Join(err, trouble)
		}
		items := page.Items
		deliveries, err := wire.Deliver.Call(ctx, conn, items)
		if err != nil || len(deliveries) != len(items) {
			return errors.Join(err, wire.Unavailable.Errorf("%s did not take the list", home))
		}
		for i, item := range items {
			if err := s.confirm(ctx, t, conn, item, deliveries[i]); err != nil {
				trouble = err
			}
		}
	}
}

// confirm returns nil if a home has signed for all that is here of an item.
func (s *Steward) confirm(ctx context.Context, t *store.Target, home *peers.Conn, item target.Item, d wire.Delivery) error {
	if item.Entry.Hollow() || item.TISM != nil && item.TISM.Expires.Passed(s.now()) {
		return nil // Nothing is left of it to lose.
	}
	holds, err := s.Store.HoldsBody(item.Entry.ID())
	if err != nil {
		return err
	}
	switch {
	case holds && d.Error != nil && d.Error.Kind == wire.NeedBody:
		chunks := func(index int) ([]byte, error) {
			return s.Store.Bodies.Chunk(item.Entry.Pointer.TISM, item.TISM.Envelope, index)
		}
		if err := wire.SendBody(ctx, home, wire.UploadRequest{TISM: *item.TISM, Entry: &item.Entry}, chunks, func(int) {}); err != nil {
			return err
		}
		return wire.Unavailable.Errorf("%s has yet to sign for a body that it was sent", home.Domain)
	case d.Error != nil:
		return d.Error.Tamed()
	case d.Receipt == nil || d.Receipt.Verify(home.Key, home.Domain, item.Entry.Header) != nil:
		return wire.Unavailable.Errorf("%s gave no valid receipt", home.Domain)
	case holds && d.Charter != nil:
		// The strategy has changed, and the poster's agent has let go of the body.
		t.Lineage.Copied = max(t.Lineage.Copied, item.Entry.Time)
		return errors.Join(s.tell(ctx, t, home.Domain), wire.Unavailable.Errorf("%s has yet to copy a body", home.Domain))
	}
	return nil
}
