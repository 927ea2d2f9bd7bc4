// Package mending keeps a target agent's store whole. It has the store mend what it
// can by itself, and gets the rest from other agents. Devices bring their copies
// unasked by it, when their feeds tell of a loss.
package mending

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// lookEvery is how often the mender looks whether a read has met damage.
	lookEvery = 250 * time.Millisecond
	// askEvery is how often other agents are asked again.
	askEvery = 5 * time.Minute
	// patrolEvery is how often the file is read when nothing prompts it.
	patrolEvery = 24 * time.Hour
	// mostRest bounds the pause after readings of the file that mend nothing.
	mostRest = 10 * time.Minute
)

// Mender is safe for concurrent use.
type Mender struct {
	Store *store.Store
	Peers *peers.Pool
	Log   *slog.Logger
}

// Run mends the damage that reads meet, until the context ends.
func (m Mender) Run(ctx context.Context) {
	var asked time.Time
	// Damage that stays is met again and again, and must not keep the disk busy.
	read, rest := time.Now(), time.Duration(0)
	for ticks := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		found, err := m.Store.CheckSuspects(ctx)
		m.tell(ctx, found, err)
		ask := found.Replaceable > 0 || time.Since(asked) > askEvery
		if since := time.Since(read); m.Store.Flawed() && since >= rest || since > patrolEvery {
			found, err = m.Store.Mend(ctx, store.FileOnly)
			m.tell(ctx, found, err)
			if read, rest = time.Now(), min(2*rest+time.Second, mostRest); found.Mends > 0 {
				rest = 0
			}
			ask = ask || found.Replaceable > 0
		}
		if ask {
			var replaced wire.Findings
			err := m.askPeers(ctx, &replaced)
			m.tell(ctx, replaced, err)
			asked = time.Now()
		}
	}
}

func (m Mender) tell(ctx context.Context, found wire.Findings, err error) {
	for _, what := range found.Mended {
		m.Log.Warn("damage was mended; the disk may be failing", "damage", what)
	}
	for _, what := range found.Damage {
		m.Log.Error("the store is damaged; run umsd check --mend", "damage", what)
	}
	if err != nil && ctx.Err() == nil {
		m.Log.Error("cannot mend the store", "error", err)
	}
}

// Mend checks everything, mends what it can, and returns what is left.
func (m Mender) Mend(ctx context.Context) (wire.Findings, error) {
	found, err := m.Store.Mend(ctx, store.Thorough)
	if err == nil {
		err = m.askPeers(ctx, &found)
	}
	if err != nil || found.Faults == 0 {
		return found, err
	}
	left, err := m.Store.Check(ctx)
	left.Mends, left.Mended = found.Mends, found.Mended
	return left, err
}

// askPeers tries once for every wound, and notes those that it heals.
func (m Mender) askPeers(ctx context.Context, found *wire.Findings) error {
	for after := (wire.Loss{}); ctx.Err() == nil; {
		wounds, err := m.Store.Wounds(after)
		if err != nil || len(wounds) == 0 {
			return err
		}
		for _, w := range wounds {
			after = w.Loss
			if gone, err := store.Do(m.Store, store.Dismiss(w.Loss)); err != nil {
				return err
			} else if gone {
				continue
			}
			what, replace := fmt.Sprint("message ", w.Loss.TISM), m.replaceTISM
			if w.Loss.Entry != (target.EntryID{}) {
				what, replace = fmt.Sprint("entry ", w.Loss.Entry), m.replaceEntry
			} else if len(w.Loss.Chunks) > 0 {
				what, replace = "the body of "+what, m.replaceChunks
			}
			if replace(ctx, w) {
				found.NoteMended(what + ", from another server")
			}
		}
	}
	return ctx.Err()
}

func (m Mender) replaceChunks(ctx context.Context, w tables.Wound) bool {
	id := w.Loss.TISM
	body, err := m.Store.Body(id)
	return err == nil && wire.EachChunk(ctx, w.Loss.Chunks, func(ctx context.Context, index int) error {
		data, err := m.Peers.Chunk(ctx, peers.Want{TISM: id, Index: index, Hash: body.Chunks[index], Sources: w.Sources})
		if err != nil {
			return err
		}
		return m.Store.Replace(wire.Replacement{Chunk: &wire.Chunk{TISM: id, Index: index, Data: data}})
	}) == nil
}

func (m Mender) replaceTISM(ctx context.Context, w tables.Wound) bool {
	for _, source := range w.Sources {
		if t, err := peers.Ask(ctx, m.Peers, source, wire.Spare, w.Loss.TISM); err == nil && t.ID() == w.Loss.TISM {
			return m.Store.Replace(wire.Replacement{TISM: &t}) == nil
		}
	}
	return false
}

func (m Mender) replaceEntry(ctx context.Context, w tables.Wound) bool {
	here, err := copies.Of(m.Store, w.Loss.Target)
	if err != nil {
		return false
	}
	request := wire.FetchRequest{Listing: here.Listing(), Entries: []target.EntryID{w.Loss.Entry}}
	for _, source := range w.Sources {
		fetched, err := peers.Ask(ctx, m.Peers, source, wire.Fetch, request)
		if err == nil && len(fetched.Items) == 1 && fetched.Items[0].Entry.ID() == w.Loss.Entry && m.Store.Replace(wire.Replacement{Entry: &fetched.Items[0].Entry}) == nil {
			return true
		}
	}
	return false
}
