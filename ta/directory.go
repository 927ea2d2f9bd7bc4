package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/stored"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// openDirectory makes the agent's node, which waits for [Agent.followRoll], and its keeper.
func (a *Agent) openDirectory() {
	a.node = directory.New(directory.Config{
		Self:    directory.Member{Domain: a.config.Domain, Key: a.signer.Public()},
		Storage: stored.Records{Store: a.store, Member: func(key keys.Public) keys.Domain { m, _ := a.roll.WithKey(key); return m.Domain }},
		Transport: directory.Over(func(ctx context.Context, member keys.Domain) (wire.Caller, error) {
			conn, err := a.peers.Member(ctx, member)
			return conn.Unmeasured(), err
		}),
		Quorums: a.config.Quorums, Round: a.config.Reconcile, Now: a.config.Clock, Log: a.config.Log,
	})
	a.keeper = keeper.New(keeper.Config{Signer: a.signer, Store: a.store, Node: a.node, Clock: a.config.Clock, Log: a.config.Log})
}

// Directory returns the way into the directory, which works once the agent listens.
func (a *Agent) Directory() *keeper.Keeper { return a.keeper }

// followRoll tells the node who the members are, until the agent closes. It waits for word
// of the whole tree, since a part of one would confirm puts that the rest cannot read.
func (a *Agent) followRoll() {
	select {
	case <-a.roll.Whole():
	case <-a.ctx.Done():
		return
	}
	for {
		roll, changed := a.roll.Members()
		all := make([]directory.Member, len(roll))
		for i, m := range roll {
			all[i] = directory.Member(m)
		}
		a.node.SetMembers(all)
		select {
		case <-changed:
		case <-a.ctx.Done():
			return
		}
	}
}

func (a *Agent) directoryRoutes(r routes) {
	on(r, reader, wire.PutRecord, a.putRecord)
	on(r, reader, wire.GetRecords, a.getRecords)
	on(r, reader, wire.KeptRecords, a.keptRecords)
	on(r, reader, wire.ReleaseRecord, a.releaseRecord)

	onRing(a, r, wire.RingPut, directory.Peer.Put)
	onRing(a, r, wire.RingRead, directory.Peer.Read)
	onRing(a, r, wire.RingMend, directory.Peer.Mend)
	onRing(a, r, wire.RingSurvey, directory.Peer.Survey)
	onRing(a, r, wire.RingCompare, directory.Peer.Compare)
	onRing(a, r, wire.RingFetch, directory.Peer.Fetch)
	onRing(a, r, wire.RingRecall, directory.Peer.Recall)
}

// onRing has the node answer an operation of the other members.
func onRing[Q, R any](a *Agent, r routes, op wire.Op[Q, R], serve func(directory.Peer, context.Context, Q) (R, error)) {
	on(r, peer|member, op, fromMember(a, func(ctx context.Context, from members.Member, request Q) (R, error) {
		return serve(a.node.Serve(from.Domain), ctx, request)
	}))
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
	status, err := records.Read(a.store, func(b recordbook.Book) (wire.DirectoryStatus, error) { return b.Totals(), nil })
	node := a.node.Status()
	status.Members, status.Arcs, status.Behind, status.Copies = node.Members, node.Owned, node.Owned-node.Seated, node.Copies
	return status, err
}
