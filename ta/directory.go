package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/directory/stored"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// openDirectory makes the agent's node, which waits for [Agent.followRoll], and its keeper.
func (a *Agent) openDirectory() {
	a.node = directory.New(directory.Config{
		Self: directory.Member{Domain: a.config.Domain, Key: a.signer.Public()}, Storage: stored.Records{Store: a.store},
		Transport: directory.Over(func(ctx context.Context, member keys.Domain) (wire.Caller, error) {
			return a.peers.Connect(ctx, member)
		}),
		Quorums: a.config.Quorums, Round: a.config.Reconcile, Now: a.config.Clock, Log: a.config.Log,
	})
	a.keeper = keeper.New(keeper.Config{Signer: a.signer, Store: a.store, Node: a.node, Clock: a.config.Clock, Log: a.config.Log})
}

// Directory returns the way into the directory, which works once the agent listens.
func (a *Agent) Directory() *keeper.Keeper { return a.keeper }

// followRoll tells the node who the members are, until the agent closes.
func (a *Agent) followRoll() { a.node.SetMembers(nil) }

func (a *Agent) directoryRoutes(r routes) {
	on(r, reader, wire.PutRecord, a.putRecord)
	on(r, reader, wire.GetRecords, a.getRecords)
	on(r, reader, wire.KeptRecords, a.keptRecords)
	on(r, reader, wire.ReleaseRecord, a.releaseRecord)
}

func (a *Agent) putRecord(ctx context.Context, from caller, order wire.RecordOrder) (tism.Time, error) {
	return a.keeper.Put(ctx, from.device.Account, order)
}

func (a *Agent) getRecords(ctx context.Context, _ caller, q wire.RecordQuery) (wire.RecordPage, error) {
	return a.keeper.Page(ctx, q)
}

func (a *Agent) keptRecords(_ context.Context, from caller, after record.Slot) ([]wire.KeptRecord, error) {
	return a.keeper.Kept(from.device.Account, after)
}

func (a *Agent) releaseRecord(_ context.Context, from caller, slot record.Slot) (wire.Nothing, error) {
	return wire.Nothing{}, a.keeper.Release(from.device.Account, slot)
}

func (a *Agent) directoryStatus() (wire.DirectoryStatus, error) {
	status, err := store.ReadRecords(a.store, func(b recordbook.Book) (wire.DirectoryStatus, error) { return b.Totals(), nil })
	node := a.node.Status()
	status.Members, status.Arcs, status.Behind, status.Copies = node.Members, node.Owned, node.Owned-node.Seated, node.Copies
	return status, err
}
