// Package notes stands in at the router for people who are offline. It keeps their offers
// routed, meets each query that reaches one with a promise, and keeps the sealed questions
// and answers that are then relayed, until a device takes them. It can open none.
package notes

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/wire"
)

// Config is what a desk needs.
type Config struct {
	Store  *store.Store
	Router *router.Router
	// Wake tells an account's devices to sync.
	Wake func(keys.Name)
	Log  *slog.Logger
}

// Desk is a [router.Keeper]. It is safe for concurrent use.
type Desk struct {
	Config

	routing     sync.Mutex // held from reading an account's offers until the router has them
	represented map[keys.Name]bool

	mu       sync.Mutex // guards attended, and what it points to
	attended map[wire.Pigeonhole]*attendance
}

// New returns a desk. Call [Desk.RouteAll] before the router hears of any query.
func New(config Config) *Desk {
	return &Desk{Config: config, represented: map[keys.Name]bool{}, attended: map[wire.Pigeonhole]*attendance{}}
}

// Run lets go of what has lapsed, until ctx ends.
func (d *Desk) Run(ctx context.Context) {
	seconds, hours := time.Tick(time.Second), time.Tick(time.Hour)
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-seconds:
			d.release(func(_ wire.Pigeonhole, a *attendance) bool { return a.until.Before(now) })
		case <-hours:
			d.RouteAll()
		}
	}
}

// Relayed returns once a note that has come to a pigeonhole is on disk.
func (d *Desk) Relayed(_ context.Context, seat router.Seat, from wire.Trail, relayed []byte) ([]byte, error) {
	keep := intake.KeepNote{Account: seat.Account, In: wire.Pigeonhole(seat.ID), From: from}
	if len(relayed) > wire.MaxNote || codec.Decode(relayed, &keep.Note) != nil {
		return nil, wire.NotFound // It was meant for a session.
	}
	_, err := store.Do(d.Store, keep)
	if err == nil {
		d.ring(keep.In)
	}
	return nil, err
}

// relay carries bytes for an account, with a way back to one of its pigeonholes.
func (d *Desk) relay(ctx context.Context, account keys.Name, from wire.Pigeonhole, to wire.Trail, sealed []byte) error {
	_, err := d.Router.Retrace(ctx, router.Party{Account: account}, wire.Missive{To: to, Session: wire.Session(from), Sealed: sealed})
	if errors.Is(err, wire.Denied) {
		return wire.Invalid.Wrap(err) // A device would take that kind for its own server's word.
	}
	return err
}

// Send carries out [wire.SendNote].
func (d *Desk) Send(ctx context.Context, account keys.Name, s wire.Sending) (_ wire.Nothing, err error) {
	relayed := codec.Encode(s.Note)
	if len(relayed) > wire.MaxNote {
		return wire.Nothing{}, wire.TooLarge.Errorf("a note may have %d bytes", wire.MaxNote)
	}
	var way notebook.Way
	if s.To != nil {
		way = notebook.Way{To: *s.To, From: s.From}
	} else if way, err = d.wayBack(account, s.Answering); err != nil {
		return wire.Nothing{}, err
	}
	if _, err := store.Do(d.Store, intake.OpenPigeonhole{Account: account, ID: way.From, New: s.To != nil}); err != nil {
		return wire.Nothing{}, err
	}
	if s.To != nil {
		d.attend(account, s.From)
	}
	return wire.Nothing{}, d.relay(ctx, account, way.From, way.To, relayed)
}

func (d *Desk) wayBack(account keys.Name, id wire.NoteID) (notebook.Way, error) {
	return intake.ReadNotes(d.Store, func(b notebook.Book) (notebook.Way, error) { return b.WayBack(account, id) })
}

// Find carries out [wire.FindNote].
func (d *Desk) Find(_ context.Context, account keys.Name, id wire.NoteID) ([]byte, error) {
	way, err := d.wayBack(account, id)
	return way.Memo, err
}

// Synced renews the offers of an account that syncs, and returns [wire.Feed.Notes].
func (d *Desk) Synced(account keys.Name) (due bool) {
	aged, err := intake.ReadNotes(d.Store, func(b notebook.Book) (bool, error) {
		aged, stale := b.Care(account)
		due = stale || len(d.unattended(b, account)) > 0
		return aged, nil
	})
	if aged {
		_, err = store.Do(d.Store, intake.RenewOffers{Account: account})
	}
	if err != nil {
		d.Log.Warn("cannot renew an account's offers", "error", err)
	}
	return due
}
