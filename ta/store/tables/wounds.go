package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Wound is a loss that waits for a [Replace], and who may be able to supply that.
type Wound struct {
	Loss wire.Loss `cbor:"1,keyasint"`
	// Accounts are those for which it is held.
	Accounts []keys.Name   `cbor:"2,keyasint,omitempty"`
	Sources  []keys.Domain `cbor:"3,keyasint,omitempty"`
	// Targets are those that list it, and Seq is that of a lost entry.
	Targets []target.ID `cbor:"4,keyasint,omitempty"`
	Seq     uint64      `cbor:"5,keyasint,omitempty"`
}

// WoundKey is the same for a TISM and its body, which is known only by the TISM.
func WoundKey(loss wire.Loss) kv.Key { return kv.Join(loss.TISM[:], loss.Entry[:]) }

// LossesOf returns what an account's devices are asked for.
func (tx *Tx) LossesOf(name keys.Name) (losses []wire.Loss) {
	const mostChunks = 64
	for _, w := range Wounds.Scan(tx.Tx, kv.Range{Limit: 4 * wire.MaxItems}) {
		if slices.Contains(w.Accounts, name) && len(losses) < wire.MaxItems {
			w.Loss.Chunks = w.Loss.Chunks[:min(mostChunks, len(w.Loss.Chunks))]
			losses = append(losses, w.Loss)
		}
	}
	return losses
}

// Readable returns an entry with its TISM, or false if either is damaged.
func (tx *Tx) Readable(id target.EntryID) (target.Item, bool) {
	e, ok, _ := Entries.Try(tx.Tx, id[:])
	if !ok {
		return target.Item{}, false
	}
	return tx.ReadableItem(e.Entry)
}

// ReadableItem is [Tx.Item], or false if the TISM is damaged.
func (tx *Tx) ReadableItem(e target.Entry) (target.Item, bool) {
	if len(e.Box) == 0 {
		return target.Item{Entry: e}, true
	}
	t, ok, _ := TISMs.Try(tx.Tx, e.Pointer.TISM[:])
	return target.Item{Entry: e, TISM: &t}, ok
}
