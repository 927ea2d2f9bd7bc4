package tism

import (
	"io"
	"sync"

	"example.org/ums/keys"
)

// BodyAt gives the plain body in any order, to a reader who has opened the TISM
// with this key before, and so has checked that its author signed each chunk's
// hash. It holds one chunk at a time. A small body needs no source.
func (t *TISM) BodyAt(key Key, source ChunkSource) *io.SectionReader {
	return io.NewSectionReader(&bodyAt{tism: t, source: source, stream: key.body(), index: -1}, 0, t.Size)
}

type bodyAt struct {
	tism   *TISM
	source ChunkSource
	stream keys.Stream

	mu    sync.Mutex // guards what follows
	index int        // that of the chunk in plain, or -1
	plain []byte
}

// ReadAt is never asked for what is beyond the body.
func (b *bodyAt) ReadAt(p []byte, offset int64) (n int, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if index := int(at / ChunkSize); index != b.index {
			sealed, err := b.tism.sealedChunk(index, b.source)
			if b.index = -1; err == nil {
				b.plain, err = b.stream.Open(b.plain[:0], index, sealed)
			}
			if err != nil {
				return n, err
			}
			b.index = index
		}
		n += copy(p[n:], b.plain[at%ChunkSize:])
	}
	return n, nil
}
