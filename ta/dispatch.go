package ta

import (
	"context"
	"errors"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
)

// role is a set of kinds of caller.
type role uint8

const (
	guest  role = 1 << iota
	sender      // a device that may only send
	reader      // any other device
	peer        // another target agent
	member      // one in the tree that is no peer: its key is known, and its name is not believed
	operator

	device = sender | reader
)

// table says who may ask for what.
func (a *Agent) table() routes {
	r := routes{}
	on(r, guest, wire.Standing, a.standing)
	on(r, guest, wire.Hello, a.hello)
	on(r, guest, wire.Clock, a.clock)
	on(r, guest, wire.Join, a.join)
	on(r, guest, wire.Recover, a.recover)
	on(r, guest, wire.Rekey, a.rekey)

	on(r, reader, wire.Ticket, a.ticket)
	on(r, reader, wire.Devices, a.devices)
	on(r, reader, wire.Revoke, a.revoke)
	on(r, reader, wire.Prepare, a.prepare)
	on(r, reader, wire.Renew, a.renewKeys)
	on(r, reader, wire.Salt, a.salt)
	a.routeMoves(r)

	on(r, device, wire.Submit, a.submit)
	on(r, device, wire.Arrived, a.arrived)
	on(r, device, wire.Cancel, a.cancel)
	on(r, device, wire.Sync, a.sync)
	on(r, peer, wire.Deliver, a.deliver)

	on(r, device, wire.Postage, a.postage)
	on(r, device, wire.Licence, a.licence)
	on(r, reader|operator, wire.Admit, a.admitItems)
	on(r, reader|operator, wire.Marked, a.marked)

	on(r, device|peer|operator, wire.Upload, a.upload)
	on(r, device|peer|operator, wire.Put, a.put)
	on(r, reader|peer|operator, wire.Get, asReader(a, func(q wire.GetRequest) target.ID { return q.Target }, a.get))
	on(r, reader, wire.Gather, a.gather)

	on(r, reader|peer, wire.Attend, atDesk(a, a.presence.Attend))
	on(r, reader|peer, wire.Present, atDesk(a, a.presence.Present))
	on(r, device|peer, wire.Cast, atDesk(a, a.presence.Cast))
	on(r, reader, wire.Listen, atDesk(a, a.presence.Listen))

	on(r, reader, wire.Register, atRouter(a, a.router.Register))
	on(r, reader, wire.Poll, atRouter(a, a.router.Poll))
	on(r, reader, wire.Hangup, atRouter(a, a.router.Hangup))
	on(r, device, wire.Emit, atRouter(a, a.router.Emit))
	on(r, reader, wire.Inquire, atRouter(a, a.router.Inquire))
	on(r, reader|peer, wire.Retrace, atRouter(a, a.router.Retrace))
	on(r, reader, wire.Respond, atRouter(a, a.router.Respond))

	on(r, device|peer|operator, wire.Card, a.card)
	on(r, device|peer, wire.Expand, a.expand)
	on(r, device|peer, wire.Describe, a.describe)
	on(r, reader|operator, wire.Issuers, a.issuers)

	on(r, reader, wire.Enact, a.enact)
	on(r, reader, wire.Follow, a.follow)
	on(r, reader, wire.Unfollow, a.unfollow)
	on(r, reader, wire.Restore, a.restore)
	on(r, reader, wire.Canvass, a.canvass)
	on(r, reader, wire.Publish, a.publishInvite)
	on(r, reader|peer, wire.Seek, a.seek)
	on(r, reader, wire.OpenNames, a.openNames)
	on(r, reader|peer, wire.Compare, a.compare)
	on(r, reader|peer|operator, wire.Fetch, asReader(a, func(q wire.FetchRequest) target.ID { return q.Target }, a.fetch))
	on(r, reader, wire.Survey, a.survey)
	on(r, peer, wire.Meet, a.meet)
	on(r, peer, wire.Push, a.push)
	on(r, peer, wire.Appoint, a.appoint)

	on(r, peer, wire.Climb, fromPeer(a, a.tree.Climb))
	on(r, peer, wire.Graft, fromPeer(a, a.tree.Graft))
	on(r, peer, wire.Carry, fromPeer(a, a.tree.Carry))
	on(r, peer, wire.Roll, fromPeer(a, a.roll.Read))
	on(r, peer, wire.Tunnel, fromPeer(a, a.tunnels.Pass))
	on(r, operator, wire.Members, a.listMembers)
	on(r, peer, wire.Circulate, fromPeer(a, a.board.Circulate))
	on(r, reader, wire.Bulletins, a.bulletins)
	on(r, operator, wire.Unannounced, a.unannounced)
	on(r, operator, wire.Announce, a.announcePosts)

	a.directoryRoutes(r)
	a.routeAliases(r)
	a.findingRoutes(r)

	on(r, reader|peer, wire.WebSite, a.webSite)
	on(r, operator, wire.Exhibit, a.exhibit)
	on(r, operator, wire.Browse, a.browse)
	on(r, reader, wire.Hooks, a.hooks)
	on(r, reader, wire.SetHook, a.setHook)
	on(r, operator, wire.FindHook, a.findHook)
	on(r, operator, wire.PostByHook, a.postByHook)

	on(r, reader, wire.SetOffer, forAccount(a.notes.SetOffer))
	on(r, reader, wire.Offers, forAccount(a.notes.Offers))
	on(r, reader, wire.SendNote, forAccount(a.notes.Send))
	on(r, reader, wire.Notes, forAccount(a.notes.Waiting))
	on(r, reader, wire.AttendNotes, forAccount(a.notes.Attend))
	on(r, reader, wire.LeaveNotes, forAccount(a.notes.Leave))
	on(r, reader, wire.FileNote, a.fileNote)
	on(r, reader, wire.FindNote, forAccount(a.notes.Find))

	on(r, reader|peer, wire.Proclaim, a.proclaim)
	on(r, peer, wire.FinalList, a.finalList)
	on(r, peer, wire.Removals, a.removals)
	on(r, operator, wire.Allow, a.allow)
	on(r, operator, wire.Shed, a.shed)

	on(r, operator, wire.AddUser, a.addUser)
	on(r, operator, wire.SetQuota, a.setQuota)
	on(r, operator, wire.Users, a.users)
	a.routeLeavers(r)
	on(r, operator, wire.AddPeer, a.addPeer)
	on(r, operator, wire.Peers, a.listPeers)
	on(r, operator, wire.BlockPeer, a.blockPeer)
	on(r, operator, wire.RemovePeer, a.removePeer)
	on(r, operator, wire.TraceMessage, a.traceMessage)
	on(r, operator, wire.Queue, a.queue)
	on(r, operator, wire.Retry, a.retry)
	on(r, operator, wire.Report, a.report)
	on(r, operator, wire.OperatorLogin, a.operatorLogin)
	on(r, operator, wire.SetOperatorLogin, a.setOperatorLogin)
	on(r, operator, wire.Check, a.check)
	on(r, operator, wire.Mend, a.mend)
	on(r, peer, wire.Spare, a.spare)
	on(r, reader, wire.Supply, a.supply)
	on(r, peer, wire.Rewound, fromPeer(a, a.recall().Serve))
	on(r, operator, wire.Dump, dump(backup.NewSource(a.store)))

	on(r, operator, wire.AddDomain, a.addDomain)
	on(r, operator, wire.Domains, a.domains)
	on(r, operator, wire.RemoveDomain, a.removeDomain)
	on(r, operator, wire.Share, a.share)
	on(r, operator, wire.Shares, a.shares)
	on(r, operator, wire.Unshare, a.unshare)
	on(r, operator, wire.Resolve, a.resolve)
	on(r, operator, wire.Gateway, a.gateway)

	on(r, reader, wire.OpenList, a.openList)
	on(r, reader, wire.Entrust, a.entrust)
	on(r, reader|operator, wire.Lists, a.mailingLists)
	on(r, operator, wire.RemoveList, a.removeList)
	on(r, device|peer, wire.FindList, a.findList)
	on(r, reader, wire.Subscribers, a.subscribers)
	on(r, reader|operator, wire.Subscribe, a.subscribe)
	on(r, reader, wire.HeldMail, a.heldMail)
	on(r, reader, wire.Moderate, a.moderate)
	on(r, operator, wire.ConsultList, a.consultList)
	on(r, operator, wire.Hold, a.holdMail)
	on(r, operator, wire.ListWork, a.listWork)
	on(r, operator, wire.ListDone, a.listDone)
	on(r, operator, wire.SubscriberCard, a.subscriberCard)
	on(r, operator, wire.Reseal, a.reseal)

	on(r, operator, wire.Organisation, a.organisation)
	on(r, operator, wire.AddHosted, a.addHosted)
	on(r, operator, wire.Hosted, a.vault)
	on(r, operator, wire.Certify, a.certify)
	on(r, operator, wire.SetPassword, a.setPassword)
	on(r, operator, wire.RemovePassword, a.removePassword)
	on(r, operator, wire.SentOn, a.sentOn)
	return r
}

// caller is who has made a request.
type caller struct {
	role role
	key  keys.Public
	// device is set for a device.
	device tables.Device
}

type routes map[string]route

type route struct {
	allowed role
	serve   func(ctx context.Context, from caller, request []byte) (reply []byte, err error)
}

func on[Q, R any](r routes, allowed role, op wire.Op[Q, R], handle func(context.Context, caller, Q) (R, error)) {
	r[op.Name] = route{allowed, func(ctx context.Context, from caller, body []byte) ([]byte, error) {
		var request Q
		if err := codec.DecodeLoose(body, &request); err != nil {
			return nil, wire.Invalid.Errorf("request %s: %.300v", op.Name, err)
		}
		ctx, cancel := context.WithTimeout(ctx, op.Patience)
		defer cancel()
		value, err := handle(ctx, from, request)
		if err != nil {
			return nil, err
		}
		return codec.Encode(wire.Reply[R]{Value: &value}), nil
	}}
}

// identify is asked at login and again for each request, so that a revocation
// or a block holds from the moment of its commit.
func (a *Agent) identify(lane link.Lane, key keys.Public) (caller, error) {
	switch lane {
	case link.Guest:
		return caller{role: guest, key: key}, nil
	case link.Device:
		d, err := a.store.Device(key)
		if d.SendOnly {
			return caller{sender, key, d}, err
		}
		return caller{reader, key, d}, err
	case link.Peer:
		_, err := peering.PeerWithKey(a.store, key)
		if err != nil && a.isMember(key) {
			return caller{role: member, key: key}, nil
		}
		return caller{role: peer, key: key}, err
	case link.Operator:
		if key == a.operator {
			return caller{role: operator, key: key}, nil
		}
	}
	return caller{}, wire.Denied.Errorf("this key may not use the %s lane", lane)
}

func (a *Agent) admit(lane link.Lane, key keys.Public) bool {
	from, err := a.identify(lane, key)
	if err == nil && from.role&device != 0 {
		a.awake.add(from.device)
	}
	return err == nil
}

func (a *Agent) handle(ctx context.Context, request bus.Request) []byte {
	reply, err := a.serve(ctx, request)
	if hold := a.config.Hold; hold != nil && hold(ctx) != nil {
		// Even a refusal may have been drawn from a store that is out of date.
		err = wire.Unavailable.Errorf("the server of %s is changing over to another machine; try again in a moment", a.config.Domain)
	}
	if err == nil {
		return reply
	}
	return codec.Encode(wire.Reply[wire.Nothing]{Error: a.disclose(request.Op, err)})
}

func (a *Agent) serve(ctx context.Context, request bus.Request) ([]byte, error) {
	from, err := a.identify(request.Lane, request.Key)
	route, known := a.routes[request.Op]
	switch {
	case err != nil:
		return nil, err
	case !known:
		return nil, wire.UnknownOp.Errorf("the server of %s does not know the operation %q; its operator must upgrade umsd and restart it", a.config.Domain, request.Op)
	case route.allowed&from.role != 0:
		return route.serve(ctx, from, request.Body)
	case from.role == member && route.allowed&peer != 0:
		return nil, wire.Unavailable.Errorf("%s does not take this server for a peer", a.config.Domain)
	case from.role == sender:
		return nil, wire.Denied.Errorf("this device may only send")
	}
	return nil, wire.Denied.Errorf("%s is not open to this caller", request.Op)
}

// disclose returns what a caller may know of an error. One without a kind is
// this agent's own failure, whose cause goes to the log only.
func (a *Agent) disclose(op string, err error) *wire.Error {
	if _, ok := errors.AsType[*wire.Error](err); ok {
		return wire.AsError(err)
	}
	if a.ctx.Err() == nil {
		a.config.Log.Error("request failed", "op", op, "error", err)
	}
	return wire.Unavailable.Errorf("the server of %s has a fault; its operator will find the cause in its log", a.config.Domain)
}
