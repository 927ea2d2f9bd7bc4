package ta

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/reports"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
)

func (a *Agent) addUser(_ context.Context, _ caller, request wire.AddUserRequest) (wire.JoinLink, error) {
	if err := request.Name.Check(); err != nil {
		return wire.JoinLink{}, wire.Invalid.Wrap(err)
	}
	if known, err := users.Account(a.store, request.Name); err == nil && request.Quota <= 0 {
		request.Quota = known.Quota // A new link leaves that as it was.
	}
	join := wire.JoinLink{Agent: a.Link(), Name: request.Name, Secret: keys.NewSecret()}
	_, err := store.Do(a.store, users.AddAccount{Name: request.Name, Quota: a.quotaFor(request), TokenHash: join.Token().Hash(), Returning: request.Returning})
	return join, err
}

func (a *Agent) quotaFor(request wire.AddUserRequest) int64 {
	return cmp.Or(max(request.Quota, 0), a.quota.Load(), a.config.Quota)
}

func (a *Agent) setQuota(_ context.Context, _ caller, account wire.Account) (wire.Account, error) {
	if account.Quota <= 0 {
		return wire.Account{}, wire.Invalid.Errorf("a quota must be above zero")
	}
	return store.Do(a.store, users.SetQuota{Name: account.Name, Quota: account.Quota})
}

func (a *Agent) users(_ context.Context, _ caller, after keys.Name) ([]wire.Account, error) {
	return users.Accounts(a.store, after)
}

func (a *Agent) addPeer(_ context.Context, _ caller, link wire.PeerLink) (wire.Nothing, error) {
	if err := link.Check(); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	if link.Domain == a.config.Domain {
		return wire.Nothing{}, wire.Invalid.Errorf("this link is for %s itself; give it to the other server, and add that one's link here", link.Domain)
	}
	if _, err := store.Do(a.store, peering.Locate{Link: link, Linked: true}); err != nil {
		return wire.Nothing{}, err
	}
	a.peers.Forget(link.Domain)
	a.roll.Reconsider(link.Domain)
	a.tree.Added()
	if a.serving.Load() != nil {
		a.work.Go(func() { _ = a.greet(link.Domain) }) // It may well not know us yet.
	}
	_, err := a.courier.Hasten(tables.Destination{Domain: link.Domain})
	return wire.Nothing{}, err
}

func (a *Agent) listPeers(_ context.Context, _ caller, after keys.Domain) ([]wire.Peer, error) {
	page, err := peering.Peers(a.store, after)
	for i := range page {
		page[i].Stats = a.peers.Stats(page[i].Domain)
	}
	return page, err
}

func (a *Agent) blockPeer(_ context.Context, _ caller, domain keys.Domain) (wire.Nothing, error) {
	return wire.Nothing{}, a.shun(peering.Shun{Domain: domain, Block: true})
}

func (a *Agent) removePeer(_ context.Context, _ caller, domain keys.Domain) (wire.Nothing, error) {
	return wire.Nothing{}, a.shun(peering.Shun{Domain: domain})
}

func (a *Agent) shun(command peering.Shun) error {
	if err := command.Domain.Check(); err != nil {
		return wire.Invalid.Wrap(err)
	}
	if command.Domain == a.config.Domain {
		return wire.Invalid.Errorf("%s is this server's own domain", command.Domain)
	}
	was, err := store.Do(a.store, command)
	if err != nil {
		return err
	}
	a.peers.Forget(command.Domain)
	a.tree.Shunned(command.Domain)
	a.roll.Dismiss(command.Domain)
	a.roll.Reconsider(command.Domain)
	a.kick(was.Key())
	_, err = a.courier.Hasten(tables.Destination{Domain: command.Domain})
	return err
}

func (a *Agent) queue(_ context.Context, _ caller, after []byte) ([]wire.Waiting, error) {
	return outbound.Queue(a.store, after)
}

func (a *Agent) traceMessage(ctx context.Context, _ caller, prefix string) (wire.Trace, error) {
	if prefix == "" {
		return wire.Trace{}, wire.Invalid.Errorf("give a message's id, or the start of it")
	}
	return reports.Trace(ctx, a.store, prefix)
}

func (a *Agent) retry(_ context.Context, _ caller, domain keys.Domain) (int, error) {
	destinations, err := outbound.Destinations(a.store)
	total := 0
	for _, each := range destinations {
		if err == nil && (domain == "" || domain == each.Domain) {
			var count int
			count, err = a.courier.Hasten(each)
			total += count
		}
	}
	return total, err
}

func (a *Agent) report(context.Context, caller, wire.Nothing) (wire.Overview, error) {
	overview, err := reports.Overview(a.store)
	overview.Routing = a.router.Status()
	overview.Census = a.roll.Census()
	overview.Link, overview.Crowded, overview.Tree = a.Link(), a.store.Crowded(), a.tree.Position()
	if s := a.serving.Load(); s != nil {
		overview.Started, overview.Connections = s.since, s.bus.Connections()+s.bus.Elsewhere()
	}
	if err == nil {
		overview.Directory, err = a.directoryStatus()
	}
	return overview, err
}

func (a *Agent) operatorLogin(context.Context, caller, wire.Nothing) (keys.Hash, error) {
	return users.OperatorLogin(a.store)
}

func (a *Agent) setOperatorLogin(_ context.Context, _ caller, hash keys.Hash) (wire.Nothing, error) {
	_, err := store.Do(a.store, users.SetOperatorLogin{Hash: hash})
	if err == nil {
		a.config.Log.Info("operator's login changed", "on", hash != keys.Hash{})
	}
	return wire.Nothing{}, err
}

func (a *Agent) check(ctx context.Context, _ caller, _ wire.Nothing) (wire.Findings, error) {
	return a.store.Check(ctx)
}
