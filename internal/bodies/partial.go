package bodies

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// syncEvery is how many chunks are written between syncs. One sync of a whole
// large body would stall every other writer on the disk.
const syncEvery = 64

// Partial is a body that is arriving, in any order. It is safe for concurrent
// use, and holds no file open.
type Partial struct {
	dir      Dir
	id       tism.ID
	envelope tism.Envelope

	// writing keeps Finish from passing a sync that is about to fail.
	writing sync.RWMutex

	mu   sync.Mutex // guards have
	have map[int]tail
}

// tail is the end of a sealed chunk. Only checked chunks are ever written, so
// finding it in the file shows that the chunk is there, without hashing again.
type tail [keys.StreamOverhead]byte

func tailOf(chunk []byte) tail { return tail(chunk[len(chunk)-len(tail{}):]) }

// Resume starts to receive a body, keeping every good chunk of an earlier try.
func (d Dir) Resume(id tism.ID, envelope tism.Envelope) (*Partial, error) {
	p := &Partial{dir: d, id: id, envelope: envelope, have: map[int]tail{}}
	if d.Has(id) {
		for index := range envelope.Chunks {
			p.note(index, tail{})
		}
		return p, nil
	}
	file, err := os.OpenFile(p.path(), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer := make([]byte, tism.SealedChunkSize)
	for index := range envelope.Chunks {
		if chunk, err := readChunk(file, envelope, index, buffer); err == nil {
			p.note(index, tailOf(chunk))
		}
	}
	return p, nil
}

func (p *Partial) path() string { return p.dir.path(p.id) + partialSuffix }

// note records a chunk, and returns how many are held.
func (p *Partial) note(index int, end tail) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.have[index] = end
	return len(p.have)
}

// forgetLost drops the chunks that are no longer in file. Someone may have
// removed the body meanwhile, and begun to receive it again.
func (p *Partial) forgetLost(file *os.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.have, func(index int, want tail) bool {
		var got tail
		_, err := file.ReadAt(got[:], offset(index)+int64(p.envelope.ChunkLength(index)-len(got)))
		return err != nil || got != want
	})
}

// Missing returns the numbers of the chunks that have yet to come.
func (p *Partial) Missing() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	var missing []int
	for index := range p.envelope.Chunks {
		if _, have := p.have[index]; !have {
			missing = append(missing, index)
		}
	}
	return missing
}

// Complete reports whether no chunk is missing, in constant time.
func (p *Partial) Complete() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.have) == len(p.envelope.Chunks)
}

// Put takes one sealed chunk.
func (p *Partial) Put(index int, data []byte) error {
	if err := p.envelope.CheckChunk(index, data); err != nil {
		return err
	}
	p.writing.RLock()
	defer p.writing.RUnlock()
	file, err := os.OpenFile(p.path(), os.O_WRONLY, 0)
	if err != nil {
		return p.unlessFinished(err)
	}
	if _, err = file.WriteAt(data, offset(index)); err == nil && p.note(index, tailOf(data))%syncEvery == 0 {
		err = durable.Sync(file)
	}
	return errors.Join(err, file.Close())
}

// Finish makes the body whole and durable, once no chunk is missing.
func (p *Partial) Finish() error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.dir.Has(p.id) {
		return errors.Join(remove(p.path()), durable.SyncDir(string(p.dir)))
	}
	file, err := os.OpenFile(p.path(), os.O_RDWR, 0)
	if err != nil {
		return p.unlessFinished(err)
	}
	if p.forgetLost(file); len(p.Missing()) > 0 {
		return errors.Join(errors.New("a body cannot be finished with chunks missing"), file.Close())
	}
	return p.unlessFinished(durable.Commit(file, p.dir.path(p.id)))
}

// unlessFinished forgives the loss of the partial file to someone else who
// received the same body and finished first, and may not yet have synced.
func (p *Partial) unlessFinished(err error) error {
	if errors.Is(err, fs.ErrNotExist) && p.dir.Has(p.id) {
		return durable.SyncDir(string(p.dir))
	}
	return err
}
