//go:build linux

package speed

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

const postSize, postsInRound, inFlight = 400, 20_000, 512

// lines returns some that are all different.
func lines(count, size int) io.Reader {
	var all bytes.Buffer
	for i := range count {
		fmt.Fprintf(&all, "%0*d\n", size, i)
	}
	return &all
}

// BenchmarkPosts times `ums send --lines`, from its start until every line is sealed, verified and
// on the disk of the room's home: the sender's own server, and then another. The sender
// takes in its own posts only at its next sync, which is not timed.
func BenchmarkPosts(b *testing.B) {
	near, far := newServer(b, "a.example"), newServer(b, "b.example")
	near.Umsd("peer", "add", far.Umsd("link"))
	far.Umsd("peer", "add", near.Umsd("link"))
	near.Serve()
	far.Serve()
	bob, publish := far.AddUser("bob"), startJetStream(b)
	rate := func(send func()) float64 {
		settle(b, near)
		return postsInRound * 1000 / milliseconds(send)
	}

	var theirs, one, two []float64
	for round := range *rounds {
		// Each sender is new, and so has nothing to catch up with.
		name := fmt.Sprint("round", round)
		owner, guest := near.AddUser(name), near.AddUser(name+"-guest")
		owner.Ums("new", "room", name)
		bob.Ums("new", "room", name)
		guest.Ums("accept", strings.TrimSpace(bob.Ums("invite", name)))
		theirs = append(theirs, rate(publish))
		one = append(one, rate(func() { finish(owner.Feed(lines(postsInRound, postSize), "send", name, "--lines", "--wait")) }))
		two = append(two, rate(func() { finish(guest.Feed(lines(postsInRound, postSize), "send", name, "--lines", "--wait")) }))
	}
	near.WantClean()
	far.WantClean()
	record(b,
		row{"400-byte posts, one server", "a second", "JetStream, syncing", median(one), median(theirs), 1.5 * median(theirs), true},
		row{"400-byte posts, across two", "a second", "JetStream, syncing", median(two), median(theirs), 0.75 * median(theirs), true})
}

// startJetStream returns what publishes a round to a stream that syncs every write.
func startJetStream(b *testing.B) (publish func()) {
	s := check.Must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, NoSigs: true, JetStream: true, StoreDir: b.TempDir(), SyncAlways: true}))(b)
	s.Start()
	b.Cleanup(s.Shutdown)
	check.Equal(b, "JetStream is ready", s.ReadyForConnections(rig.Patience), true)
	conn := check.Must(nats.Connect(s.ClientURL()))(b)
	b.Cleanup(conn.Close)
	streams := check.Must(jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(inFlight)))(b)
	check.Must(streams.CreateStream(b.Context(), jetstream.StreamConfig{Name: "posts", Storage: jetstream.FileStorage}))(b)
	return func() {
		var sent []jetstream.PubAckFuture
		for range postsInRound {
			sent = append(sent, check.Must(streams.PublishAsync("posts", make([]byte, postSize), jetstream.WithStallWait(rig.Patience)))(b))
		}
		for _, post := range sent {
			select {
			case <-post.Ok():
			case err := <-post.Err():
				b.Fatal(err)
			}
		}
	}
}
