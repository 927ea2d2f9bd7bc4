package crates

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/mesh/meshtest"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/uatest"
)

// watched is crates that a test can put out of reach, and whose deletions it can repeat.
type watched struct {
	*Crates
	t testing.TB
	// away fails every read, and puts from the chunk whose number is one less.
	away atomic.Int32

	mu      sync.Mutex // guards what follows
	last    bodies.Crate
	removed []bodies.Crate
}

func newWatched(t testing.TB) *watched {
	w := &watched{Crates: Open(meshtest.Single(t)()), t: t}
	check.OK(t, w.MakeBuckets(t.Context()))
	return w
}

func (w *watched) Put(ctx context.Context, crate bodies.Crate, index int, data []byte) error {
	w.mu.Lock()
	w.last = crate
	w.mu.Unlock()
	if away := int(w.away.Load()); away > 0 && index >= away-1 {
		return errSilent
	}
	return w.Crates.Put(context.WithoutCancel(ctx), crate, index, data)
}

func (w *watched) Chunk(ctx context.Context, crate bodies.Crate, envelope tism.Envelope, index int) ([]byte, bool, error) {
	if w.away.Load() > 0 {
		return nil, false, errSilent
	}
	return w.Crates.Chunk(ctx, crate, envelope, index)
}

func (w *watched) Remove(ctx context.Context, crate bodies.Crate) error {
	err := w.Crates.Remove(ctx, crate)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removed = append(w.removed, crate)
	return err
}

// latest returns the crate that was last written to, and those that have been deleted.
func (w *watched) latest() (bodies.Crate, []bodies.Crate) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last, w.removed
}

func (w *watched) stream(b bucket) jetstream.Stream {
	return check.Must(w.mesh.JetStream().Stream(context.Background(), b.stream()))(w.t)
}

// chunks counts those in all buckets.
func (w *watched) chunks() (count int) {
	for number := range Buckets {
		count += int(w.stream(w.bucket(number)).CachedInfo().State.Msgs)
	}
	return count
}

func (w *watched) awaitChunks(want int) {
	w.t.Helper()
	check.Eventually(w.t, "only the chunks that are needed are left", func() bool { return w.chunks() == want })
}

// failOver has a server go on with the same store, and none of its files of bodies.
func failOver(t *testing.T, s *tatest.Server) {
	s.Stop()
	next := t.TempDir()
	check.OK(t, os.CopyFS(next, os.DirFS(s.Config.Dir)))
	check.OK(t, os.RemoveAll(string(store.BodiesIn(next))))
	s.Config.Dir = next
	s.Restart()
}

// files counts those of bodies, whole or not.
func files(t *testing.T, dir string) (count int) {
	check.OK(t, filepath.WalkDir(string(store.BodiesIn(dir)), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			count++
		}
		return err
	}))
	return count
}

// chunksEach is how many chunks sendLarge's messages have.
const chunksEach = 3

func sendLarge(from, to *uatest.Device) (tism.ID, []byte) {
	raw := uatest.Noise((chunksEach-1)*tism.ChunkSize + 1000)
	return from.Delivered(from.SendRaw(from.Ctx, []string{to.Addr()}, bytes.NewReader(raw))), raw
}

func reads(t *testing.T, d *uatest.Device, id tism.ID, want []byte) {
	t.Helper()
	check.Equal(t, "the body is the one sent", bytes.Equal(d.Recovered().MustBody(id), want), true)
}

func faults(s *tatest.Server) int { return tatest.Operate(s, wire.Check, wire.Nothing{}).Faults }
