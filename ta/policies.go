package ta

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) proclaim(ctx context.Context, from caller, request wire.ProclaimRequest) ([]keys.Domain, error) {
	charter := &request.Charter
	if err := cmp.Or(charter.Verify(), request.Lineage.Verify(charter)); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	if from.role != peer {
		return a.passOn(ctx, from.device.Account, charter)
	}
	domain, err := peering.PeerWithKey(a.store, from.key)
	if err == nil {
		_, err = store.Do(a.store, keeping.Heed{From: domain, Member: a.isMember(from.key), ProclaimRequest: request})
	}
	return []keys.Domain{a.config.Domain}, err
}

// passOn spreads a device's charter, and returns the agents that have it. If an
// open target's home declines to be one, it returns that home's reason instead.
func (a *Agent) passOn(ctx context.Context, account keys.Name, charter *target.Charter) ([]keys.Domain, error) {
	t := &tables.Target{Charter: *charter}
	_, err := store.Do(a.store, keeping.Pass{Account: account, Charter: charter})
	if err == nil {
		t, err = a.store.Target(charter.ID())
	}
	if t == nil || err != nil && !errors.Is(err, wire.NotFound) {
		return nil, err
	}
	var have, ask []keys.Domain
	for _, domain := range append(t.Charter.Policy.Homes(), t.Lineage.Former...) {
		if domain != a.config.Domain && (!t.Kept() || slices.Contains(t.Untold, domain)) {
			ask = append(ask, domain)
		} else if t.Kept() {
			have = append(have, domain)
		}
	}
	for i, err := range a.steward.Tell(ctx, t, ask) {
		if policy := t.Charter.Policy; err == nil {
			have = append(have, ask[i])
		} else if errors.Is(err, wire.Denied) && policy.Phase == target.Open && slices.Contains(policy.Homes(), ask[i]) {
			return nil, err
		}
	}
	return have, nil
}

func (a *Agent) finalList(_ context.Context, from caller, request wire.FinalRequest) ([]target.EntryID, error) {
	domain, err := peering.PeerWithKey(a.store, from.key)
	if err != nil {
		return nil, err
	}
	// The list is closed for good, so even a former home may know of it.
	if t, absent := a.store.Target(request.Target); absent != nil || !slices.Contains(t.Sources(), domain) {
		if _, err := a.mayList(from, request.Listing); err != nil {
			return nil, err
		}
	}
	return keeping.FinalList(a.store, request.Target, request.After)
}

func (a *Agent) removals(_ context.Context, _ caller, request wire.RemovalsRequest) ([]target.Item, error) {
	if err := checkCount(len(request.Posts)); err != nil {
		return nil, err
	}
	return copies.Removals(a.store, request.Target, request.Posts)
}

func (a *Agent) allow(_ context.Context, _ caller, allowance wire.Allowance) (wire.Nothing, error) {
	const most = 1 << 60
	if allowance.Bytes < 0 || allowance.Bytes > most {
		return wire.Nothing{}, wire.Invalid.Errorf("an allowance must be between 0 and 1 EiB")
	}
	return store.Do(a.store, keeping.Allow(allowance))
}

func (a *Agent) shed(_ context.Context, _ caller, request wire.ShedRequest) (int, error) {
	if err := request.Domain.Check(); err != nil {
		return 0, wire.Invalid.Wrap(err)
	}
	return store.Do(a.store, keeping.Shed(request))
}

// noteVisitor remembers an agent that a grant has let in, to tell it of a move.
func (a *Agent) noteVisitor(from keys.Domain, visits []wire.Visit, welcomes []wire.Welcome) error {
	var ids []target.ID
	for i, welcome := range welcomes {
		if welcome.Error == nil && visits[i].Grant != nil {
			ids = append(ids, visits[i].Target)
		}
	}
	return keeping.NoteVisits(a.store, from, ids)
}
