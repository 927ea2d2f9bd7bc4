package intake

import (
	"bytes"
	"errors"
	"os"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// chunksInMemory is how many sealed chunks of a body stay off the disk: 4 MiB.
const chunksInMemory = 16

// Parcel is a sealed message that has yet to be posted. Close it when done.
type Parcel struct {
	TISM     *tism.TISM
	Key      tism.Key
	BodyHash keys.Hash

	chunks spool
}

// Chunk is the [tism.ChunkSource] of a large body. It is safe for concurrent use.
func (p *Parcel) Chunk(index int) ([]byte, error) {
	if index < len(p.chunks.first) {
		return p.chunks.first[index], nil
	}
	chunk := make([]byte, p.TISM.ChunkLength(index))
	_, err := p.chunks.rest.ReadAt(chunk, int64(index-chunksInMemory)*tism.SealedChunkSize)
	return chunk, err
}

// Close lets go of a large body. It may be called again.
func (p *Parcel) Close() error { return p.chunks.close() }

// spool takes sealed chunks, one to a write.
type spool struct {
	dir   string
	first [][]byte
	rest  *os.File
	named bool // rest is still in dir
}

func (s *spool) Write(chunk []byte) (_ int, err error) {
	if len(s.first) < chunksInMemory {
		s.first = append(s.first, bytes.Clone(chunk))
		return len(chunk), nil
	}
	if s.rest == nil {
		if s.rest, err = os.CreateTemp(s.dir, durable.TempPattern); err != nil {
			return 0, err
		}
		// Without a name, the file goes with the process. Windows keeps the name
		// of an open file.
		s.named = os.Remove(s.rest.Name()) != nil
	}
	return s.rest.Write(chunk)
}

func (s *spool) close() (err error) {
	if s.rest != nil {
		if err = s.rest.Close(); s.named {
			err = errors.Join(err, os.Remove(s.rest.Name()))
		}
	}
	*s = spool{}
	return err
}
