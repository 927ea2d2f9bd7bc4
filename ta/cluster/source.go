package cluster

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/view"
)

const (
	snapshotPieceSize = 1 << 20
	// snapshotIdle is how long a snapshot waits for its reader, who syncs each file.
	snapshotIdle = 2 * time.Minute
)

// pieceRequest asks for the next piece of a snapshot, or the last again. Number 1 begins one.
type pieceRequest struct {
	Session [16]byte `cbor:"1,keyasint"`
	Number  int      `cbor:"2,keyasint"`
}

// snapshotPiece has data, or else a failure.
type snapshotPiece struct {
	// From is where in the log to go on, once all the pieces have come.
	From    chain.Position `cbor:"1,keyasint"`
	Data    []byte         `cbor:"2,keyasint,omitempty"`
	Failure string         `cbor:"3,keyasint,omitempty"`
}

func snapshotSubject(m *mesh.Mesh, node string) string {
	return m.Subject("snapshot", mesh.Token(node))
}

// source gives snapshots of a follower's files to the nodes that ask.
type source struct {
	node        *Node
	files       *view.View
	stopServing func()

	life    context.Context
	end     context.CancelFunc
	writers sync.WaitGroup
	mu      sync.Mutex // guards uploads, and is held to start a writer
	uploads map[[16]byte]*upload
}

// upload is one snapshot on its way.
type upload struct {
	from chain.Position
	data *io.PipeReader
	idle *time.Timer

	mu     sync.Mutex // guards what follows
	number int
	answer []byte
}

func (n *Node) offerSnapshots(files *view.View) (_ *source, err error) {
	s := &source{node: n, files: files, uploads: map[[16]byte]*upload{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.stopServing, err = n.config.Mesh.Serve(snapshotSubject(n.config.Mesh, n.config.Name), s.answer)
	return s, err
}

// close breaks off all snapshots.
func (s *source) close() {
	s.stopServing()
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.writers.Wait()
}

func (s *source) answer(body []byte) []byte {
	var request pieceRequest
	var u *upload
	if codec.DecodeLoose(body, &request) == nil {
		u = s.upload(request)
	}
	if u == nil {
		return codec.Encode(snapshotPiece{Failure: "the node has given it up"})
	}
	u.idle.Reset(snapshotIdle)
	u.mu.Lock()
	defer u.mu.Unlock()
	if request.Number == u.number+1 {
		piece := snapshotPiece{From: u.from, Data: make([]byte, snapshotPieceSize)}
		count, err := io.ReadFull(u.data, piece.Data)
		if piece.Data = piece.Data[:count]; err != nil {
			piece.Failure = err.Error()
		}
		u.number, u.answer = request.Number, codec.Encode(piece)
	}
	return u.answer
}

func (s *source) upload(request pieceRequest) *upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u := s.uploads[request.Session]; u != nil || request.Number != 1 || s.life.Err() != nil {
		return u
	}
	ctx, cancel := context.WithCancel(s.life)
	reader, writer := io.Pipe()
	u := &upload{from: s.node.snapshot().Position, data: reader, idle: time.AfterFunc(snapshotIdle, cancel)}
	s.uploads[request.Session] = u
	context.AfterFunc(ctx, func() {
		reader.CloseWithError(errors.New("it was given up"))
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.uploads, request.Session)
	})
	s.writers.Go(func() { writer.CloseWithError(s.files.WriteSnapshot(writer, s.node.config.Shared)) })
	return u
}
