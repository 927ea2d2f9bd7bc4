package ta

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/ta/store/mailing"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// ListNews signals, to one receiver, that [wire.ListWork] may have something new.
func (a *Agent) ListNews() <-chan struct{} { return a.listNews }

func (a *Agent) openList(_ context.Context, from caller, opening wire.ListOpening) (wire.List, error) {
	if err := opening.Address.Check(); err != nil {
		return wire.List{}, wire.Invalid.Wrap(err)
	}
	if a.outbound.Gateway == nil {
		return wire.List{}, wire.Unsupported.Errorf("%s sends no mail to the internet, so it can run no list; ask its operator to set that up", a.config.Domain)
	}
	if _, absent := a.findList(a.ctx, caller{role: operator}, opening.Address); absent != nil && a.outbound.Migrating {
		return wire.List{}, wire.Unsupported.Errorf("%s may be someone's address at the old mail server; open the list once the move from there is over", opening.Address)
	}
	return store.Do(a.store, mailing.OpenList{Account: from.device.Account, Opening: opening})
}

func (a *Agent) entrust(_ context.Context, from caller, given wire.ListKeys) (wire.Nothing, error) {
	return store.Do(a.store, mailing.Relist{Account: from.device.Account, Entrust: &given})
}

func (a *Agent) mailingLists(_ context.Context, from caller, after keys.Address) ([]wire.List, error) {
	return mailing.Consult(a.store, func(b listbook.Book) ([]wire.List, error) { return b.Page(from.device.Account, after), nil })
}

func (a *Agent) removeList(_ context.Context, _ caller, address keys.Address) (wire.Nothing, error) {
	return store.Do(a.store, mailing.Relist{Remove: &address})
}

func (a *Agent) findList(ctx context.Context, from caller, address keys.Address) ([]keys.Hash, error) {
	if err := address.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, address.Domain()); {
	case err != nil:
		return nil, err
	case pass:
		return peers.Ask(ctx, a.peers, address.Domain(), wire.FindList, address)
	}
	return mailing.Consult(a.store, func(b listbook.Book) ([]keys.Hash, error) { return b.Digests(address) })
}

func (a *Agent) subscribers(_ context.Context, from caller, page wire.ListPage[wire.Handle]) ([]wire.Subscriber, error) {
	return mailing.Consult(a.store, func(b listbook.Book) ([]wire.Subscriber, error) { return b.Subscribers(from.device.Account, page) })
}

func (a *Agent) subscribe(_ context.Context, from caller, request wire.Subscription) (_ wire.Subscriber, err error) {
	if request.Address, err = wire.ParseSubscriber(request.Address); err != nil {
		return wire.Subscriber{}, err
	}
	return store.Do(a.store, mailing.Subscribe{Account: from.device.Account, Subscription: request})
}

func (a *Agent) heldMail(_ context.Context, from caller, page wire.ListPage[keys.Hash]) ([]wire.Held, error) {
	return mailing.Consult(a.store, func(b listbook.Book) ([]wire.Held, error) { return b.Held(from.device.Account, page) })
}

func (a *Agent) moderate(_ context.Context, from caller, m wire.Moderation) (wire.Nothing, error) {
	return store.Do(a.store, mailing.Relist{Account: from.device.Account, Moderate: &m})
}

func (a *Agent) consultList(_ context.Context, _ caller, query wire.ListQuery) (wire.ListView, error) {
	return mailing.Consult(a.store, func(b listbook.Book) (wire.ListView, error) { return b.Consult(query) })
}

func (a *Agent) holdMail(_ context.Context, _ caller, h wire.Held) (wire.Nothing, error) {
	if h.Item.TISM == nil {
		return wire.Nothing{}, wire.Invalid.Errorf("only a post with its message can be held")
	}
	if err := a.gate.verify(h.Item); err != nil {
		return wire.Nothing{}, err
	}
	defer a.endUpload(h.Item)
	return store.Do(a.store, mailing.Relist{Hold: &h})
}

// endUpload ends the lease under which the gateway has sent a large body ahead.
func (a *Agent) endUpload(item target.Item) {
	if item.TISM.Large() {
		_, _ = store.Do(a.store, intake.Abandon{TISMs: []tism.ID{item.Entry.Pointer.TISM}}) // Failing that, the lease runs out.
	}
}

func (a *Agent) subscriberCard(ctx context.Context, _ caller, user keys.Address) (target.Card, error) {
	return a.card(ctx, caller{role: device}, user)
}

func (a *Agent) reseal(_ context.Context, _ caller, r wire.Resealed) (wire.Nothing, error) {
	if r.Item.TISM == nil {
		return wire.Nothing{}, wire.Invalid.Errorf("a copy without its message")
	}
	if err := r.Item.Check(); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	defer a.endUpload(r.Item)
	return store.Do(a.store, mailing.Relist{Reseal: &r})
}

func (a *Agent) listWork(_ context.Context, _ caller, after keys.Address) (wire.Work, error) {
	return mailing.Consult(a.store, func(b listbook.Book) (wire.Work, error) { return b.Work(after), nil })
}

func (a *Agent) listDone(_ context.Context, _ caller, done wire.Done) (wire.Nothing, error) {
	err := checkCount(len(done.Copies))
	if err == nil && len(done.Copies) > 0 {
		if done.TISM == nil {
			return wire.Nothing{}, wire.Invalid.Errorf("copies without their message")
		}
		err = wire.Invalid.Wrap(target.Item{Entry: done.Copies[0].Entry, TISM: done.TISM}.Check())
	}
	for _, c := range done.Copies {
		if p, first := c.Entry.Pointer, done.Copies[0].Entry.Pointer; p == nil || first == nil || p.TISM != first.TISM {
			err = cmp.Or(err, error(wire.Invalid.Errorf("a copy of another message")))
		}
	}
	if err != nil {
		return wire.Nothing{}, err
	}
	return store.Do(a.store, mailing.Relist{Done: &done})
}
