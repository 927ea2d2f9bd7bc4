package store

import (
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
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

// woundKey is the same for a TISM and its body, which is known only by the TISM.
func woundKey(loss wire.Loss) kv.Key { return kv.Join(loss.TISM[:], loss.Entry[:]) }

// woundOf asks each target, since nothing else leads to them from a TISM or an entry.
func (tx *tx) woundOf(loss wire.Loss) Wound {
	w := Wound{Loss: loss}
	for key := range targets.ScanKeys(tx.Tx, everything) {
		id := target.ID(key)
		if loss.Entry != (target.EntryID{}) {
			if w.Seq = tx.seqIn(id, loss.Entry); w.Seq != 0 {
				w.Loss.Target, w.Targets = id, []target.ID{id}
				break
			}
			continue
		}
		prefix := messageKey(id, loss.TISM)
		for spot := range spots.ScanKeys(tx.Tx, kv.Range{Prefix: prefix, Limit: 1}) {
			w.Targets = append(w.Targets, id)
			if e, ok, _ := entries.Try(tx.Tx, spot[len(prefix):]); ok {
				w.Sources = append(w.Sources, e.Entry.Pointer.Home)
			}
		}
	}
	for _, id := range w.Targets {
		if t, ok, _ := targets.Try(tx.Tx, id[:]); ok {
			w.Sources = union(w.Sources, union(t.Sources(), t.Carriers))
		}
		w.Accounts = append(w.Accounts, tx.followersOf(id)...)
	}
	for key := range holds.ScanKeys(tx.Tx, kv.Range{Prefix: loss.TISM[:]}) {
		if _, p := splitHoldKey(key); p.account() != "" {
			w.Accounts = append(w.Accounts, p.account())
		}
	}
	slices.Sort(w.Accounts)
	w.Accounts = slices.Compact(w.Accounts)
	w.Sources = slices.DeleteFunc(w.Sources, func(d keys.Domain) bool { return d == "" || d == tx.domain })
	return w
}

func (tx *tx) seqIn(id target.ID, wanted target.EntryID) uint64 {
	if !tx.inList(id, wanted) {
		return 0
	}
	for key, e := range events.Scan(tx.Tx, kv.Range{Prefix: id[:], Backward: true}) {
		if e.Entry == wanted {
			return seqOf(key)
		}
	}
	return 0
}

func (tx *tx) inList(id target.ID, wanted target.EntryID) bool {
	for first, err := range tx.lists.Of(id).From(contentlist.ID(wanted), false) {
		return err == nil && first == contentlist.ID(wanted)
	}
	return false
}

// noteLoss records a wound, and wakes the devices that may have what it lacks.
type noteLoss wire.Loss

func (c noteLoss) apply(tx *tx) (wire.Nothing, error) {
	w := tx.woundOf(wire.Loss(c))
	wounds.Put(tx.Tx, woundKey(w.Loss), w)
	tx.changes.Accounts = append(tx.changes.Accounts, w.Accounts...)
	return wire.Nothing{}, nil
}

// Wounds returns a page of them, after one.
func (s *Store) Wounds(after wire.Loss) ([]Wound, error) {
	return read(s, func(tx *tx) ([]Wound, error) {
		return wounds.Values(tx.Tx, kv.Range{After: woundKey(after), Limit: wire.MaxItems}), nil
	})
}

// lossesOf returns what an account's devices are asked for.
func (tx *tx) lossesOf(name keys.Name) (losses []wire.Loss) {
	const mostChunks = 64
	for _, w := range wounds.Scan(tx.Tx, kv.Range{Limit: 4 * wire.MaxItems}) {
		if slices.Contains(w.Accounts, name) && len(losses) < wire.MaxItems {
			w.Loss.Chunks = w.Loss.Chunks[:min(mostChunks, len(w.Loss.Chunks))]
			losses = append(losses, w.Loss)
		}
	}
	return losses
}

// readable returns an entry with its TISM, or false if either is damaged.
func (tx *tx) readable(id target.EntryID) (target.Item, bool) {
	e, ok, _ := entries.Try(tx.Tx, id[:])
	if !ok {
		return target.Item{}, false
	}
	return tx.readableItem(e.Entry)
}

// readableItem is [tx.item], or false if the TISM is damaged.
func (tx *tx) readableItem(e target.Entry) (target.Item, bool) {
	if len(e.Box) == 0 {
		return target.Item{Entry: e}, true
	}
	t, ok, _ := tisms.Try(tx.Tx, e.Pointer.TISM[:])
	return target.Item{Entry: e, TISM: &t}, ok
}

// TISM returns one that something holds.
func (s *Store) TISM(id tism.ID) (tism.TISM, error) {
	return read(s, func(tx *tx) (tism.TISM, error) {
		t, ok := tisms.Get(tx.Tx, id[:])
		if !ok {
			return t, tx.noBody()
		}
		return t, nil
	})
}

// Dismiss forgets a wound if what it is in has been deleted. Its result says so.
type Dismiss wire.Loss

//nolint:unparam // The results are those of every [Command].
func (c Dismiss) apply(tx *tx) (bool, error) {
	gone := !entries.Has(tx.Tx, c.Entry[:]) && !tisms.Has(tx.Tx, c.TISM[:]) || len(c.Chunks) > 0 && !whole.Has(tx.Tx, c.TISM[:])
	if gone {
		wounds.Delete(tx.Tx, woundKey(wire.Loss(c)))
	}
	return gone, nil
}
