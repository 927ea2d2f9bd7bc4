// Package salvage reads all that one stopped node has, for when its cluster will not
// serve again. It needs no majority, and gives what a backup takes.
package salvage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/crates"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

var errReadOnly = errors.New("a node that is being salvaged takes no changes")

// Config says what to salvage.
type Config struct {
	Dir    string
	Member member.Member
	// Mesh is the node's. An external cluster must answer, as it has the large bodies.
	Mesh mesh.Config
	// Warn is told if the node's part of the log cannot be applied to its end.
	Warn func(error)
}

// Run applies what the node has of the log, and then gives use an agent that answers
// [wire.Dump] and nothing else. The node could go on in its cluster afterwards.
func Run(ctx context.Context, c Config, use func(wire.Caller) error) error {
	lock, err := member.Lock(c.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	m, closeMesh, err := reach(ctx, c.Mesh, c.Member.Secret)
	if err != nil {
		return err
	}
	defer closeMesh()
	if err := cluster.CatchUp(ctx, c.Dir, m, c.Member.Secret); errors.Is(err, cluster.ErrNoData) || ctx.Err() != nil {
		return err
	} else if err != nil {
		c.Warn(fmt.Errorf("the latest changes may be missing: %w", err))
	}
	s, err := store.Open(store.Config{
		Dir: c.Dir, Domain: c.Member.Domain, Key: c.Member.Agent().Public(), Clock: time.Now, Notify: func(tables.Changes) {},
		Copies: frozen{}, Crates: frozen{crates.Open(m)}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	return errors.Join(use(dumper{backup.NewSource(s)}), s.Close())
}

// frozen is a [kv.Log] and [bodies.Crates] that can only be read.
type frozen struct{ bodies.Crates }

func (frozen) Commit(tx *kv.Tx, _ func() error) error {
	if tx.Writes() > 0 {
		return errReadOnly
	}
	return nil
}

func (frozen) Put(context.Context, bodies.Crate, int, []byte) error     { return errReadOnly }
func (frozen) Replace(context.Context, bodies.Crate, int, []byte) error { return errReadOnly }
func (frozen) Remove(context.Context, bodies.Crate) error               { return errReadOnly }

type dumper struct{ source *backup.Source }

func (d dumper) Request(_ context.Context, op string, body []byte) ([]byte, error) {
	var request wire.DumpRequest
	if op != wire.Dump.Name || codec.DecodeLoose(body, &request) != nil {
		return nil, errReadOnly
	}
	piece, err := d.source.Serve(request)
	return codec.Encode(wire.Reply[wire.DumpPiece]{Value: &piece}), err
}
