// Package depot moves an agent's large bodies a chunk at a time: in from a device or a
// peer, in from other replicas, and into the cache on their way to a reader. A body is
// written only under a lease in the store, and counts as whole only once it is on disk.
package depot

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/internal/bodies"
	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// transferIdle is how long a transfer is remembered between chunks.
	transferIdle = 5 * time.Minute
	// maxTransfers bounds those remembered, each of which has its chunk hashes.
	maxTransfers = 256
	// chunksPerSecond is how fast one key may fetch: 250 MiB a second.
	chunksPerSecond = 1000
)

// Config is what a depot needs.
type Config struct {
	Store *store.Store
	Peers *peers.Pool
	Clock func() time.Time
	Log   *slog.Logger
}

// Depot remembers the bodies in transit, so that a chunk costs no look-up in
// the store. Whatever it forgets is found again there and on disk.
type Depot struct {
	config Config
	// fetches keeps one body from being fetched twice at once.
	fetches turns[tism.ID]

	mu        sync.Mutex // guards the maps, and each transfer's used
	transfers map[tism.ID]*Transfer
	fetchers  map[keys.Public]*rate.Limiter
}

// Transfer is one body on its way in or out.
type Transfer struct {
	ID       tism.ID
	Envelope tism.Envelope
	used     time.Time
	refused  atomic.Pointer[refusal]

	mu      sync.Mutex      // guards partial
	partial *bodies.Partial // set while the body is coming in, under a lease
}

// New returns an empty depot. Call its Tidy now and then.
func New(config Config) *Depot {
	return &Depot{config: config, transfers: map[tism.ID]*Transfer{}, fetchers: map[keys.Public]*rate.Limiter{}}
}

// Transfer returns a body whose TISM the store holds.
func (d *Depot) Transfer(id tism.ID) (*Transfer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.transfers[id]
	if t == nil {
		body, err := d.config.Store.Body(id)
		if err != nil {
			return nil, err
		}
		d.makeRoom()
		t = &Transfer{ID: id, Envelope: body.Envelope}
		d.transfers[id] = t
	}
	t.used = time.Now()
	return t, nil
}

func (d *Depot) makeRoom() {
	if len(d.transfers) < maxTransfers {
		return
	}
	var oldest *Transfer
	for _, t := range d.transfers {
		if oldest == nil || t.used.Before(oldest.used) {
			oldest = t
		}
	}
	delete(d.transfers, oldest.ID)
}

// Pace waits until the holder of a key may fetch another chunk.
func (d *Depot) Pace(ctx context.Context, key keys.Public) error {
	if err := d.limiter(key).Wait(ctx); err != nil {
		return wire.Unavailable.Wrap(err)
	}
	return nil
}

func (d *Depot) limiter(key keys.Public) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fetchers[key] == nil {
		d.fetchers[key] = rate.NewLimiter(chunksPerSecond, chunksPerSecond)
	}
	return d.fetchers[key]
}

// Tidy forgets what has been idle.
func (d *Depot) Tidy() {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.transfers, func(_ tism.ID, t *Transfer) bool { return time.Since(t.used) > transferIdle })
	maps.DeleteFunc(d.fetchers, func(_ keys.Public, l *rate.Limiter) bool { return l.Tokens() >= chunksPerSecond })
}

// Expect starts or goes on receiving a leased body, and returns the chunks that
// are missing. With none missing, it makes the body whole.
func (d *Depot) Expect(t *Transfer) ([]int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.partial == nil {
		partial, err := d.config.Store.Bodies.Resume(t.ID, t.Envelope)
		if err != nil {
			return nil, diskError(err)
		}
		// The file goes with its lease, unless that ended before there was a file. It is
		// not needed either if the body has just gone into a crate.
		if body, _ := d.config.Store.Body(t.ID); !body.Held || body.Whole && d.config.Store.Crated() {
			return nil, d.config.Store.Shelve(t.ID)
		}
		t.partial = partial
	}
	if missing := t.partial.Missing(); len(missing) > 0 {
		return missing, nil
	}
	return nil, d.finish(t)
}

// conclude makes a body whole if it is coming in and no chunk is missing.
func (d *Depot) conclude(t *Transfer) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.partial == nil || !t.partial.Complete() {
		return nil
	}
	return d.finish(t)
}

// finish needs the transfer's mu.
func (d *Depot) finish(t *Transfer) error {
	partial := t.partial
	t.partial = nil
	if err := partial.Finish(); err != nil {
		return diskError(err)
	}
	return d.config.Store.Shelve(t.ID)
}

// has reports whether all of a body has come.
func (d *Depot) has(t *Transfer) bool {
	if !d.config.Store.Crated() {
		return d.config.Store.Bodies.Has(t.ID)
	}
	body, _ := d.config.Store.Body(t.ID)
	return body.Whole
}

// Put takes a chunk of an upload, for which [Depot.Expect] has been called.
func (d *Depot) Put(chunk wire.Chunk) error {
	t, err := d.Transfer(chunk.TISM)
	if errors.Is(err, wire.NotFound) {
		return diskError(fs.ErrNotExist)
	} else if err != nil {
		return err
	}
	return d.put(t, chunk.Index, chunk.Data)
}

// put takes a chunk of a body that is expected, or has just become whole.
func (d *Depot) put(t *Transfer, index int, data []byte) error {
	t.mu.Lock()
	partial := t.partial
	t.mu.Unlock()
	if partial == nil {
		if d.has(t) {
			return nil
		}
		return diskError(fs.ErrNotExist)
	}
	if err := d.config.Store.Room(len(data)); err != nil {
		return err
	}
	err := partial.Put(index, data)
	if errors.Is(err, tism.ErrChunk) {
		return wire.Invalid.Wrap(err)
	}
	if err != nil {
		t.mu.Lock()
		t.partial = nil // What is on disk is unknown now, so look again.
		t.mu.Unlock()
	}
	if errors.Is(err, fs.ErrNotExist) && d.has(t) {
		return nil
	}
	return diskError(err)
}

// diskError gives kinds to the failures that a caller can do something about.
func diskError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return wire.NeedBody.Errorf("the upload was interrupted; begin it again")
	case errors.Is(err, syscall.ENOSPC):
		return wire.DiskFull.Errorf("the server's disk is full; its operator must make room")
	}
	return err
}

// NoRoom reports whether an error says that the cache or the disk is full.
func NoRoom(err error) bool { return errors.Is(err, wire.Full) || errors.Is(err, wire.DiskFull) }
