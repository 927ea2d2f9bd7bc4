package moving

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// atOnce bounds the targets, and the bodies of each, that are copied at a time.
const atOnce = 4

// haul is one step of the work on a newcomer.
type haul struct {
	*Porch
	tables.Newcomer
	old *peers.Conn
	// departed is set if nothing more can be added at the old agent.
	departed bool
}

func (h *haul) consignee() wire.Consignee {
	return wire.Consignee{Name: h.Notice.From.Address.Name(), To: h.Notice.To.Address}
}

// step does what the newcomer's stage calls for.
func (h *haul) step(ctx context.Context, copied *bool) (err error) {
	if h.Stage == tables.Abandoned {
		return h.giveBack()
	}
	if h.old, err = h.Peers.Connect(ctx, h.Notice.From.Address.Domain()); err != nil && h.Stage == tables.Trailing {
		// An agent that has gone for good is asked only until its outcomes have lapsed.
		_, failed := store.Do(h.Store, moves.TakeOutcomes{Newcomer: h.Newcomer})
		return errors.Join(err, failed)
	} else if err != nil {
		return err
	}
	switch h.Stage {
	case tables.Copying:
		return h.copy(ctx, copied)
	case tables.Opened:
		if _, err := wire.Relinquish.Call(ctx, h.old, h.consignee()); err != nil && !wire.Final(err) {
			return err
		}
		return h.advance(tables.Trailing)
	default:
		return h.takeOutcomes(ctx)
	}
}

func (h *haul) advance(to tables.Stage) error {
	_, err := store.Do(h.Store, moves.Advance{Newcomer: h.Newcomer, To: to})
	return err
}

func (h *haul) giveBack() (err error) {
	for next := (moves.GiveBack{Newcomer: h.Newcomer}); ; {
		if next.After, err = store.Do(h.Store, next); err != nil || next.After == (target.ID{}) {
			return err
		}
	}
}

// copy goes through the whole account once before it departs, and once after.
func (h *haul) copy(ctx context.Context, copied *bool) error {
	c, err := wire.Consign.Call(ctx, h.old, h.consignee())
	switch h.departed = c.Card != nil; {
	case errors.Is(err, wire.NotFound):
		h.Log.Info("an account is not moving here after all", "user", h.Name())
		return h.advance(tables.Abandoned)
	case err != nil, *copied && !h.departed:
		return err
	case h.departed && h.verify(c) != nil:
		return wire.Unavailable.Errorf("%s gave a false description of the account: %v", h.old.Domain, h.verify(c))
	}
	if err := h.copyTargets(ctx); err != nil || !h.departed {
		*copied = err == nil
		return err
	}
	if err := h.takeRecords(ctx); err != nil {
		return err
	}
	if err := h.takeOutcomes(ctx); err != nil {
		return err
	}
	if _, err := store.Do(h.Store, moves.Receive{Newcomer: h.Newcomer, Estate: c}); err != nil {
		return err
	}
	h.Log.Info("an account has moved here", "user", h.Name(), "from", h.Notice.From.Address)
	h.Opened()
	return nil
}

func (h *haul) verify(c wire.Estate) error {
	last := c.Moves.Last()
	if last.From.Address != h.Notice.From.Address || last.To != h.Notice.To || c.Card.Identity != last.Identity || len(c.Offers) > wire.MaxOffers {
		return errors.New("it is of another move")
	}
	err := cmp.Or(c.Moves.Verify(h.Notice.Identity.Root), c.Card.Verify(last.To.Address))
	for _, o := range c.Offers {
		err = cmp.Or(err, o.Filter.CheckOffer(), o.Key.Check())
	}
	return err
}

func (h *haul) copyTargets(ctx context.Context) error {
	for request := (wire.ConsignedPage[target.ID]{Consignee: h.consignee()}); ; {
		page, err := wire.ConsignTargets.Call(ctx, h.old, request)
		if err != nil || len(page) == 0 {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for _, t := range page {
			group.Go(func() error { return h.copyTarget(ctx, t) })
		}
		last := page[len(page)-1].Charter.ID()
		if err := group.Wait(); err != nil {
			return err
		} else if slices.Compare(last[:], request.After[:]) <= 0 {
			return h.astray()
		}
		request.After = last
	}
}

func (h *haul) astray() error {
	return wire.Unavailable.Errorf("%s gave an answer that does not fit the request", h.old.Domain)
}

func (h *haul) copyTarget(ctx context.Context, t wire.Consigned) error {
	// Without a claim, any agent could have a target that is cached here put in an account.
	if t.Lineage.Owner != h.Notice.To.Address || t.Charter.Verify() != nil || t.Lineage.Verify(&t.Charter) != nil {
		return h.astray()
	}
	id, now := t.Charter.ID(), tism.At(h.Clock())
	taken, err := store.Do(h.Store, moves.TakeOver{Newcomer: h.Newcomer, Consigned: t, Departed: h.departed})
	if !taken || t.Charter.Alive(now) != nil {
		return err
	}
	if _, err := wire.Pull(ctx, h.old, wire.Listing{Target: id}, &t.Charter.Descriptor, now, reading.List(h.Store, id), func(items []target.Item) error {
		_, err := store.Do(h.Store, moves.Inherit{Target: id, Items: items})
		return err
	}); err != nil {
		return err
	}
	return h.copyHoldings(ctx, id)
}

func (h *haul) copyHoldings(ctx context.Context, id target.ID) error {
	for request := (wire.ConsignedPage[wire.HoldingsPlace]{Consignee: h.consignee(), After: wire.HoldingsPlace{Target: id}}); ; {
		page, err := wire.ConsignHoldings.Call(ctx, h.old, request)
		if err != nil || page.Next == 0 {
			return err
		} else if page.Next <= request.After.Seq {
			return h.astray()
		}
		needed, err := store.Do(h.Store, moves.TakeHoldings{Target: id, Holdings: page.Entries})
		var group errgroup.Group
		group.SetLimit(atOnce)
		for _, body := range needed {
			group.Go(func() error { return h.copyBody(ctx, body) })
		}
		if err = cmp.Or(group.Wait(), err); err != nil {
			return err
		}
		request.After.Seq = page.Next
	}
}

func (h *haul) copyBody(ctx context.Context, body moves.Bodiless) error {
	err := h.FetchBody(ctx, body.TISM, moves.LeaseHeld(body), []keys.Domain{h.old.Domain})
	if errors.Is(err, wire.NotFound) {
		// It has just been deleted, or the next try will say so again.
		return wire.Unavailable.Errorf("message %.10s: %v", body.TISM, err)
	} else if err != nil {
		return err
	}
	_, err = store.Do(h.Store, moves.Hold(body))
	return err
}

func (h *haul) takeRecords(ctx context.Context) error {
	request := wire.ConsignedPage[record.Slot]{Consignee: h.consignee()}
	for taken := 0; taken < wire.MaxKeptRecords; {
		page, err := wire.ConsignRecords.Call(ctx, h.old, request)
		if err != nil || len(page) == 0 {
			return err
		}
		request.After, taken = page[len(page)-1].Record.Slot, taken+len(page)
		page = slices.DeleteFunc(page, func(k wire.KeptRecord) bool { return k.Check() != nil || k.Record.Removed })
		if _, err := store.Do(h.Store, moves.TakeRecords{Newcomer: h.Newcomer, Orders: page}); err != nil {
			return err
		}
	}
	return nil
}

func (h *haul) takeOutcomes(ctx context.Context) error {
	for after := h.Outcomes; ; {
		page, err := wire.ConsignOutcomes.Call(ctx, h.old, wire.ConsignedPage[uint64]{Consignee: h.consignee(), After: after})
		if err != nil && (h.Stage != tables.Trailing || !wire.Final(err)) {
			return err
		}
		unfit := func(p wire.PostedBy) bool { return len(p.Outcome.Memo) > wire.MaxMemo }
		if len(page.Posts) > 0 && (page.Next <= after || len(page.Posts) > wire.MaxItems || slices.ContainsFunc(page.Posts, unfit)) {
			return h.astray()
		}
		if _, err := store.Do(h.Store, moves.TakeOutcomes{Newcomer: h.Newcomer, Page: page}); err != nil || len(page.Posts) == 0 {
			return err
		}
		after = page.Next
	}
}
