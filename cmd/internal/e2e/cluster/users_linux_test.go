package cluster

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

// BenchmarkUsers measures what a user costs a node: in the store, for an account and for
// each post that it keeps, and in memory, for a device that is connected to a follower.
func BenchmarkUsers(b *testing.B) {
	const users, connections, posts = 200, 4000, 20_000
	for b.Loop() {
		c := topology.NewCluster(b, benchOptions)
		size := storeSize(b, c.Nodes[0])
		growth := func(each float64) float64 {
			was := size
			size = storeSize(b, c.Nodes[0])
			return float64(size-was) / each
		}
		var posters []*tatest.Poster
		for i := range users {
			link := check.Must(c.Site.Umsd.Run("user", "add", fmt.Sprint("user", i)))(b)
			posters = append(posters, tatest.NewPoster(b, check.Must(wire.ParseJoinLink(link))(b)))
		}
		b.ReportMetric(growth(users), "store-B/user")
		prepare(b, posters[:devices], c.Nodes[:1], posts/devices*devices)()
		b.ReportMetric(growth(posts/devices*devices), "store-B/post")

		check.OK(b, c.Convert())
		follower := check.Must(c.Roles())(b)[1]
		idle := residentMemory(b, follower)
		for i := range connections {
			conn := check.Must(posters[i%users].Dial(b.Context(), follower.Endpoint))(b)
			b.Cleanup(conn.Close)
			check.Must(conn.Wakes())(b)
		}
		b.ReportMetric(float64(idle>>20), "MiB-idle")
		b.ReportMetric(float64(residentMemory(b, follower)-idle)/connections, "memory-B/connection")
		b.ReportMetric(0, "ns/op")
		c.World.Stop()
	}
}

// storeSize stops a server to read the bytes of the pages that its store uses.
func storeSize(b *testing.B, n *topology.Node) (size int64) {
	check.OK(b, n.Server.Stop())
	db := check.Must(kv.Open(filepath.Join(n.Dir, store.File), &bbolt.Options{ReadOnly: true, PreLoadFreelist: true}))(b)
	check.OK(b, db.View(func(tx *bbolt.Tx) error { size = tx.Size(); return nil }))
	size -= int64(db.Stats().FreePageN * db.Info().PageSize)
	check.OK(b, db.Close())
	check.OK(b, n.Server.Start())
	return size
}

// residentMemory leaves out mapped files.
func residentMemory(b *testing.B, n *topology.Node) int {
	status := rig.ReadFile(b, fmt.Sprintf("/proc/%d/status", n.Server.PID()))
	return check.Must(strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+) kB`).FindSubmatch(status)[1])))(b) << 10
}
