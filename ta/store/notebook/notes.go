package notebook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

type note struct {
	ID         wire.NoteID     `cbor:"1,keyasint"`
	Account    keys.Name       `cbor:"2,keyasint"`
	Pigeonhole wire.Pigeonhole `cbor:"3,keyasint"`
	Arrived    tism.Time       `cbor:"4,keyasint"`
	// Note is set until it is filed. From is kept after that if there is a Memo.
	Note *wire.Note  `cbor:"5,keyasint,omitempty"`
	From *wire.Trail `cbor:"6,keyasint,omitempty"`
	Memo []byte      `cbor:"7,keyasint,omitempty"`
	// Leaver is as in [wire.KeptNote], until it is filed. Such a note is in no pigeonhole.
	Leaver *wire.Leaver `cbor:"8,keyasint,omitempty"`
}

func noteKey(account keys.Name, id wire.NoteID) kv.Key { return kv.Join(kv.Word(account), id[:]) }

func (n note) payer() Payer { return Payer{n.Account, true} }

func (n note) waitingKey() kv.Key {
	return kv.Join(kv.Word(n.Account), n.Pigeonhole[:], n.Arrived.Bytes(), n.ID[:])
}

func (n note) weight() int64 {
	size := 256 + len(n.Memo)
	if n.From != nil {
		size += len(n.From)
	}
	if n.Note != nil {
		size += len(n.Note.Stub) + len(n.Note.Sealed)
	}
	return int64(size)
}

// Keep takes a note, unless it has taken it before. A stranger reads its errors, so they
// name nobody.
func (b Book) Keep(account keys.Name, in wire.Pigeonhole, from wire.Trail, sent wire.Note) error {
	p, ok := pigeonholes.Get(b.Tx, in[:])
	if !ok || p.Account != account {
		return wire.NotFound.Errorf("they take no more questions or answers")
	}
	sum := keys.Sum("note", in[:], sent.Nonce[:])
	n := note{ID: wire.NoteID(sum[:len(wire.NoteID{})]), Account: p.Account, Pigeonhole: in, Arrived: b.Now, Note: &sent, From: &from}
	if p.DayEnds <= b.Now {
		p.Taken, p.DayEnds = 0, b.Now.Add(day)
	}
	switch {
	case notes.Has(b.Tx, noteKey(p.Account, n.ID)):
		return nil
	case p.Taken >= wire.MaxNotesADay, b.Ledger.Afford(n.payer(), n.weight()) != nil:
		return wire.Full.Errorf("they have no room for more just now")
	}
	p.Taken++
	pigeonholes.Put(b.Tx, in[:], p)
	b.Ledger.Charge(n.payer(), n.weight())
	notes.Put(b.Tx, noteKey(p.Account, n.ID), n)
	waiting.Put(b.Tx, n.waitingKey(), kv.Mark{})
	return nil
}

// Filled returns the pigeonholes in which notes wait for an account.
func (b Book) Filled(account keys.Name) (all []wire.Pigeonhole) {
	prefix := kv.Word(account)
	for next := (kv.Range{Prefix: prefix, Limit: 1}); ; {
		found := waiting.Keys(b.Tx, next)
		if len(found) == 0 {
			return all
		}
		in := wire.Pigeonhole(found[0][len(prefix):])
		// No time starts with that byte, so this passes all of the pigeonhole.
		all, next.After = append(all, in), kv.Join(prefix, in[:], []byte{0xff})
	}
}

// Waiting returns the oldest notes in each of some pigeonholes, as many as fit a reply.
func (b Book) Waiting(account keys.Name, in ...wire.Pigeonhole) (page []wire.KeptNote) {
	var budget wire.Budget
	for _, p := range in {
		for key := range waiting.ScanKeys(b.Tx, kv.Range{Prefix: kv.Join(kv.Word(account), p[:])}) {
			n, _ := notes.Get(b.Tx, noteKey(account, wire.NoteID(key[len(key)-len(wire.NoteID{}):])))
			if n.Note == nil || !budget.Take(n.weight()) {
				return page
			}
			page = append(page, wire.KeptNote{Note: *n.Note, ID: n.ID, Arrived: n.Arrived, Leaver: n.Leaver})
		}
	}
	return page
}

// File ends a note's waiting if admit succeeds, which it calls only for one that waits.
func (b Book) File(account keys.Name, id wire.NoteID, memo []byte, admit func() error) error {
	key := noteKey(account, id)
	n, _ := notes.Get(b.Tx, key)
	if n.Note == nil {
		return nil
	}
	if err := admit(); err != nil {
		return err
	}
	before := n.weight()
	if n.Note, n.Leaver, n.Memo = nil, nil, memo; len(memo) == 0 {
		n.From = nil
	}
	b.Ledger.Charge(n.payer(), n.weight()-before)
	b.Ledger.Reschedule(kv.Join([]byte{noteEnds}, key), 0, n.Arrived.Add(wire.TrailTerm))
	waiting.Delete(b.Tx, n.waitingKey())
	notes.Put(b.Tx, key, n)
	return nil
}

// Way is how to answer a note.
type Way struct {
	To   wire.Trail
	From wire.Pigeonhole
	Memo []byte
}

// WayBack returns the way to whoever sent a note that has been filed.
func (b Book) WayBack(account keys.Name, id wire.NoteID) (Way, error) {
	n, _ := notes.Get(b.Tx, noteKey(account, id))
	if len(n.Memo) == 0 || n.From == nil {
		return Way{}, wire.Expired.Errorf("no way leads back to this sender: there is one only for their own message to you, and for 30 days")
	}
	return Way{*n.From, n.Pigeonhole, n.Memo}, nil
}
