// Package bulletin floods the announcements of public posts over the tree, and
// serves an agent's log of them to its devices.
//
// Make a [Board] with [New], route the operations to it, tell it of every commit,
// and run [Board.Escort] beside each link. Each agent keeps, durably, how far it
// has taken in each neighbour's log, and knows a repeat by its ID. So it gets each
// announcement once, also after a partition, a restart or a change of parent.
//
// The agent opens no post: a user agent inside the server tells it what one holds.
package bulletin

import (
	"log/slog"
	"maps"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// Config is what a board needs.
type Config struct {
	Domain keys.Domain
	Signer keys.Signer
	// Secret seals the log, and gives the secrets of withdrawals.
	Secret      keys.Secret
	Store       *store.Store
	Peers       *peers.Pool
	IsNeighbour func(keys.Domain) bool
	// Closing is closed when the agent stops.
	Closing <-chan struct{}
	Log     *slog.Logger
}

// Board is safe for concurrent use.
type Board struct {
	config        Config
	cipher        keys.Cipher
	posted, grown bell

	mu sync.Mutex // guards what follows
	// readers have read the log since it last grew.
	readers map[keys.Name]bool
	meters  map[keys.Domain]*rate.Limiter
}

// New returns a board.
func New(config Config) *Board {
	return &Board{
		config: config, cipher: config.Secret.Cipher("bulletin log"),
		readers: map[keys.Name]bool{}, meters: map[keys.Domain]*rate.Limiter{},
	}
}

// Notice hears of a commit, and returns the accounts to wake for it. It never blocks.
func (b *Board) Notice(changes tables.Changes) []keys.Name {
	if changes.Unannounced {
		b.posted.ring()
	}
	if !changes.Bulletins {
		return nil
	}
	b.grown.ring()
	b.mu.Lock()
	defer b.mu.Unlock()
	defer clear(b.readers)
	return slices.Collect(maps.Keys(b.readers))
}

func (b *Board) seal(id keys.Hash, c wire.Circular) []byte {
	return b.cipher.Seal(codec.Encode(c), id[:])
}

// open reports a damaged record, which must not hold up those behind it.
func (b *Board) open(r bulletinbook.Record) (c wire.Circular, ok bool) {
	plain, err := b.cipher.Open(r.Sealed, r.ID[:])
	if err == nil {
		err = codec.Decode(plain, &c)
	}
	if err != nil {
		b.config.Log.Error("an announcement in the store is damaged", "id", r.ID, "error", err)
	}
	return c, err == nil
}

func (b *Board) page(after wire.BulletinCursor) (bulletinbook.Page, error) {
	return public.ReadBulletins(b.config.Store, func(book bulletinbook.Book) bulletinbook.Page { return book.Page(after) })
}

// bell wakes all who wait for it.
type bell struct {
	mu   sync.Mutex // guards rung
	rung chan struct{}
}

// next returns a channel that the next ring closes. Take it before looking.
func (b *bell) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}
