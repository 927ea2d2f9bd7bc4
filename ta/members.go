package ta

import (
	"context"
	"net"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/tunnel"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
)

// openRoll sets up the roll of the tree's members, and the way to them.
func (a *Agent) openRoll() (err error) {
	a.roll, err = members.Open(members.Config{
		Domain: a.config.Domain, Signer: a.signer, Store: a.store, Lease: a.config.Lease, Parents: a.config.Parents,
		Connect: a.peers.Neighbour, IsNeighbour: func(domain keys.Domain) bool { return a.tree.IsNeighbour(domain) },
		Reached: a.alive, Doubted: a.peers.Doubt, Clock: a.config.Clock, Log: a.config.Log,
	})
	a.tunnels = tunnel.New(a.ctx, tunnel.Config{Domain: a.config.Domain, Route: a.roll.Route, Connect: a.peers.Neighbour, Enter: a.enter})
	return err
}

// useTree waits for Listen, by when it is known whether the agent sends internet mail.
func (a *Agent) useTree() {
	a.peers.UseTree(peers.Tree{Claim: a.roll.Claim, Dial: a.tunnels.Dial, Reconsider: a.roll.Reconsider, Relays: a.outbound.Gateway != nil})
}

// enter connects a member's stream to the agent's own port.
func (a *Agent) enter(ctx context.Context, from keys.Domain) (net.Conn, error) {
	if err := a.tolerates(from); err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", a.Address())
}

func (a *Agent) tolerates(domain keys.Domain) error {
	known, err := a.store.Peer(domain)
	if err == nil && known.Blocked {
		return wire.Denied.Errorf("the operator of %s has blocked %s", a.config.Domain, domain)
	}
	return err
}

// fromMember makes a handler of an operation that is open to peer|member, for a caller
// that is in the tree.
func fromMember[Q, R any](a *Agent, serve func(context.Context, members.Member, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (reply R, err error) {
		m, err := a.memberWithKey(from.key)
		if err != nil {
			return reply, err
		}
		return serve(ctx, m, request)
	}
}

// memberWithKey names a caller that is in the tree, and is not blocked.
func (a *Agent) memberWithKey(key keys.Public) (members.Member, error) {
	m, ok := a.roll.WithKey(key)
	if !ok {
		return m, wire.Unavailable.Errorf("%s does not have this server among the members of its tree", a.config.Domain)
	}
	return m, a.tolerates(m.Domain)
}

func (a *Agent) isMember(key keys.Public) bool {
	_, err := a.memberWithKey(key)
	return err == nil
}

func (a *Agent) listMembers(_ context.Context, _ caller, after keys.Domain) ([]wire.Membership, error) {
	page := a.roll.Page(after)
	for i := range page {
		page[i].Stats = a.peers.Stats(page[i].Link.Domain)
	}
	return page, nil
}

// alive tells all who have something waiting for a domain that its agent is up.
func (a *Agent) alive(domain keys.Domain) {
	a.courier.Alive(domain)
	a.spread.Alive(domain)
	a.steward.Alive()
	a.tree.Alive(domain)
}
