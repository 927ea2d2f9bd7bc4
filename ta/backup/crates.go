package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// chunksAtOnce is how many chunks of a body are in memory.
const chunksAtOnce = 16

// serveChunk answers a request that names a body. The piece has no data if the chunk is
// lost, and no size either if the body is not there.
func (s *Source) serveChunk(request wire.DumpRequest) (piece wire.DumpPiece, _ error) {
	body, _ := s.store.Body(request.Body) // If its record is damaged, the rows show that.
	if !body.Whole {
		return piece, nil
	}
	if request.Offset < 0 || request.Offset >= len(body.Chunks) {
		return piece, wire.Invalid.Errorf("this message has no chunk %d", request.Offset)
	}
	last := len(body.Chunks) - 1
	piece.Size = int64(last)*tism.SealedChunkSize + int64(body.ChunkLength(last))
	data, err := s.store.Chunk(request.Body, body.Envelope, request.Offset)
	if errors.Is(err, store.ErrUnreached) {
		return piece, err
	} else if err == nil {
		piece.Data = data
	}
	return piece, nil
}

func (w *writer) askChunk(ctx context.Context, id tism.ID, index int) (wire.DumpPiece, error) {
	piece, err := wire.Dump.Call(ctx, w.Agent, wire.DumpRequest{Session: w.request.Session, Body: id, Offset: index})
	if err != nil {
		err = fmt.Errorf("reading a large body: %w", err)
	}
	return piece, err
}

// fetch is [writer.stream] for a body that is in a cluster's object stores. That can go
// while it is read, so any body with zeros in it counts as absent until its row has gone.
func (w *writer) fetch(name string, id tism.ID) error {
	first, err := w.askChunk(w.ctx, id, 0)
	if err != nil {
		return err
	} else if first.Size == 0 {
		return fs.ErrNotExist
	}
	if err := w.begin(name, first.Size); err != nil {
		return err
	}
	var missing error
	count := int((first.Size + tism.SealedChunkSize - 1) / tism.SealedChunkSize)
	for start := 0; start < count; start += chunksAtOnce {
		var indexes []int
		for index := start; index < min(start+chunksAtOnce, count); index++ {
			indexes = append(indexes, index)
		}
		chunks := make([][]byte, len(indexes))
		err := wire.EachChunk(w.ctx, indexes, func(ctx context.Context, index int) (err error) {
			piece := first
			if index > 0 {
				piece, err = w.askChunk(ctx, id, index)
			}
			chunks[index-start] = piece.Data
			return err
		})
		if err != nil {
			return err
		}
		for i, chunk := range chunks {
			if len(chunk) == 0 {
				chunk, missing = make([]byte, min(tism.SealedChunkSize, first.Size-int64(start+i)*tism.SealedChunkSize)), fs.ErrNotExist
			}
			if _, err := w.archive.Write(chunk); err != nil {
				return err
			}
		}
	}
	return missing
}
