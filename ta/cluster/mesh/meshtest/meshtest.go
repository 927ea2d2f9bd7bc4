// Package meshtest starts meshes for tests.
package meshtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
)

// Domain is that of every mesh made here.
const Domain keys.Domain = "example.org"

// Single starts one plain JetStream server, which holds no elections. Each call
// of the result gives another node's mesh on it.
func Single(t testing.TB) func() *mesh.Mesh {
	t.Helper()
	lone := check.Must(server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, MaxPayload: 2 << 20,
		JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 1 << 40,
	}))(t)
	lone.Start()
	t.Cleanup(func() {
		lone.Shutdown()
		lone.WaitForShutdown()
	})
	secret := keys.NewSecret()
	var made atomic.Int32
	return func() *mesh.Mesh {
		name := fmt.Sprintf("node%d.example.org:4243", made.Add(1))
		m := check.Must(mesh.Over(lone, mesh.Config{Domain: Domain, Secret: secret, Name: name}))(t)
		t.Cleanup(m.Close)
		return m
	}
}

// Start starts n nodes, at least three, that embed their servers. It returns
// once JetStream answers on each.
func Start(t testing.TB, n int) []*mesh.Mesh {
	t.Helper()
	meshes := make([]*mesh.Mesh, n)
	config := mesh.Config{Domain: Domain, Secret: keys.NewSecret(), Founder: true}
	for i := range meshes {
		var opened mesh.Config
		meshes[i], opened = Add(t, config)
		if config.Founder {
			config.Founder, config.Routes = false, []string{opened.Name}
		}
	}
	Await(t, meshes...)
	return meshes
}

// Add opens a node in a new directory and on a free port, and returns the
// configuration that opens it again.
func Add(t testing.TB, config mesh.Config) (*mesh.Mesh, mesh.Config) {
	t.Helper()
	for tries := 1; ; tries++ {
		config.Dir, config.Name = t.TempDir(), freeAddress(t)
		m, err := mesh.Open(t.Context(), config)
		if err == nil {
			t.Cleanup(m.Close)
			return m, config
		} else if tries == 5 { // else someone has taken the port meanwhile
			t.Fatal(err)
		}
	}
}

func freeAddress(t testing.TB) string {
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { check.OK(t, listener.Close()) }()
	return listener.Addr().String()
}

// Await returns once each mesh can make a stream with all its copies.
func Await(t testing.TB, meshes ...*mesh.Mesh) {
	t.Helper()
	for _, m := range meshes {
		name := m.Stream("probe")
		Retry(t, "JetStream makes a stream", func(ctx context.Context) error {
			return check.Err(m.JetStream().CreateStream(ctx, jetstream.StreamConfig{Name: name, Replicas: m.Replicas()}))
		})
	}
	Retry(t, "JetStream removes a stream", func(ctx context.Context) error {
		err := meshes[0].JetStream().DeleteStream(ctx, meshes[0].Stream("probe"))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		return err
	})
}

// Retry repeats a step until it succeeds, for long enough to sit out several
// elections on a busy machine.
func Retry(t testing.TB, what string, step func(context.Context) error) {
	t.Helper()
	for began, limit := time.Now(), time.Second; ; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		err := step(ctx)
		cancel()
		if err == nil {
			return
		} else if time.Since(began) > 3*time.Minute {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			limit = min(limit+time.Second/2, 10*time.Second)
		}
	}
}
