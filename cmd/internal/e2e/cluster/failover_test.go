package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// benchOptions keep the servers from logging each message.
var benchOptions = topology.Options{Patience: 3 * rig.Patience, Quiet: true}

// BenchmarkFailover measures the time from losing a node until the server has confirmed
// the next write of two clients: an `ums send --lines` that was connected, and a new
// `ums send`. A silent node is one that is paused. Give the rounds, as in -benchtime 10x.
func BenchmarkFailover(b *testing.B) {
	c := topology.NewCluster(b, benchOptions)
	check.OK(b, c.Convert())
	user := c.World.UsersOf(topology.Terminal)[0]
	for _, role := range []string{"leader", "follower"} {
		for _, loss := range []blow{kill, pause} {
			b.Run(loss.name+"-"+role, func(b *testing.B) {
				var times []float64
				for b.Loop() {
					nodes := check.Must(c.Roles())(b)
					victim := nodes[0]
					if role == "follower" {
						victim = nodes[1+len(times)%2]
					}
					times = append(times, check.Must(failOver(c, user, loss, victim))(b).Seconds())
					check.OK(b, errors.Join(c.Start(), c.AwaitFollowers()))
				}
				slices.Sort(times)
				b.Logf("seconds: %.1f", times)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric((times[len(times)/2]+times[(len(times)-1)/2])/2, "s-median")
				b.ReportMetric(slices.Max(times), "s-worst")
			})
		}
	}
}

func failOver(c *topology.Cluster, user *topology.User, loss blow, victim *topology.Node) (time.Duration, error) {
	const room = "ab" // whose home is the cluster
	connected, err := user.Ums.Start("send", room, "--lines", "--json")
	if err != nil {
		return 0, err
	}
	answers := json.NewDecoder(connected.Stdout)
	say := func() (sent rig.Sending, _ error) {
		_, err := io.WriteString(connected.Stdin, "hello\n")
		return sent, errors.Join(err, answers.Decode(&sent))
	}
	if err := insist(c.World, say); err != nil {
		return 0, err
	}
	began := time.Now()
	undo, err := loss.deal(c, victim, nil)
	if err != nil {
		return 0, err
	}
	var both errgroup.Group
	both.Go(func() error { return insist(c.World, say) })
	both.Go(func() error {
		return insist(c.World, func() (rig.Sending, error) { return topology.Ask[rig.Sending](user.Ums, "send", room, "-m", "hello") })
	})
	err = both.Wait()
	took := time.Since(began)
	return took, errors.Join(err, undo(), connected.Wait())
}

// insist sends until the server has a message.
func insist(w *topology.World, send func() (rig.Sending, error)) error {
	return w.Retry("a write is confirmed", func() error {
		sent, err := send()
		if err == nil && sent.Status != "queued" && sent.Status != "delivered" {
			err = fmt.Errorf("it is %s: %s", sent.Status, sent.Reason)
		}
		return err
	})
}
