package store

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Replace heals a [Wound] with a copy, which it verifies. It does nothing with one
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
	w, err := read(s, func(tx *tx) (Wound, error) {
		w, _ := wounds.Get(tx.Tx, woundKey(wire.Loss{TISM: chunk.TISM}))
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

func (c chunkReplaced) apply(tx *tx) (wire.Nothing, error) {
	// If the body was deleted meanwhile, its file has been made again.
	tx.released = append(tx.released, c.id)
	key := woundKey(wire.Loss{TISM: c.id})
	if w, ok := wounds.Get(tx.Tx, key); ok && slices.Contains(w.Loss.Chunks, c.index) {
		w.Loss.Chunks = slices.DeleteFunc(w.Loss.Chunks, func(index int) bool { return index == c.index })
		if wounds.Put(tx.Tx, key, w); len(w.Loss.Chunks) == 0 {
			wounds.Delete(tx.Tx, key)
		}
	}
	return wire.Nothing{}, nil
}

type replaceTISM struct {
	id   tism.ID
	copy *tism.TISM
}

func (c replaceTISM) apply(tx *tx) (wire.Nothing, error) {
	if w, ok := wounds.Get(tx.Tx, woundKey(wire.Loss{TISM: c.id})); ok && len(w.Loss.Chunks) == 0 {
		if tisms.Has(tx.Tx, c.id[:]) {
			tisms.Put(tx.Tx, c.id[:], *c.copy)
		}
		tx.heal(w)
	}
	return wire.Nothing{}, nil
}

type replaceEntry struct{ copy *target.Entry }

func (c replaceEntry) apply(tx *tx) (wire.Nothing, error) {
	id := c.copy.ID()
	w, ok := wounds.Get(tx.Tx, woundKey(wire.Loss{Entry: id}))
	if !ok || !entries.Has(tx.Tx, id[:]) {
		return wire.Nothing{}, nil
	}
	t, err := tx.target(w.Loss.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	e := entry{Entry: *c.copy, Seq: w.Seq, Payer: t.payer()}
	boxed := e.Entry.Pointer != nil && spots.Has(tx.Tx, spotKey(e.Entry.Header, id))
	if !boxed {
		e.Entry.Box = nil
	}
	item, ok := tx.readableItem(e.Entry)
	if !ok || boxed && len(e.Entry.Box) == 0 || item.Verify(w.Loss.Target, &t.Charter.Descriptor) != nil {
		return wire.Nothing{}, wire.Invalid.Errorf("this is not the entry that was lost, or its message is lost too")
	}
	if boxed {
		tx.recall(t, id, &e)
	}
	entries.Put(tx.Tx, id[:], e)
	tx.heal(w)
	return wire.Nothing{}, nil
}

// recall works out from other records what only this agent knew of a post.
func (tx *tx) recall(t *Target, id target.EntryID, e *entry) {
	for _, p := range []payer{t.payer(), internetPayer(t.Owner), payer(t.Owner)} {
		if h, ok := holds.Get(tx.Tx, holdKey(e.Entry.Pointer.TISM, p)); ok {
			e.Payer = p
			e.Extent = h.Bodies > 0 && t.extent(tx.item(e.Entry)) && extent(!lacking.Has(tx.Tx, removedKey(e.Entry.Target, id)))
			break
		}
	}
	for key, marked := range marks.Scan(tx.Tx, kv.Range{Prefix: e.Entry.Target[:]}) {
		if marked == id {
			copy(e.Mark[:], key[len(e.Entry.Target):])
		}
	}
}

// heal forgets a wound. Feeds have passed over it, so devices compare its lists.
func (tx *tx) heal(w Wound) {
	wounds.Delete(tx.Tx, woundKey(w.Loss))
	for _, id := range w.Targets {
		for _, name := range tx.followersOf(id) {
			f, _ := follows.Get(tx.Tx, followKey(name, id))
			f.Seq = tx.tellAccount(name, event{Followed: id}, f.Seq)
			follows.Put(tx.Tx, followKey(name, id), f)
		}
	}
}
