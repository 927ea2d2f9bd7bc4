package bodies

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"example.org/ums/internal/durable"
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

	mu   sync.Mutex // guards have and held
	have []bool
	held int
}

// Resume starts to receive a body, keeping every good chunk of an earlier try.
func (d Dir) Resume(id tism.ID, envelope tism.Envelope) (*Partial, error) {
	p := &Partial{dir: d, id: id, envelope: envelope, have: make([]bool, len(envelope.Chunks))}
	if d.Has(id) {
		for index := range p.have {
			p.note(index)
		}
		return p, nil
	}
	file, err := os.OpenFile(p.path(), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer := make([]byte, tism.SealedChunkSize)
	for index := range p.have {
		if _, err := readChunk(file, envelope, index, buffer); err == nil {
			p.note(index)
		}
	}
	return p, nil
}

func (p *Partial) path() string { return p.dir.path(p.id) + partialSuffix }

// note records a chunk, and returns how many are held.
func (p *Partial) note(index int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.have[index] {
		p.have[index] = true
		p.held++
	}
	return p.held
}

// Missing returns the numbers of the chunks that have yet to come.
func (p *Partial) Missing() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	var missing []int
	for index, have := range p.have {
		if !have {
			missing = append(missing, index)
		}
	}
	return missing
}

// Put takes one sealed chunk.
func (p *Partial) Put(index int, data []byte) error {
	if err := p.envelope.CheckChunk(index, data); err != nil {
		return err
	}
	file, err := os.OpenFile(p.path(), os.O_WRONLY, 0)
	if err != nil {
		return p.unlessFinished(err)
	}
	if _, err = file.WriteAt(data, offset(index)); err == nil && p.note(index)%syncEvery == 0 {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Finish makes the body whole and durable, once no chunk is missing.
func (p *Partial) Finish() error {
	if p.dir.Has(p.id) {
		return errors.Join(remove(p.path()), durable.SyncDir(string(p.dir)))
	}
	if len(p.Missing()) > 0 {
		return errors.New("a body cannot be finished with chunks missing")
	}
	file, err := os.OpenFile(p.path(), os.O_WRONLY, 0)
	if err == nil {
		err = durable.Commit(file, p.dir.path(p.id))
	}
	return p.unlessFinished(err)
}

// unlessFinished forgives the loss of the partial file to someone else who
// received the same body and finished first.
func (p *Partial) unlessFinished(err error) error {
	if errors.Is(err, fs.ErrNotExist) && p.dir.Has(p.id) {
		return nil
	}
	return err
}
