package store

import (
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// woundOf asks each target, since nothing else leads to them from a TISM or an entry.
func woundOf(tx *tables.Tx, loss wire.Loss) tables.Wound {
	w := tables.Wound{Loss: loss}
	for key := range tables.Targets.ScanKeys(tx.Tx, tables.Everything) {
		id := target.ID(key)
		if loss.Entry != (target.EntryID{}) {
			if w.Seq = seqIn(tx, id, loss.Entry); w.Seq != 0 {
				w.Loss.Target, w.Targets = id, []target.ID{id}
				break
			}
			continue
		}
		prefix := tables.MessageKey(id, loss.TISM)
		for spot := range tables.Spots.ScanKeys(tx.Tx, kv.Range{Prefix: prefix, Limit: 1}) {
			w.Targets = append(w.Targets, id)
			if e, ok, _ := tables.Entries.Try(tx.Tx, spot[len(prefix):]); ok {
				w.Sources = append(w.Sources, e.Entry.Pointer.Home)
			}
		}
	}
	for _, id := range w.Targets {
		if t, ok, _ := tables.Targets.Try(tx.Tx, id[:]); ok {
			w.Sources = tables.Union(w.Sources, tables.Union(t.Sources(), t.Carriers))
		}
		w.Accounts = append(w.Accounts, tx.FollowersOf(id)...)
	}
	for key := range tables.Holds.ScanKeys(tx.Tx, kv.Range{Prefix: loss.TISM[:]}) {
		if _, p := tables.SplitHoldKey(key); p.Account() != "" {
			w.Accounts = append(w.Accounts, p.Account())
		}
	}
	slices.Sort(w.Accounts)
	w.Accounts = slices.Compact(w.Accounts)
	w.Sources = slices.DeleteFunc(w.Sources, func(d keys.Domain) bool { return d == "" || d == tx.Domain })
	return w
}

func seqIn(tx *tables.Tx, id target.ID, wanted target.EntryID) uint64 {
	if !inList(tx, id, wanted) {
		return 0
	}
	for key, e := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: id[:], Backward: true}) {
		if e.Entry == wanted {
			return tables.SeqOf(key)
		}
	}
	return 0
}

func inList(tx *tables.Tx, id target.ID, wanted target.EntryID) bool {
	for first, err := range tx.Lists.Of(id).From(contentlist.ID(wanted), false) {
		return err == nil && first == contentlist.ID(wanted)
	}
	return false
}

// noteLoss records a wound, and wakes the devices that may have what it lacks.
type noteLoss wire.Loss

func (c noteLoss) Apply(tx *tables.Tx) (wire.Nothing, error) {
	w := woundOf(tx, wire.Loss(c))
	tables.Wounds.Put(tx.Tx, tables.WoundKey(w.Loss), w)
	tx.Changes.Accounts = append(tx.Changes.Accounts, w.Accounts...)
	return wire.Nothing{}, nil
}

// Wounds returns a page of them, after one.
func (s *Store) Wounds(after wire.Loss) ([]tables.Wound, error) {
	return Read(s, func(tx *tables.Tx) ([]tables.Wound, error) {
		return tables.Wounds.Values(tx.Tx, kv.Range{After: tables.WoundKey(after), Limit: wire.MaxItems}), nil
	})
}

// Dismiss forgets a wound if what it is in has been deleted. Its result says so.
type Dismiss wire.Loss

// Apply implements [Command].
func (c Dismiss) Apply(tx *tables.Tx) (bool, error) {
	gone := !tables.Entries.Has(tx.Tx, c.Entry[:]) && !tables.TISMs.Has(tx.Tx, c.TISM[:]) || len(c.Chunks) > 0 && !tables.Whole.Has(tx.Tx, c.TISM[:])
	if gone {
		tables.Wounds.Delete(tx.Tx, tables.WoundKey(wire.Loss(c)))
	}
	return gone, nil
}
