// Package cratebook is the part of a store that accounts for the crates that no message
// needs: those still being packed, and those that are to be deleted. Every crate is
// entered here before its first chunk is sent, so finding litter takes no search.
package cratebook

import (
	"encoding/binary"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	packing kv.Table[kv.Mark] = "packing" // TISM, tag
	litter  kv.Table[kv.Mark] = "litter"  // time when it is due, TISM, tag
)

const (
	// stragglers is how long after an upload was given up its crate is deleted a second
	// time. A node that was paused or cut off may have sent some chunks since the first.
	stragglers = 24 * time.Hour
	// retryAfter lets other litter go ahead of that which cannot be deleted now.
	retryAfter = 10 * time.Second
	// step bounds the rows of one transaction.
	step = 256
)

func keyOf(c bodies.Crate) kv.Key { return kv.Join(c.Body[:], c.Tag[:]) }

func crateOf(key kv.Key) bodies.Crate {
	return bodies.Crate{Body: tism.ID(key), Tag: bodies.Tag(key[len(tism.ID{}):])}
}

// Litter is a crate that is to be deleted.
type Litter struct {
	bodies.Crate
	due tism.Time
}

func (l Litter) key() kv.Key { return kv.Join(l.due.Bytes(), keyOf(l.Crate)) }

// Book is the crates within one transaction.
type Book struct {
	Tx  *kv.Tx
	Now tism.Time
}

// Begin notes that a crate is about to be packed.
func (b Book) Begin(c bodies.Crate) { packing.Put(b.Tx, keyOf(c), kv.Mark{}) }

// End undoes Begin. It reports false if the crate has been abandoned.
func (b Book) End(c bodies.Crate) bool {
	begun := packing.Has(b.Tx, keyOf(c))
	packing.Delete(b.Tx, keyOf(c))
	return begun
}

// Stalled returns some of the crates that were begun, and that nobody is busy with.
func (b Book) Stalled(busy func(bodies.Crate) bool) (stalled []bodies.Crate) {
	for key := range packing.ScanKeys(b.Tx, kv.Range{}) {
		if c := crateOf(key); !busy(c) {
			if stalled = append(stalled, c); len(stalled) == step {
				break
			}
		}
	}
	return stalled
}

// Abandon makes litter of a crate, unless its packing has ended.
func (b Book) Abandon(c bodies.Crate) {
	if b.End(c) {
		b.Discard(c)
		b.put(Litter{c, b.Now.Add(stragglers)})
	}
}

// Discard makes litter of a crate, for good.
func (b Book) Discard(c bodies.Crate) { b.put(Litter{Crate: c}) }

func (b Book) put(l Litter) { litter.Put(b.Tx, l.key(), kv.Mark{}) }

// Due returns some of the litter that is to be deleted now.
func (b Book) Due() (due []Litter) {
	for key := range litter.ScanKeys(b.Tx, kv.Range{Limit: step}) {
		at := tism.Time(binary.BigEndian.Uint64(key))
		if at > b.Now {
			break
		}
		due = append(due, Litter{crateOf(key[len(at.Bytes()):]), at})
	}
	return due
}

// Settle notes how a try at deleting some litter has gone.
func (b Book) Settle(l Litter, gone bool) {
	if litter.Delete(b.Tx, l.key()); !gone {
		b.put(Litter{l.Crate, b.Now.Add(retryAfter)})
	}
}
