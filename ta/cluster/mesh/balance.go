package mesh

import (
	"cmp"
	"context"
	"encoding/json"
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
	last   uint64 // the sequence of its last message
	// nodes hold the stream. It is empty if the stream has no leader to say.
	nodes []*server.PeerInfo
	// bound has the IDs of those that will hold it, while a replica is moving.
	// JetStream fills the new one before it drops the old.
	bound []string
}

func (p placement) moving() bool { return len(p.bound) > 0 }

// whole reports whether the stream is at rest, with all its copies filled.
func (p placement) whole() bool {
	lacks := func(peer *server.PeerInfo) bool { return !peer.Current }
	return !p.moving() && len(p.nodes) == copies && !slices.ContainsFunc(p.nodes, lacks)
}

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
	nodes, away := m.members()
	if away > 0 || len(nodes) <= copies {
		return nil
	}
	all, err := m.placements(ctx)
	buckets := slices.DeleteFunc(all, func(p placement) bool { return !strings.HasPrefix(p.stream, "OBJ_") })
	if err != nil || slices.ContainsFunc(buckets, func(p placement) bool { return p.moving() || len(p.nodes) != copies }) {
		return err
	}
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
	for _, p := range streams {
		if p.whole() && p.has(from) && !p.has(to) {
			return p.stream, from, to
		}
	}
	return "", "", ""
}

// members returns the servers of JetStream that this one sees up, itself among
// them, and how many more there are.
func (m *Mesh) members() (up []string, away int) {
	report, err := m.server.Jsz(nil)
	if err != nil || report.Meta == nil {
		return nil, 0
	}
	up = []string{m.config.Name}
	for _, peer := range report.Meta.Replicas {
		if !peer.Offline {
			up = append(up, peer.Name)
		}
	}
	return up, len(report.Meta.Replicas) + 1 - len(up)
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
		p := placement{stream: stream.Config.Name, last: stream.State.LastSeq}
		if group := stream.Cluster; group != nil && group.Leader != "" {
			p.nodes = slices.Concat(group.Replicas, []*server.PeerInfo{{Name: group.Leader, Current: true}})
			for _, peer := range cmp.Or(group.Desired, new(server.DesiredClusterInfo)).Replicas {
				p.bound = append(p.bound, peer.Peer)
			}
		}
		all = append(all, p)
	}
	return all, nil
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
