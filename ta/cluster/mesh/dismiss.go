package mesh

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
)

// Dismiss takes a node, live or dead, out of JetStream's members, and returns
// once others have its replicas. After a failure, call it again. An external
// cluster has no server for a node.
func (m *Mesh) Dismiss(ctx context.Context, node string) error {
	if m.server == nil || node == m.config.Name && !m.server.JetStreamEnabled() { // Removal turns it off.
		return nil
	}
	id, err := peerID(node)
	if err != nil {
		return err
	}
	for {
		if done, err := m.dismissFurther(ctx, node, id); err != nil {
			return fmt.Errorf("moving the copies off %s: %w", node, err)
		} else if done {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// dismissFurther takes one step. A live node is emptied a stream at a time and
// then removed, so that no stream lacks a copy. A dead one is removed first,
// upon which JetStream replaces all its replicas, also in streams that have no
// leader for want of it.
func (m *Mesh) dismissFurther(ctx context.Context, node, id string) (done bool, err error) {
	up, _ := m.members()
	live := slices.Contains(up, node)
	if others := len(slices.DeleteFunc(up, func(name string) bool { return name == node })); others < copies {
		return false, fmt.Errorf("%d other nodes are up, and it takes %d; start or join another", others, copies)
	}
	if !live {
		if err := m.remove(ctx, id); err != nil {
			return false, err
		}
	}
	all, err := m.placements(ctx)
	if err != nil {
		return false, err
	}
	held := slices.DeleteFunc(slices.Clone(all), func(p placement) bool {
		return !p.has(node) && !slices.Contains(p.bound, id) && !slices.ContainsFunc(p.nodes, func(peer *server.PeerInfo) bool { return peer.Peer == id })
	})
	switch leaderless := slices.IndexFunc(all, func(p placement) bool { return len(p.nodes) == 0 }); {
	case !live: // Waiting for a stream with no leader might be waiting for the next dismissal.
		return len(held) == 0 && !slices.ContainsFunc(all, placement.moving), nil
	case len(held) > 0:
		return false, m.evacuate(ctx, held[max(slices.IndexFunc(held, placement.moving), 0)], id)
	case leaderless >= 0:
		return false, fmt.Errorf("the stream %s has no leader now", all[leaderless].stream)
	}
	return true, m.remove(ctx, id)
}

// evacuate starts to move a replica off a node, unless it is on its way.
func (m *Mesh) evacuate(ctx context.Context, p placement, id string) error {
	if p.moving() && !slices.Contains(p.bound, id) {
		return nil
	}
	err := ask(ctx, m.conn, fmt.Sprintf(server.JSApiStreamEvacuatePeerT, p.stream), server.JSApiStreamEvacuatePeerRequest{Peer: id}, new(server.ApiResponse))
	if server.IsNatsErr(err, server.JSClusterPeerNotMemberErr) {
		return nil
	}
	return err
}

func (m *Mesh) remove(ctx context.Context, id string) error {
	err := ask(ctx, m.system, server.JSApiRemoveServer, server.JSApiMetaServerRemoveRequest{Peer: id}, new(server.ApiResponse))
	if server.IsNatsErr(err, server.JSClusterServerNotMemberErr) {
		return nil
	}
	return err
}

// peerID returns what JetStream calls a node. It forgets the names of dead ones
// at a restart, and only a server, which need not run, tells the one from the other.
func peerID(node string) (string, error) {
	namesake, err := server.NewServer(&server.Options{ServerName: node, NoSigs: true, NoLog: true, NoSystemAccount: true})
	if err != nil {
		return "", err
	}
	defer namesake.Shutdown()
	return namesake.NodeName(), nil
}
