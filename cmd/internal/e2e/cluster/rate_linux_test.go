package cluster

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

var postCount = flag.Int("posts", 60_000, "how many posts BenchmarkRate sends to one server, and then to three")

const (
	postSize = 400
	// So many devices each have so many requests in flight, of one post each.
	devices, inFlight = 6, 64
)

// BenchmarkRate measures confirmed posts on one server, and then on the cluster that it
// becomes, with a third of the devices at each node. The time for three ends once the followers
// have applied all.
func BenchmarkRate(b *testing.B) {
	for b.Loop() {
		c := topology.NewCluster(b, benchOptions)
		var posters []*tatest.Poster
		for i := range devices {
			link := check.Must(c.Site.Umsd.Run("user", "add", fmt.Sprint("poster", i)))(b)
			posters = append(posters, tatest.NewPoster(b, check.Must(wire.ParseJoinLink(link))(b)))
		}
		count := *postCount / devices * devices
		each := func(spent time.Duration) float64 { return float64(spent.Microseconds()) / float64(count) }

		alone, spent := measure(b, c.Nodes[:1], prepare(b, posters, c.Nodes[:1], count))
		b.ReportMetric(float64(count)/alone.Seconds(), "posts/s-one")
		b.ReportMetric(each(spent[0]), "cpu-µs/post-one")

		check.OK(b, c.Convert())
		b.ReportMetric(logGrowth(b, c, posters, count/10/devices*devices), "log-B/post")
		check.OK(b, errors.Join(c.Start(), c.AwaitFollowers()))
		post := prepare(b, posters, c.Nodes, count)
		nodes := check.Must(c.Roles())(b)
		together, spent := measure(b, nodes, func() {
			post()
			check.OK(b, c.AwaitFollowers())
		})
		b.ReportMetric(float64(count)/together.Seconds(), "posts/s-three")
		b.ReportMetric(alone.Seconds()/together.Seconds(), "three/one")
		b.ReportMetric(each(spent[0]), "cpu-µs/post-leader")
		b.ReportMetric(each(spent[1]+spent[2])/2, "cpu-µs/post-follower")
		b.ReportMetric(0, "ns/op")
		c.World.Stop()
	}
}

// prepare seals posts and connects, and returns what sends them.
func prepare(b *testing.B, posters []*tatest.Poster, nodes []*topology.Node, count int) (post func()) {
	var senders []func() error
	for i, poster := range posters {
		posts := make(chan wire.Post, count/len(posters))
		for range cap(posts) {
			posts <- poster.Seal(postSize)
		}
		close(posts)
		conn := check.Must(poster.Dial(b.Context(), nodes[i%len(nodes)].Endpoint))(b)
		b.Cleanup(conn.Close)
		for range inFlight {
			senders = append(senders, func() error {
				for post := range posts {
					if _, err := wire.Submit.Call(b.Context(), conn, []wire.Post{post}); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
	return func() {
		var all errgroup.Group
		for _, send := range senders {
			all.Go(send)
		}
		check.OK(b, all.Wait())
	}
}

// measure returns how long some work takes, and the processor time of each node meanwhile.
func measure(b *testing.B, nodes []*topology.Node, work func()) (took time.Duration, spent []time.Duration) {
	for _, n := range nodes {
		spent = append(spent, -processorTime(b, n))
	}
	began := time.Now()
	work()
	took = time.Since(began)
	for i, n := range nodes {
		spent[i] += processorTime(b, n)
	}
	return took, spent
}

func processorTime(b *testing.B, n *topology.Node) (spent time.Duration) {
	const user, system, tick = 13, 14, 10 * time.Millisecond // as in proc_pid_stat(5)
	fields := strings.Fields(string(rig.ReadFile(b, fmt.Sprintf("/proc/%d/stat", n.Server.PID()))))
	for _, field := range []int{user, system} {
		spent += time.Duration(check.Must(strconv.Atoi(fields[field]))(b)) * tick
	}
	return spent
}

// logGrowth returns what a post adds to one replica of a new cluster's log. It stops a
// follower first, so that nothing is trimmed.
func logGrowth(b *testing.B, c *topology.Cluster, posters []*tatest.Poster, count int) float64 {
	nodes := check.Must(c.Roles())(b)
	size := func() (bytes int64) {
		for path, file := range rig.FilesIn(filepath.Join(nodes[0].Dir, "cluster")) {
			if strings.Contains(path, "_log/msgs/") {
				bytes += file.Size()
			}
		}
		return bytes
	}
	check.OK(b, nodes[2].Server.Stop())
	post, before := prepare(b, posters, nodes[:2], count), size()
	post()
	return float64(size()-before) / float64(count)
}
