package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/view"
	"example.org/ums/ta/wire"
)

// errSource marks a snapshot that broke off, through no fault of the node that was reading it.
var errSource = errors.New("the snapshot broke off")

// fill replaces this node's data with a follower's, unless ctx ends first.
func (n *Node) fill(ctx context.Context) {
	n.update(func() { n.role, n.current = wire.Filling, false })
	for ; ctx.Err() == nil; pause(ctx, retryPause) {
		sources := n.company().Working(wire.Follower)
		if len(sources) == 0 {
			n.await("this node has no data, and no follower is there to copy from; start the other nodes")
			continue
		}
		source := sources[mathrand.N(len(sources))].Member.Name
		n.await("this node is copying the data of " + source)
		switch err := n.fillFrom(ctx, source); {
		case err == nil:
			n.setTrouble(nil)
			return
		case ctx.Err() != nil:
		case errors.Is(err, errSource):
			n.config.Log.Warn("cannot copy from a node", "node", source, "error", err)
		default:
			n.setTrouble(fmt.Errorf("copying the data of %s: %w", source, err))
			pause(ctx, 5*time.Second)
		}
	}
}

func (n *Node) fillFrom(ctx context.Context, source string) error {
	from := &download{ctx: ctx, mesh: n.config.Mesh, subject: snapshotSubject(n.config.Mesh, source)}
	rand.Read(from.request.Session[:])
	// What this node has is given up only once the source has answered.
	if err := from.next(); err != nil {
		return err
	}
	start := from.piece
	if err := n.checkFormat(start.From.Format); err != nil {
		n.fail(err)
		return err
	}
	n.update(func() { n.state = state{ID: n.state.ID} })
	if err := n.note(); err != nil {
		return err
	}
	if err := view.Fill(ctx, n.config.Dir, n.config.Shared, from); err != nil {
		return err
	}
	n.update(func() { n.state.Stage, n.state.Position = holding, start.From })
	return n.note()
}

// download reads a snapshot. It has no end, so that one which is cut short cannot pass for whole.
type download struct {
	ctx     context.Context
	mesh    *mesh.Mesh
	subject string
	request pieceRequest
	piece   snapshotPiece
}

func (d *download) Read(into []byte) (int, error) {
	for len(d.piece.Data) == 0 {
		if err := d.next(); err != nil {
			return 0, err
		}
	}
	count := copy(into, d.piece.Data)
	d.piece.Data = d.piece.Data[count:]
	return count, nil
}

func (d *download) next() (err error) {
	d.request.Number++
	for patience := time.Second; patience < snapshotIdle; patience *= 2 {
		ctx, cancel := context.WithTimeout(d.ctx, patience)
		var answer []byte
		answer, err = d.mesh.Call(ctx, d.subject, codec.Encode(d.request))
		if cancel(); err == nil {
			d.piece = snapshotPiece{}
			err = codec.DecodeLoose(answer, &d.piece)
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	if err == nil && len(d.piece.Data) == 0 {
		err = fmt.Errorf("%s: %w", d.piece.Failure, io.ErrUnexpectedEOF)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errSource, err)
	}
	return nil
}
