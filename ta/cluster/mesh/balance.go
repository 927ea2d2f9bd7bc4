package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// adminTimeout is longer than the four seconds for which a listing waits for a
// stream that does not answer.
const adminTimeout = 8 * time.Second

// placeTag is the tag that one server alone has, by which a replica is sent there.
func placeTag(node string) string { return "node:" + Token(node) }

// placement says where a stream's replicas are.
type placement struct {
	stream string
	// nodes hold the stream. It is empty if the stream has no leader to say.
	nodes []*server.PeerInfo
	// bound has the IDs of those that will hold it, while a replica is moving.
	// JetStream fills the new one before it drops the old.
	bound []string
}

func (p placement) moving() bool { return len(p.bound) > 0 }

func (p placement) has(node string) bool {
	return slices.ContainsFunc(p.nodes, func(peer *server.PeerInfo) bool { return peer.Name == node })
}

// Balance starts to move one replica of an object store from a node that has
// many to one that has few. It does nothing while another is moving or a node is
// away, and leaves an external cluster to its operator.
func (m *Mesh) Balance(ctx context.Context) error {
	if m.server == nil {
		return nil
	}
	nodes, whole := m.members()
	if !whole || len(nodes) <= copies {
		return nil
	}
	all, err := m.placements(ctx)
	if err != nil || slices.ContainsFunc(all, func(p placement) bool { return p.moving() || len(p.nodes) != copies }) {
		return err
	}
	buckets := slices.DeleteFunc(all, func(p placement) bool { return !strings.HasPrefix(p.stream, "OBJ_") })
	stream, from, to := nextMove(buckets, nodes)
	if stream == "" {
		return nil
	}
	m.log.Info("moving a copy of some large bodies", "stream", stream, "from", from, "to", to)
	return ask(ctx, m.system, fmt.Sprintf(server.JSApiServerStreamMoveT, server.DEFAULT_GLOBAL_ACCOUNT, stream),
		server.JSApiMetaServerStreamMoveRequest{Server: from, Tags: []string{placeTag(to)}}, new(server.ApiResponse))
}

// nextMove names no stream once no node has two replicas more than another.
func nextMove(streams []placement, nodes []string) (stream, from, to string) {
	load := map[string]int{}
	for _, p := range streams {
		for _, peer := range p.nodes {
			load[peer.Name]++
		}
	}
	byLoad := func(a, b string) int { return cmp.Or(load[a]-load[b], cmp.Compare(a, b)) }
	from, to = slices.MaxFunc(nodes, byLoad), slices.MinFunc(nodes, byLoad)
	if load[from]-load[to] < 2 {
		return "", "", ""
	}
	// There is one, since the first node has more than the second.
	at := slices.IndexFunc(streams, func(p placement) bool { return p.has(from) && !p.has(to) })
	return streams[at].stream, from, to
}

// members returns JetStream's servers as this one knows them, and whether all are up.
func (m *Mesh) members() (nodes []string, whole bool) {
	report, err := m.server.Jsz(nil)
	if err != nil || report.Meta == nil {
		return nil, false
	}
	nodes, whole = []string{m.config.Name}, report.Meta.Leader != ""
	for _, peer := range report.Meta.Replicas {
		nodes, whole = append(nodes, peer.Name), whole && !peer.Offline
	}
	return nodes, whole
}

func (m *Mesh) placements(ctx context.Context) ([]placement, error) {
	var list server.JSApiStreamListResponse // of up to 256, which is many more than there are
	if err := ask(ctx, m.conn, server.JSApiStreamList, server.JSApiStreamListRequest{}, &list); err != nil {
		return nil, err
	}
	var all []placement
	for _, name := range list.Missing {
		all = append(all, placement{stream: name})
	}
	for _, stream := range list.Streams {
		p := placement{stream: stream.Config.Name}
		if group := stream.Cluster; group != nil && group.Leader != "" {
			p.nodes = slices.Concat(group.Replicas, []*server.PeerInfo{{Name: group.Leader}})
			for _, peer := range cmp.Or(group.Desired, new(server.DesiredClusterInfo)).Replicas {
				p.bound = append(p.bound, peer.Peer)
			}
		}
		all = append(all, p)
	}
	return all, nil
}

// Dismiss moves the replicas off a node, live or dead, one stream at a time, and
// then takes it out of JetStream's members. It returns when that is done. After
// a failure, call it again. An external cluster has no server for a node.
func (m *Mesh) Dismiss(ctx context.Context, node string) error {
	if m.server == nil || node == m.config.Name && !m.server.JetStreamEnabled() { // Removal turns it off.
		return nil
	}
	id, err := peerID(node)
	if err != nil {
		return err
	}
	for {
		if vacant, err := m.vacate(ctx, node, id); err != nil {
			return fmt.Errorf("moving the copies off %s: %w", node, err)
		} else if vacant {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
	err = ask(ctx, m.system, server.JSApiRemoveServer, server.JSApiMetaServerRemoveRequest{Peer: id}, new(server.ApiResponse))
	if server.IsNatsErr(err, server.JSClusterServerNotMemberErr) {
		return nil
	}
	return err
}

// vacate starts the next move off a node, unless one is under way.
func (m *Mesh) vacate(ctx context.Context, node, id string) (vacant bool, err error) {
	all, err := m.placements(ctx)
	if err != nil {
		return false, err
	}
	var held []placement
	for _, p := range all {
		if len(p.nodes) == 0 {
			return false, fmt.Errorf("the stream %s has no leader now", p.stream)
		}
		if p.has(node) || slices.Contains(p.bound, id) || slices.ContainsFunc(p.nodes, func(peer *server.PeerInfo) bool { return peer.Peer == id }) {
			held = append(held, p)
		}
	}
	if len(held) == 0 {
		return true, nil
	}
	next := held[max(slices.IndexFunc(held, placement.moving), 0)]
	if next.moving() && !slices.Contains(next.bound, id) { // It is on its way off the node.
		return false, nil
	}
	err = ask(ctx, m.conn, fmt.Sprintf(server.JSApiStreamEvacuatePeerT, next.stream), server.JSApiStreamEvacuatePeerRequest{Peer: id}, new(server.ApiResponse))
	switch {
	case server.IsNatsErr(err, server.JSClusterPeerNotMemberErr):
		return false, nil
	case server.IsNatsErr(err, server.JSPeerRemapErr):
		return false, errors.New("no other node can take them; join one first")
	}
	return false, err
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

// ask makes a request of JetStream's that its client library lacks.
func ask[Request any](ctx context.Context, conn *nats.Conn, subject string, request Request, response interface{ ToError() error }) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	reply, err := conn.RequestWithContext(ctx, subject, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply.Data, response); err != nil {
		return err
	}
	return response.ToError()
}
