package bodies_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// body is one of three chunks, and a directory for it.
type body struct {
	*testing.T
	dir      bodies.Dir
	id       tism.ID
	envelope tism.Envelope
	chunks   [][]byte
}

func newBody(t *testing.T) body {
	var sealed bytes.Buffer
	draft := tism.Draft{Body: bytes.NewReader(make([]byte, 2*tism.ChunkSize+1))}
	message := check.Sure(tism.Seal(draft, keys.NewSpeaker(keys.Certificate{}, keys.Secret{1}), tism.Key{1}, &sealed))
	return body{t, bodies.Dir(t.TempDir()), message.ID(), message.Envelope, slices.Collect(slices.Chunk(sealed.Bytes(), tism.SealedChunkSize))}
}

func (b body) path(name string) string { return filepath.Join(string(b.dir), name) }

// receive resumes the body, and puts some of its chunks.
func (b body) receive(indexes ...int) *bodies.Partial {
	p := check.Sure(b.dir.Resume(b.id, b.envelope))
	for _, index := range indexes {
		check.Is(b, "Put", p.Put(index, b.chunks[index]), nil)
	}
	return p
}

func (b body) damage(name string) {
	data := check.Sure(os.ReadFile(b.path(name)))
	data[100] ^= 1
	check.Is(b, "damage", os.WriteFile(b.path(name), data[:len(data)-1], 0o600), nil)
}

func (b body) wantWhole() {
	b.Helper()
	for index, want := range b.chunks {
		check.Equal(b, "chunk", bytes.Equal(check.Sure(b.dir.Chunk(b.id, b.envelope, index)), want), true)
	}
	check.Equal(b, "files", len(check.Sure(os.ReadDir(string(b.dir)))), 1)
}

func missing(p *bodies.Partial) string { return fmt.Sprint(p.Missing()) }

func TestABodyResumesWhereItStopped(t *testing.T) {
	b := newBody(t)
	p := b.receive(2, 0, 2)
	check.Is(t, "a chunk out of place", p.Put(1, b.chunks[0]), tism.ErrChunk)
	check.Equal(t, "finished early", p.Finish() == nil || b.dir.Has(b.id), false)
	check.Is(t, "reading early", check.Err(b.dir.Chunk(b.id, b.envelope, 0)), fs.ErrNotExist)
	check.Equal(t, "missing", missing(b.receive()), "[1]")
	check.Is(t, "Finish", b.receive(1).Finish(), nil)
	check.Equal(t, "missing once whole", missing(b.receive()), "[]")
	b.wantWhole()
}

func TestDamageIsNeverHandedOn(t *testing.T) {
	b := newBody(t)
	b.receive(0, 1, 2)
	b.damage(b.id.String() + ".part")
	check.Equal(t, "missing", missing(b.receive()), "[0 2]")
	check.Is(t, "Finish", b.receive(0, 2).Finish(), nil)
	b.wantWhole()

	b.damage(b.id.String())
	for index, want := range map[int]error{-1: tism.ErrChunk, 0: tism.ErrChunk, 1: nil, 2: tism.ErrChunk, 3: tism.ErrChunk} {
		_, err := b.dir.Chunk(b.id, b.envelope, index)
		check.Is(t, fmt.Sprint("chunk ", index), err, want)
		check.Equal(t, "passes for the end", errors.Is(err, io.EOF), false)
	}
}

func TestTwoWritersBothFinish(t *testing.T) {
	b := newBody(t)
	late := b.receive(0)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { check.Is(t, "Finish", b.receive(0, 1, 2).Finish(), nil) })
	}
	writers.Wait()
	check.Is(t, "a late Put", late.Put(1, b.chunks[1]), nil)
	check.Is(t, "a late Finish", late.Finish(), nil)
	b.wantWhole()
}

func TestChunksLostToARemovalAreMissedAgain(t *testing.T) {
	b := newBody(t)
	p := b.receive(0, 1)
	check.Is(t, "Remove", b.dir.Remove(b.id), nil)
	check.Is(t, "Put into nothing", p.Put(2, b.chunks[2]), fs.ErrNotExist)
	b.receive(1)
	check.Is(t, "Put", p.Put(2, b.chunks[2]), nil)
	check.Equal(t, "finished with a hole", p.Finish() == nil || b.dir.Has(b.id), false)
	check.Equal(t, "missing", missing(p), "[0]")
}

func TestASpoolLeavesOnlyWhatIsKept(t *testing.T) {
	b := newBody(t)
	kept, dropped, empty := b.dir.Spool(), b.dir.Spool(), b.dir.Spool()
	check.Sure(io.MultiWriter(kept, dropped).Write(slices.Concat(b.chunks...)))
	check.Is(t, "Keep", errors.Join(kept.Keep(b.id), empty.Keep(tism.ID{1})), nil)
	for _, spool := range []*bodies.Spool{kept, dropped, empty} {
		spool.Discard()
	}
	b.wantWhole()
}

func TestSweepTakesOnlyOldUnwantedFilesOfItsOwn(t *testing.T) {
	b, cut := newBody(t), time.Unix(1e9, 0)
	old, young := cut.Add(-time.Hour), cut.Add(time.Hour)
	files := map[string]struct {
		written time.Time
		stays   bool
	}{
		b.id.String(): {old, true}, b.id.String() + ".part": {old, true},
		tism.ID{1}.String(): {old, false}, tism.ID{2}.String() + ".part": {old, false},
		tism.ID{3}.String(): {young, true},
		"1.tmp":             {old, false}, "2.tmp": {young, true}, "notes.txt": {old, true},
	}
	for name, file := range files {
		check.Is(t, name, errors.Join(os.WriteFile(b.path(name), nil, 0o600), os.Chtimes(b.path(name), file.written, file.written)), nil)
	}
	check.Is(t, "Sweep", b.dir.Sweep(cut, func(id tism.ID) bool { return id == b.id }), nil)
	for name, file := range files {
		check.Equal(t, name+" stays", check.Err(os.Stat(b.path(name))) == nil, file.stays)
	}
}
