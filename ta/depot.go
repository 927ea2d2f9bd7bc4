package ta

import (
	"errors"
	"io/fs"
	"maps"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/internal/bodies"
	"example.org/ums/keys"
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

// depot remembers the bodies in transit, so that a chunk costs no look-up in
// the store. Whatever it forgets is found again there and on disk.
type depot struct {
	store *store.Store
	// fetches keeps one body from being fetched twice at once.
	fetches turns[tism.ID]

	mu        sync.Mutex // guards the maps, and each transfer's used
	transfers map[tism.ID]*transfer
	fetchers  map[keys.Public]*rate.Limiter
}

// transfer is one body on its way in or out.
type transfer struct {
	id       tism.ID
	envelope tism.Envelope
	used     time.Time
	refused  atomic.Pointer[refusal]

	mu      sync.Mutex      // guards partial
	partial *bodies.Partial // set while the body is coming in, under a lease
}

func newDepot(s *store.Store) *depot {
	return &depot{store: s, transfers: map[tism.ID]*transfer{}, fetchers: map[keys.Public]*rate.Limiter{}}
}

// transfer returns a body whose TISM the store holds.
func (d *depot) transfer(id tism.ID) (*transfer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.transfers[id]
	if t == nil {
		body, err := d.store.Body(id)
		if err != nil {
			return nil, err
		}
		d.makeRoom()
		t = &transfer{id: id, envelope: body.Envelope}
		d.transfers[id] = t
	}
	t.used = time.Now()
	return t, nil
}

func (d *depot) makeRoom() {
	if len(d.transfers) < maxTransfers {
		return
	}
	var oldest *transfer
	for _, t := range d.transfers {
		if oldest == nil || t.used.Before(oldest.used) {
			oldest = t
		}
	}
	delete(d.transfers, oldest.id)
}

func (d *depot) limiter(key keys.Public) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fetchers[key] == nil {
		d.fetchers[key] = rate.NewLimiter(chunksPerSecond, chunksPerSecond)
	}
	return d.fetchers[key]
}

func (d *depot) tidy() {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.transfers, func(_ tism.ID, t *transfer) bool { return time.Since(t.used) > transferIdle })
	maps.DeleteFunc(d.fetchers, func(_ keys.Public, l *rate.Limiter) bool { return l.Tokens() >= chunksPerSecond })
}

// expect starts or goes on receiving a leased body, and returns the chunks that
// are missing. With none missing, it makes the body whole.
func (d *depot) expect(t *transfer) ([]int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.partial == nil {
		partial, err := d.store.Bodies.Resume(t.id, t.envelope)
		if err != nil {
			return nil, diskError(err)
		}
		// The file goes with its lease, unless that ended before there was a file. It is
		// not needed either if the body has just gone into a crate.
		if body, _ := d.store.Body(t.id); !body.Held || body.Whole && d.store.Crated() {
			return nil, d.store.Shelve(t.id)
		}
		t.partial = partial
	}
	if missing := t.partial.Missing(); len(missing) > 0 {
		return missing, nil
	}
	return nil, d.finish(t)
}

// conclude makes a body whole if it is coming in and no chunk is missing.
func (d *depot) conclude(t *transfer) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.partial == nil || !t.partial.Complete() {
		return nil
	}
	return d.finish(t)
}

// finish needs the transfer's mu.
func (d *depot) finish(t *transfer) error {
	partial := t.partial
	t.partial = nil
	if err := partial.Finish(); err != nil {
		return diskError(err)
	}
	return d.store.Shelve(t.id)
}

// has reports whether all of a body has come.
func (d *depot) has(t *transfer) bool {
	if !d.store.Crated() {
		return d.store.Bodies.Has(t.id)
	}
	body, _ := d.store.Body(t.id)
	return body.Whole
}

// put takes a chunk of a body that is expected, or has just become whole.
func (d *depot) put(t *transfer, index int, data []byte) error {
	t.mu.Lock()
	partial := t.partial
	t.mu.Unlock()
	if partial == nil {
		if d.has(t) {
			return nil
		}
		return diskError(fs.ErrNotExist)
	}
	if err := d.store.Room(len(data)); err != nil {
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

// noRoom reports whether an error says that the cache or the disk is full.
func noRoom(err error) bool { return errors.Is(err, wire.Full) || errors.Is(err, wire.DiskFull) }
