package store

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Replace heals a [tables.Wound] with a copy, which it verifies. It does nothing with one
// that no wound asks for.
func (s *Store) Replace(r wire.Replacement) error {
	var err error
	switch {
	case r.TISM != nil:
		_, err = Do(s, replaceTISM{r.TISM.ID(), r.TISM})
	case r.Entry != nil:
		_, err = Do(s, replaceEntry{r.Entry})
	case r.Chunk != nil:
		err = s.replaceChunk(r.Chunk)
	}
	return err
}

func (s *Store) replaceChunk(chunk *wire.Chunk) error {
	w, err := Read(s, func(tx *tables.Tx) (tables.Wound, error) {
		w, _ := tables.Wounds.Get(tx.Tx, tables.WoundKey(wire.Loss{TISM: chunk.TISM}))
		return w, nil
	})
	if err != nil || !slices.Contains(w.Loss.Chunks, chunk.Index) {
		return err
	}
	body, err := s.Body(chunk.TISM)
	if err != nil {
		return err
	}
	if !s.Crated() {
		err = s.Bodies.Replace(chunk.TISM, body.Envelope, chunk.Index, chunk.Data)
	} else if err = body.CheckChunk(chunk.Index, chunk.Data); err == nil {
		err = s.replaceInCrate(chunk)
	}
	if errors.Is(err, tism.ErrChunk) {
		return wire.Invalid.Wrap(err)
	} else if err != nil {
		return err
	}
	_, err = Do(s, chunkReplaced{chunk.TISM, chunk.Index})
	return err
}

type chunkReplaced struct {
	id    tism.ID
	index int
}

func (c chunkReplaced) Apply(tx *tables.Tx) (wire.Nothing, error) {
	// If the body was deleted meanwhile, its file has been made again.
	tx.Released = append(tx.Released, c.id)
	key := tables.WoundKey(wire.Loss{TISM: c.id})
	if w, ok := tables.Wounds.Get(tx.Tx, key); ok && slices.Contains(w.Loss.Chunks, c.index) {
		w.Loss.Chunks = slices.DeleteFunc(w.Loss.Chunks, func(index int) bool { return index == c.index })
		if tables.Wounds.Put(tx.Tx, key, w); len(w.Loss.Chunks) == 0 {
			tables.Wounds.Delete(tx.Tx, key)
		}
	}
	return wire.Nothing{}, nil
}

type replaceTISM struct {
	id   tism.ID
	copy *tism.TISM
}

func (c replaceTISM) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if w, ok := tables.Wounds.Get(tx.Tx, tables.WoundKey(wire.Loss{TISM: c.id})); ok && len(w.Loss.Chunks) == 0 {
		if tables.TISMs.Has(tx.Tx, c.id[:]) {
			tables.TISMs.Put(tx.Tx, c.id[:], *c.copy)
		}
		heal(tx, w)
	}
	return wire.Nothing{}, nil
}

type replaceEntry struct{ copy *target.Entry }

func (c replaceEntry) Apply(tx *tables.Tx) (wire.Nothing, error) {
	id := c.copy.ID()
	w, ok := tables.Wounds.Get(tx.Tx, tables.WoundKey(wire.Loss{Entry: id}))
	if !ok || !tables.Entries.Has(tx.Tx, id[:]) {
		return wire.Nothing{}, nil
	}
	t, err := tx.Target(w.Loss.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	e := tables.Entry{Entry: *c.copy, Seq: w.Seq, Payer: t.Payer()}
	boxed := e.Entry.Pointer != nil && tables.Spots.Has(tx.Tx, tables.SpotKey(e.Entry.Header, id))
	if !boxed {
		e.Entry.Box = nil
	}
	item, ok := tx.ReadableItem(e.Entry)
	if !ok || boxed && len(e.Entry.Box) == 0 || item.Verify(w.Loss.Target, &t.Charter.Descriptor) != nil {
		return wire.Nothing{}, wire.Invalid.Errorf("this is not the entry that was lost, or its message is lost too")
	}
	if boxed {
		recall(tx, t, id, &e)
	}
	tables.Entries.Put(tx.Tx, id[:], e)
	heal(tx, w)
	return wire.Nothing{}, nil
}

// recall works out from other records what only this agent knew of a post.
func recall(tx *tables.Tx, t *tables.Target, id target.EntryID, e *tables.Entry) {
	for _, p := range []tables.Payer{t.Payer(), tables.InternetPayer(t.Owner), tables.Payer(t.Owner)} {
		if h, ok := tables.Holds.Get(tx.Tx, tables.HoldKey(e.Entry.Pointer.TISM, p)); ok {
			e.Payer = p
			e.Extent = h.Bodies > 0 && t.Extent(tx.Item(e.Entry)) && tables.Extent(!tables.Lacking.Has(tx.Tx, tables.EntryKey(e.Entry.Target, id)))
			break
		}
	}
	for key, marked := range tables.Marks.Scan(tx.Tx, kv.Range{Prefix: e.Entry.Target[:]}) {
		if marked == id {
			copy(e.Mark[:], key[len(e.Entry.Target):])
		}
	}
}

// heal forgets a wound. Feeds have passed over it, so devices compare its lists.
func heal(tx *tables.Tx, w tables.Wound) {
	tables.Wounds.Delete(tx.Tx, tables.WoundKey(w.Loss))
	for _, id := range w.Targets {
		for _, name := range tx.FollowersOf(id) {
			f, _ := tables.Follows.Get(tx.Tx, tables.FollowKey(name, id))
			f.Seq = tx.TellAccount(name, tables.Event{Followed: id}, f.Seq)
			tables.Follows.Put(tx.Tx, tables.FollowKey(name, id), f)
		}
	}
}
