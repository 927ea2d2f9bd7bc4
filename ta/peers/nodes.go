package peers

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// hello introduces this agent to a peer, and each tells the other of its nodes. It returns
// the way to the peer, with the endpoint that has just answered first.
func (p *Pool) hello(peer wire.Peer) (way, error) {
	for breaks := 0; ; breaks++ {
		conn, w, err := p.reach(peer, peer.Key(), link.Guest, !peer.Linked)
		if err != nil {
			return w, err
		}
		greeting, err := wire.Hello.Call(p.ctx, conn, wire.HelloRequest{Domain: p.Domain, Nodes: p.Nodes()})
		broken := dead(conn)
		if conn.Close(); err != nil && broken && len(w.endpoints) > 1 && breaks < wire.Breaks {
			continue
		} else if err != nil {
			return w, err
		}
		if now := p.learnNodes(peer.Domain, peer.Key(), greeting.Nodes); slices.Contains(peer.Ways(), conn.Address()) && now.Key() == peer.Key() {
			w.endpoints = now.Ways()
		}
		w.endpoints = append([]string{conn.Address()}, wire.Without(w.endpoints, conn.Address())...)
		return w, nil
	}
}

// Announce tells a peer of this agent's nodes, whether or not there is a connection to it.
func (p *Pool) Announce(peer wire.Peer) error {
	_, err := p.hello(peer)
	return err
}

// learnNodes stores what the holder of a key has said of its nodes, and returns the peer
// as it then is. A failure only leaves that to the next hello.
func (p *Pool) learnNodes(domain keys.Domain, key keys.Public, nodes []string) wire.Peer {
	nodes = slices.DeleteFunc(slices.Clone(nodes[:min(len(nodes), wire.MaxEndpoints)]), func(node string) bool {
		return discover.CheckEndpoint(node) != nil
	})
	peer, err := p.Store.Peer(domain)
	if err == nil && !slices.Equal(peer.Nodes, nodes) {
		if now, err := store.Do(p.Store, peering.SetNodes{Domain: domain, Key: key, Nodes: nodes}); err == nil {
			p.watch(domain, wire.Without(now.Ways(), peer.Ways()...))
			return now
		}
	}
	return peer
}

// watch lets an open connection be left for endpoints that were not known at its dial.
func (p *Pool) watch(domain keys.Domain, fresh []string) {
	if conn := p.open(purpose{domain: domain}); conn != nil && len(fresh) > 0 {
		conn.several.Store(true)
		wire.Watch(conn.link, fresh, conn.config)
	}
}

// Outlast makes a request. If the connection breaks and the peer has other endpoints, it
// asks again at once on a new one. It returns the last, or nil if there was none to be had.
func Outlast[Q, R any](ctx context.Context, connect func() (*Conn, error), op wire.Op[Q, R], request Q) (conn *Conn, reply R, err error) {
	for breaks := 0; ; breaks++ {
		if conn, err = connect(); err != nil {
			return nil, reply, err
		}
		if reply, err = op.Call(ctx, conn, request); err == nil || conn.Alive() || !conn.several.Load() || breaks == wire.Breaks {
			return conn, reply, err
		}
	}
}

func dead(conn *link.Conn) bool {
	select {
	case <-conn.Done():
		return true
	default:
		return false
	}
}
