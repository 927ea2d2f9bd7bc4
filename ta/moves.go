package ta

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/moving"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) newPorch() *moving.Porch {
	opened := func() {
		a.notes.RouteAll()
		a.publishMoves()
	}
	return moving.New(moving.Config{Store: a.store, Peers: a.peers, FetchBody: a.depot.Fetch, Opened: opened, Clock: a.config.Clock, Log: a.config.Log})
}

func (a *Agent) routeMoves(r routes) {
	on(r, device|peer|operator, wire.MovesOf, a.movesOf)
	on(r, operator, wire.PassOn, a.askOnward)
	on(r, guest, wire.Arrive, a.arrive)
	on(r, guest, wire.Rejoin, a.rejoin)
	on(r, reader, wire.PlanMove, a.planMove)
	on(r, reader, wire.Rehome, a.rehome)
	on(r, reader, wire.Depart, a.depart)
	on(r, peer, wire.Consign, func(_ context.Context, from caller, c wire.Consignee) (wire.Estate, error) {
		return moves.Consignment(a.store, moves.Heir{Consignee: c, Key: from.key})
	})
	on(r, peer, wire.ConsignTargets, forHeir(a.store, moves.Consigned))
	on(r, peer, wire.ConsignHoldings, forHeir(a.store, moves.Holdings))
	on(r, peer, wire.ConsignOutcomes, forHeir(a.store, moves.Outcomes))
	on(r, peer, wire.ConsignRecords, forHeir(a.store, moves.KeptRecords))
	on(r, peer, wire.Relinquish, a.relinquish)
}

func forHeir[P, R any](s *store.Store, page func(*store.Store, moves.Heir, P) (R, error)) func(context.Context, caller, wire.ConsignedPage[P]) (R, error) {
	return func(_ context.Context, from caller, request wire.ConsignedPage[P]) (R, error) {
		return page(s, moves.Heir{Consignee: request.Consignee, Key: from.key}, request.After)
	}
}

func (a *Agent) movesOf(ctx context.Context, from caller, address keys.Address) (target.Moves, error) {
	if err := address.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, address.Domain()); {
	case err != nil:
		return nil, err
	case pass:
		return peers.Ask(ctx, a.peers, address.Domain(), wire.MovesOf, address)
	}
	return moves.Of(a.store, address.Name())
}

func (a *Agent) abode(name keys.Name) target.Abode {
	return target.Abode{Address: name.At(a.config.Domain), Agent: a.signer.Public()}
}

// checkMoves checks those that an account is founded with.
func (a *Agent) checkMoves(request wire.JoinRequest) error {
	last := request.Moves.Last()
	if len(request.Moves) == 0 {
		return nil
	} else if f := request.Founding; f == nil || !last.ByRoot || last.Identity != f.Card.Identity || last.To != a.abode(f.Card.Address.Name()) {
		return errors.New("the root key has not moved this account here")
	}
	return request.Moves.Verify(last.Identity.Root)
}

func (a *Agent) arrive(ctx context.Context, _ caller, request wire.ArrivalRequest) (wire.Reception, error) {
	notice, trial := request.Notice, request.Trial
	if err := notice.VerifyWish(); err != nil {
		return wire.Reception{}, wire.Invalid.Wrap(err)
	} else if notice.To != a.abode(notice.To.Address.Name()) {
		return wire.Reception{}, wire.Invalid.Errorf("this move is to another server")
	} else if trial != nil && max(len(trial.Names), len(trial.Domains)) > wire.MaxItems {
		return wire.Reception{}, checkCount(wire.MaxItems + 1)
	}
	arrival, err := store.Do(a.store, moves.Expect(request))
	if err != nil {
		return arrival, err
	} else if trial == nil {
		arrival.Copied, arrival.Trouble = a.porch.Ask(notice)
		return arrival, nil
	}
	if !notice.ByRoot {
		if err := a.reach(ctx, notice.From.Address); err != nil {
			return arrival, err
		}
	}
	arrival.Unreached = a.unreached(ctx, trial.Domains)
	return arrival, nil
}

func (a *Agent) reach(ctx context.Context, from keys.Address) error {
	if _, err := peers.Ask(ctx, a.peers, from.Domain(), wire.MovesOf, from); err != nil {
		return wire.Unavailable.Errorf("%s has to fetch your mail from %s, and cannot reach it; their operators can link them with `umsd peer add`: %v",
			a.config.Domain, from.Domain(), err)
	}
	return nil
}

// unreached returns those of some domains whose agents do not answer soon.
func (a *Agent) unreached(ctx context.Context, domains []keys.Domain) []keys.Domain {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var dials errgroup.Group
	dials.SetLimit(issuersAtOnce)
	for i, domain := range domains {
		dials.Go(func() error {
			if domain == a.config.Domain || domain.Check() != nil {
				domains[i] = ""
			} else if _, err := a.peers.Connect(ctx, domain); err == nil {
				domains[i] = ""
			}
			return nil
		})
	}
	_ = dials.Wait() // None fails.
	return slices.DeleteFunc(domains, func(d keys.Domain) bool { return d == "" })
}

func (a *Agent) rejoin(_ context.Context, from caller, name keys.Name) (wire.Whereabouts, error) {
	if n, absent := moves.NewcomerNamed(a.store, name); absent == nil && n.Stage == tables.Copying {
		if _, trouble := a.porch.Ask(n.Notice); trouble != nil {
			return wire.Whereabouts{}, wire.Unavailable.Errorf("%s has yet to fetch the last of your mail: %v", a.config.Domain, trouble)
		}
		return wire.Whereabouts{}, wire.Early.Errorf("%s is fetching the last of your mail", a.config.Domain)
	}
	found, err := moves.Find(a.store, from.key)
	if card := found.Card; card != nil {
		found.Certificate = new(keys.Certify(a.signer, card.Address, card.Identity))
	}
	return found.Whereabouts, err
}

func (a *Agent) planMove(_ context.Context, from caller, p wire.MovePlan) (wire.Nothing, error) {
	n, inbox := p.Notice, p.Card.Inbox.Invite
	whole := append(slices.Clip(p.Earlier), n.Countersign(a.signer))
	if err := cmp.Or(whole.Verify(n.Identity.Root), p.Link().Check(), p.Card.Verify(n.To.Address)); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	if n.From != a.abode(from.device.Account) || p.Card.Identity != n.Identity || inbox.Home != n.To.Address.Domain() {
		return wire.Nothing{}, wire.Invalid.Errorf("the notice or the card is for another move")
	}
	return store.Do(a.store, moves.PlanMove{Device: from.device, MovePlan: p})
}

func (a *Agent) rehome(_ context.Context, from caller, request wire.RehomeRequest) ([]target.Charter, error) {
	if len(request.Rehomings) > wire.MaxRehomings {
		return nil, wire.TooLarge.Errorf("a request may rehome %d targets at most", wire.MaxRehomings)
	}
	for _, r := range request.Rehomings {
		t, err := a.store.Target(r.Target)
		if err != nil || t.Owner != from.device.Account {
			return nil, wire.NotFound.Errorf("you own no such target")
		} else if r.Policy == nil {
			continue
		}
		next := &target.Charter{Descriptor: t.Charter.Descriptor, Policy: *r.Policy}
		if err := cmp.Or(next.Verify(), r.Claim.Verify(next, request.To)); err != nil {
			return nil, wire.Invalid.Wrap(err)
		}
		if r.Replaces != t.Charter.Policy.Signature {
			return nil, wire.Unavailable.Errorf("the target has changed meanwhile")
		} else if !next.Policy.Supersedes(&t.Charter.Policy) || slices.Contains(next.Policy.Homes(), a.config.Domain) {
			return nil, wire.Invalid.Errorf("a policy that does not take its target away from %s", a.config.Domain)
		}
	}
	return store.Do(a.store, moves.Rehome{Device: from.device, RehomeRequest: request})
}

func (a *Agent) depart(_ context.Context, from caller, d wire.Departure) (wire.Nothing, error) {
	shut, err := store.Do(a.store, moves.Depart{Device: from.device, Departure: d, Agent: a.signer})
	if err != nil {
		return wire.Nothing{}, err
	}
	a.config.Log.Info("an account has moved away", "user", from.device.Account, "to", d.To)
	a.notes.RouteAll()
	// The caller too finds out by logging in again, like any program on its device.
	for _, key := range shut {
		a.local.cut(from.device.Account, key)
		a.kick(key)
	}
	return wire.Nothing{}, nil
}

func (a *Agent) relinquish(ctx context.Context, from caller, c wire.Consignee) (_ wire.Nothing, err error) {
	for next := (moves.Relinquish{Heir: moves.Heir{Consignee: c, Key: from.key}}); ctx.Err() == nil; {
		if next.After, err = store.Do(a.store, next); err != nil || next.After == (target.ID{}) {
			return wire.Nothing{}, err
		}
		a.spread.Review(next.After)
	}
	return wire.Nothing{}, wire.Unavailable.Wrap(ctx.Err())
}
