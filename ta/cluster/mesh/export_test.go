package mesh

import "context"

// Holders returns, for each stream, the nodes that hold it, and whether none is moving.
func (m *Mesh) Holders(ctx context.Context) (holders map[string][]string, still bool, err error) {
	all, err := m.placements(ctx)
	holders, still = map[string][]string{}, true
	for _, p := range all {
		for _, peer := range p.nodes {
			holders[p.stream] = append(holders[p.stream], peer.Name)
		}
		still = still && p.whole()
	}
	return holders, still, err
}

func (m *Mesh) Members() []string {
	nodes, _ := m.members()
	return nodes
}

func (m *Mesh) Remotes() int { return m.server.NumRemotes() }
