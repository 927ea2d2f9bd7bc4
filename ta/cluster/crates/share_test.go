package crates

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/mesh/meshtest"
	"example.org/ums/tism"
)

// nodes is a cluster in this process.
type nodes struct {
	meshes  []*mesh.Mesh
	configs []mesh.Config
}

func (n *nodes) growTo(t testing.TB, count int) {
	for len(n.meshes) < count {
		config := mesh.Config{Domain: meshtest.Domain, Secret: keys.NewSecret(), Founder: true}
		if len(n.configs) > 0 {
			config = mesh.Config{Domain: meshtest.Domain, Secret: n.configs[0].Secret, Routes: []string{n.configs[0].Name}}
		}
		m, config := meshtest.Add(t, config)
		n.meshes, n.configs = append(n.meshes, m), append(n.configs, config)
	}
	meshtest.Await(t, n.meshes...)
}

// blocks returns the files in which a node has the messages of its buckets.
func (n *nodes) blocks(node int) []string {
	return check.Sure(filepath.Glob(filepath.Join(n.configs[node].Dir, "jetstream", "*", "streams", "OBJ_*", "msgs", "*.blk")))
}

// balance takes steps until no node has two buckets more than another, and none is moving.
func (n *nodes) balance(t testing.TB, c *Crates) {
	meshtest.Retry(t, "the buckets are spread evenly", func(context.Context) error {
		if err := n.meshes[0].Balance(t.Context()); err != nil {
			return err
		}
		var counts []int
		all := 0
		for _, config := range n.configs {
			count := len(check.Sure(filepath.Glob(filepath.Join(config.Dir, "jetstream", "*", "streams", "OBJ_*"))))
			counts, all = append(counts, count), all+count
		}
		if all != Buckets*c.mesh.Replicas() || slices.Max(counts)-slices.Min(counts) > 1 {
			return fmt.Errorf("the nodes have %v", counts)
		}
		return nil
	})
}

// BenchmarkShares grows a cluster from three nodes to five, stores bodies, and reports the
// part of their bytes that each node has on disk. Run it with -benchtime 1x.
func BenchmarkShares(b *testing.B) {
	const count, size = 1000, 100 << 10
	var n nodes
	n.growTo(b, 3)
	c := Open(n.meshes[0])
	meshtest.Retry(b, "the buckets are made", func(context.Context) error { return c.MakeBuckets(b.Context()) })
	n.growTo(b, 5)
	n.balance(b, c)

	stored := 0
	for b.Loop() {
		for range count {
			stored++
			id := tism.NewID(tism.Time(stored), tism.HashChunk(fmt.Append(nil, stored)))
			check.OK(b, c.Put(b.Context(), bodies.NewCrate(id), 0, make([]byte, size)))
		}
	}
	// The third copy of a chunk may come after its acknowledgement.
	held := make([]int64, len(n.meshes))
	check.Eventually(b, "every copy is on disk", func() bool {
		var all int64
		for node := range held {
			held[node] = 0
			for _, path := range n.blocks(node) {
				held[node] += check.Must(os.Stat(path))(b).Size()
			}
			all += held[node]
		}
		return all >= int64(c.mesh.Replicas()*stored*size)
	})
	for node, bytes := range held {
		b.ReportMetric(float64(bytes)/float64(stored*size), fmt.Sprintf("share-of-node-%d", node+1))
	}
}
