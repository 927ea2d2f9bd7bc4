package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/view"
)

// ErrNoData marks a node that was never filled, or not to the end.
var ErrNoData = errors.New("does not hold the cluster's data; use another node")

// CatchUp applies all that a mesh has of the log to the directory of a stopped node.
func CatchUp(ctx context.Context, dir string, m *mesh.Mesh, secret keys.Secret) error {
	s, err := readState(dir)
	if err != nil {
		return err
	} else if s.Stage != holding {
		return fmt.Errorf("%s %w", dir, ErrNoData)
	}
	files, err := view.Open(dir, secret)
	if err != nil {
		return err
	}
	defer files.Close()
	reader := chain.New(m, secret).Read(s.Position)
	for more := true; more && ctx.Err() == nil; {
		var batches []chain.Batch
		batches, more, err = reader.Next(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			more = true
		} else if err = errors.Join(err, files.Apply(batches)); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), files.Lack())
}
