package store

import (
	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// topic groups events: those of one target, or those of one account's own.
type topic [32]byte

func accountTopic(name keys.Name) topic { return topic(keys.Sum("account topic", []byte(name))) }

func (t topic) key(seq uint64) kv.Key { return kv.Join(t[:], seqKey(seq)) }

// event points at something that a device should see. One field is set.
type event struct {
	Entry    target.EntryID `cbor:"1,keyasint,omitzero"`
	Charter  target.ID      `cbor:"2,keyasint,omitzero"`
	Outcome  target.EntryID `cbor:"3,keyasint,omitzero"`
	Followed target.ID      `cbor:"4,keyasint,omitzero"`
}

// head returns the end of the history.
func (tx *tx) head() wire.Cursor {
	for key, hash := range history.Scan(tx.Tx, kv.Range{Backward: true}) {
		return wire.Cursor{Seq: seqOf(key), Hash: hash}
	}
	return wire.Cursor{}
}

func (tx *tx) cursorAt(seq uint64) wire.Cursor {
	hash, _ := history.Get(tx.Tx, seqKey(seq))
	return wire.Cursor{Seq: seq, Hash: hash}
}

// knows reports whether a cursor is a point of this history.
func (tx *tx) knows(c wire.Cursor) bool {
	return c == wire.Cursor{} || history.Has(tx.Tx, seqKey(c.Seq)) && tx.cursorAt(c.Seq) == c
}

// record appends an event in place of an earlier one, if replaces is not zero,
// and returns its sequence number.
func (tx *tx) record(t topic, e event, replaces uint64) uint64 {
	head := tx.head()
	hash := keys.Sum("history", head.Hash[:], tx.now.Bytes(), t[:], codec.Encode(e))
	seq := head.Seq + 1
	history.Put(tx.Tx, seqKey(seq), [16]byte(hash[:]))
	if replaces != 0 {
		events.Delete(tx.Tx, t.key(replaces))
	}
	events.Put(tx.Tx, t.key(seq), e)
	return seq
}

// tellFollowers records an event of a target. A commit may have hundreds of its
// entries, and looks for their readers once.
func (tx *tx) tellFollowers(id target.ID, e event, replaces uint64) uint64 {
	switch {
	case e.Entry == target.EntryID{}:
		tx.changes.Accounts = append(tx.changes.Accounts, tx.followersOf(id)...)
	case tx.changes.Readers == nil:
		tx.changes.Readers = map[target.ID][]keys.Name{id: nil}
	default:
		tx.changes.Readers[id] = nil
	}
	return tx.record(topic(id), e, replaces)
}

// findReaders ends a commit that has new entries.
func (tx *tx) findReaders() {
	for id := range tx.changes.Readers {
		tx.changes.Readers[id] = tx.followersOf(id)
	}
}

func (tx *tx) followersOf(id target.ID) (names []keys.Name) {
	for key := range followers.ScanKeys(tx.Tx, kv.Range{Prefix: id[:]}) {
		names = append(names, keys.Name(key[len(id):len(key)-1]))
	}
	return names
}

// tellAccount records an event of an account's own.
func (tx *tx) tellAccount(name keys.Name, e event, replaces uint64) uint64 {
	tx.changes.Accounts = append(tx.changes.Accounts, name)
	return tx.record(accountTopic(name), e, replaces)
}

// hasNews reports whether a topic has an event after a sequence number.
func (tx *tx) hasNews(t topic, after uint64) bool {
	return events.Count(tx.Tx, kv.Range{Prefix: t[:], After: t.key(after), Limit: 1}) > 0
}
