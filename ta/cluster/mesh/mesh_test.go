package mesh_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/mesh/meshtest"
)

func TestCallsAreSealedAndBoundToTheirSubject(t *testing.T) {
	node := meshtest.Single(t)
	a, b := node(), node()
	echo, news := a.Subject("echo", mesh.Token("[::1]:4643")), a.Subject("news")
	check.Is(t, "a call that nobody serves", check.Err(a.Call(t.Context(), echo, nil)), nats.ErrNoResponders)

	defer check.Must(b.Serve(echo, func(body []byte) []byte { return body }))(t)()
	tap := check.Must(a.Conn().SubscribeSync(echo))(t)
	body := bytes.Repeat([]byte("dear"), mesh.MaxBody/4)
	if !bytes.Equal(check.Must(a.Call(t.Context(), echo, body))(t), body) {
		t.Error("the largest body came back changed")
	}
	sent := check.Must(tap.NextMsgWithContext(t.Context()))(t).Data
	if bytes.Contains(sent, []byte("deardear")) {
		t.Error("a call went in the clear")
	}
	if a.Tell(news, append(body, 0)) == nil {
		t.Error("a body over the limit was sent")
	}

	heard := make(chan []byte, 3)
	defer check.Must(b.Hear(news, func(body []byte) { heard <- body }))(t)()
	check.OK(t, errors.Join(a.Conn().Publish(news, sent), a.Conn().Publish(news, nil), a.Tell(news, []byte("true"))))
	if first := <-heard; string(first) != "true" {
		t.Errorf("heard %d bytes that were not sealed for the subject", len(first))
	}
}

func TestClustersShareNoNames(t *testing.T) {
	a, b := meshtest.Single(t)(), meshtest.Single(t)()
	if a.Stream("log") == b.Stream("log") || a.Subject("log") == b.Subject("log") {
		t.Errorf("both have %s and %s", a.Stream("log"), a.Subject("log"))
	}
}

// book keeps what a node logs.
type book struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *book) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *book) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func TestAStrayNodeIsRefusedByName(t *testing.T) {
	t.Parallel()
	var log book
	secret := keys.NewSecret()
	first, own := meshtest.Add(t, mesh.Config{Domain: "a.example", Secret: secret, Founder: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
	wrongKey, k := meshtest.Add(t, mesh.Config{Domain: "a.example", Secret: keys.NewSecret(), Routes: []string{own.Name}})
	wrongDomain, d := meshtest.Add(t, mesh.Config{Domain: "b.example", Secret: secret, Routes: []string{own.Name}})
	for stray, want := range map[*mesh.Mesh][]string{
		wrongKey:    {k.Name, own.Name, "another cluster's key"},
		wrongDomain: {d.Name, own.Name, `"a.example", not b.example`},
	} {
		check.Eventually(t, "the stray node is refused", func() bool { return len(stray.Refused()) > 0 })
		why := (<-stray.Refused()).Error()
		if slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(why, part) }) {
			t.Errorf("%s\nlacks one of %q", why, want)
		}
		check.Equal(t, "lines that name "+want[0], strings.Count(log.String(), "node="+want[0]+" "), 1)
	}
	check.Equal(t, "routes", first.Remotes(), 0)
	check.Equal(t, "refusals of the node that was dialled", len(first.Refused()), 0)
}

func TestATakenPortIsAnError(t *testing.T) {
	taken := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	_, err := mesh.Open(t.Context(), mesh.Config{Dir: t.TempDir(), Name: "node.example:4643", Listen: taken.Addr().String()})
	if err == nil || !strings.Contains(err.Error(), taken.Addr().String()) {
		t.Errorf("got %v", err)
	}
}

// cluster is nodes with embedded servers, which all joined with the founder's first link.
type cluster struct {
	t       testing.TB
	meshes  []*mesh.Mesh
	configs []mesh.Config
	bereft  bool // a stream may lack a copy for a while
}

func (c *cluster) grow(n int) {
	for range n {
		config := mesh.Config{Domain: meshtest.Domain, Secret: keys.NewSecret(), Founder: true}
		if len(c.configs) > 0 {
			config = mesh.Config{Domain: meshtest.Domain, Secret: c.configs[0].Secret, Routes: []string{c.configs[0].Name}}
		}
		m, config := meshtest.Add(c.t, config)
		c.meshes, c.configs = append(c.meshes, m), append(c.configs, config)
	}
}

func (c *cluster) fill(buckets int, content []byte) {
	m := c.meshes[0]
	for number := range buckets {
		meshtest.Retry(c.t, "an object is stored", func(ctx context.Context) error {
			bucket, err := m.JetStream().CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: m.Stream(fmt.Sprint(number)), Replicas: m.Replicas()})
			if err != nil {
				return err
			}
			return check.Err(bucket.PutBytes(ctx, "body", content))
		})
	}
}

func (c *cluster) wantAll(m *mesh.Mesh, buckets int, content []byte) {
	for number := range buckets {
		meshtest.Retry(c.t, "the object is read", func(ctx context.Context) error {
			bucket, err := m.JetStream().ObjectStore(ctx, m.Stream(fmt.Sprint(number)))
			if err != nil {
				return err
			}
			got, err := bucket.GetBytes(ctx, "body")
			if err == nil && !bytes.Equal(got, content) {
				c.t.Fatalf("bucket %d has other content", number)
			}
			return err
		})
	}
}

// balance returns once each of n nodes holds the same number of replicas.
func (c *cluster) balance(m *mesh.Mesh, n, each int) {
	meshtest.Retry(c.t, "the replicas are even", func(ctx context.Context) error {
		if err := m.Balance(ctx); err != nil {
			return err
		}
		holders, still, err := m.Holders(ctx)
		load := map[string]int{}
		for stream, nodes := range holders {
			if len(nodes) < 3 && !c.bereft {
				c.t.Fatalf("%s is only on %v", stream, nodes)
			}
			for _, node := range nodes {
				load[node]++
			}
		}
		for _, held := range load {
			still = still && held == each
		}
		if err == nil && (!still || len(load) != n) {
			err = fmt.Errorf("the nodes hold %v", load)
		}
		return err
	})
}

func (c *cluster) dismiss(by *mesh.Mesh, node string) {
	meshtest.Retry(c.t, node+" is dismissed", func(ctx context.Context) error { return by.Dismiss(ctx, node) })
}

func TestAFourthNodeTakesItsShareAndAllOfAnothers(t *testing.T) {
	t.Parallel()
	c, content := &cluster{t: t}, []byte("a large body")
	c.grow(3)
	c.fill(4, content)
	c.grow(1)
	last := c.meshes[3]
	c.balance(last, 4, 3)
	meshtest.Retry(t, "it has its copies", last.AwaitFilled)

	gone := c.configs[1].Name
	c.bereft = true // On a busy machine a live node may pass for dead.
	c.dismiss(last, gone)
	c.meshes[1].Close()
	c.balance(last, 3, 4)
	check.Eventually(t, "it is no member", func() bool { return len(last.Members()) == 3 && !slices.Contains(last.Members(), gone) })
	c.wantAll(last, 4, content)
}

// wipe empties some nodes at once, and returns when they are filled again.
func (c *cluster) wipe(nodes ...int) {
	for _, i := range nodes {
		c.meshes[i].Close()
		check.OK(c.t, os.RemoveAll(c.configs[i].Dir))
	}
	for _, i := range nodes {
		c.configs[i].Founder = false
		c.meshes[i] = check.Must(mesh.Open(c.t.Context(), c.configs[i]))(c.t)
		c.t.Cleanup(c.meshes[i].Close)
	}
	for _, i := range nodes {
		meshtest.Retry(c.t, "a wiped node is filled", c.meshes[i].AwaitFilled)
	}
}

// BenchmarkLoneSurvivor wipes two nodes of three at once, and then the third.
func BenchmarkLoneSurvivor(b *testing.B) {
	for b.Loop() {
		c, content := &cluster{t: b}, bytes.Repeat([]byte("body"), 1<<18)
		c.grow(3)
		c.fill(20, content)
		meshtest.Retry(b, "the survivor has everything", c.meshes[2].AwaitFilled)
		c.wipe(0, 1)
		b.Log("two are filled from the third", b.Elapsed())
		c.wipe(2)
		c.wantAll(c.meshes[2], 20, content)
	}
}

// BenchmarkFiveNodes grows a cluster from three nodes to five, wipes one, and
// shrinks it again by a dead node and a live one.
func BenchmarkFiveNodes(b *testing.B) {
	for b.Loop() {
		c, content := &cluster{t: b}, bytes.Repeat([]byte("body"), 1<<18)
		c.grow(3)
		c.fill(20, content)
		c.grow(2)
		b.Log("filled", b.Elapsed())
		c.balance(c.meshes[0], 5, 12)
		b.Log("balanced", b.Elapsed())

		c.wipe(1)
		b.Log("a wiped node is back", b.Elapsed())

		c.meshes[0].Close()
		c.bereft = true
		check.Eventually(b, "the founder is missed", func() bool { return len(c.meshes[1].Members()) == 4 })
		c.dismiss(c.meshes[1], c.configs[0].Name)
		c.balance(c.meshes[1], 4, 15)
		c.bereft = false
		b.Log("the dead founder is dismissed", b.Elapsed())
		c.dismiss(c.meshes[1], c.configs[1].Name)
		c.meshes[1].Close()
		c.balance(c.meshes[2], 3, 20)
		b.Log("a node has dismissed itself", b.Elapsed())
		c.wantAll(c.meshes[2], 20, content)
	}
}
