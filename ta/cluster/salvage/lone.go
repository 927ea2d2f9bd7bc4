package salvage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"

	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/crates"
	"example.org/ums/ta/cluster/mesh"
)

// blocks matches the files in which JetStream has the messages of its streams.
const blocks = "jetstream/" + server.DEFAULT_GLOBAL_ACCOUNT + "/streams/*/msgs/*.blk"

// reach returns a mesh that has the node's streams. A server on its own refuses streams
// that were replicated, so it makes new ones of the same names, and is then started again
// with links to the old ones' messages.
func reach(ctx context.Context, c mesh.Config, secret keys.Secret) (_ *mesh.Mesh, end func(), _ error) {
	if c.External != nil {
		m, err := mesh.Open(ctx, c)
		return m, m.Close, err
	}
	work := filepath.Join(c.Dir, "salvage")
	if err := os.RemoveAll(work); err != nil {
		return nil, nil, err
	}
	m, stop, err := startLone(work, c)
	if err == nil {
		err = errors.Join(chain.New(m, secret).Create(ctx), crates.Open(m).MakeBuckets(ctx))
		stop()
	}
	if err == nil {
		err = linkBlocks(c.Dir, work)
	}
	if err == nil {
		m, stop, err = startLone(work, c)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("opening JetStream's files: %w", err), os.RemoveAll(work))
	}
	return m, func() { stop(); _ = os.RemoveAll(work) }, nil
}

func startLone(dir string, c mesh.Config) (_ *mesh.Mesh, stop func(), _ error) {
	const noLimit = 1 << 56
	lone, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir, JetStreamMaxStore: noLimit, JetStreamMaxMemory: noLimit,
	})
	if err != nil {
		return nil, nil, err
	}
	lone.Start()
	halt := func() {
		lone.Shutdown()
		lone.WaitForShutdown()
	}
	m, err := mesh.Over(lone, c)
	if err != nil {
		halt()
		return nil, nil, err
	}
	return m, func() { m.Close(); halt() }, nil
}

// linkBlocks gives the streams in one directory the messages of their namesakes in another.
func linkBlocks(from, to string) error {
	fresh, err := fs.Glob(os.DirFS(to), filepath.Dir(blocks)+"/*")
	for _, name := range fresh {
		err = errors.Join(err, os.Remove(filepath.Join(to, name)))
	}
	old, failure := fs.Glob(os.DirFS(from), blocks)
	for _, name := range old {
		err = errors.Join(err, os.Link(filepath.Join(from, name), filepath.Join(to, name)))
	}
	return errors.Join(err, failure)
}
