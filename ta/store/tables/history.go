package tables

import (
	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Topic groups events: those of one target, or those of one account's own.
type Topic [32]byte

// AccountTopic returns that of an account's own events.
func AccountTopic(name keys.Name) Topic { return Topic(keys.Sum("account topic", []byte(name))) }

// Key is a key of [Events].
func (t Topic) Key(seq uint64) kv.Key { return kv.Join(t[:], SeqKey(seq)) }

// Event points at something that a device should see. One field is set.
type Event struct {
	Entry    target.EntryID `cbor:"1,keyasint,omitzero"`
	Charter  target.ID      `cbor:"2,keyasint,omitzero"`
	Outcome  target.EntryID `cbor:"3,keyasint,omitzero"`
	Followed target.ID      `cbor:"4,keyasint,omitzero"`
}

// Head returns the end of the history.
func (tx *Tx) Head() wire.Cursor {
	for key, hash := range History.Scan(tx.Tx, kv.Range{Backward: true}) {
		return wire.Cursor{Seq: SeqOf(key), Hash: hash}
	}
	return wire.Cursor{}
}

// CursorAt returns a point of the history.
func (tx *Tx) CursorAt(seq uint64) wire.Cursor {
	hash, _ := History.Get(tx.Tx, SeqKey(seq))
	return wire.Cursor{Seq: seq, Hash: hash}
}

// Knows reports whether a cursor is a point of this history.
func (tx *Tx) Knows(c wire.Cursor) bool {
	return c == wire.Cursor{} || History.Has(tx.Tx, SeqKey(c.Seq)) && tx.CursorAt(c.Seq) == c
}

// record appends an event in place of an earlier one, if replaces is not zero,
// and returns its sequence number.
func (tx *Tx) record(t Topic, e Event, replaces uint64) uint64 {
	head := tx.Head()
	hash := keys.Sum("history", head.Hash[:], tx.Now.Bytes(), t[:], codec.Encode(e))
	seq := head.Seq + 1
	History.Pack(tx.Tx, SeqKey(seq), [16]byte(hash[:]))
	if replaces != 0 {
		Events.Delete(tx.Tx, t.Key(replaces))
	}
	Events.Pack(tx.Tx, t.Key(seq), e)
	return seq
}

// tellFollowers records an event of a target. A commit may have hundreds of its
// entries, and looks for their readers once.
func (tx *Tx) tellFollowers(id target.ID, e Event, replaces uint64) uint64 {
	switch {
	case e.Entry == target.EntryID{}:
		tx.Changes.Accounts = append(tx.Changes.Accounts, tx.FollowersOf(id)...)
	case tx.Changes.Readers == nil:
		tx.Changes.Readers = map[target.ID][]keys.Name{id: nil}
	default:
		tx.Changes.Readers[id] = nil
	}
	return tx.record(Topic(id), e, replaces)
}

// FindReaders ends a commit that has new entries.
func (tx *Tx) FindReaders() {
	for id := range tx.Changes.Readers {
		tx.Changes.Readers[id] = tx.FollowersOf(id)
	}
}

// FollowersOf returns the accounts that own or follow a target.
func (tx *Tx) FollowersOf(id target.ID) (names []keys.Name) {
	for key := range Followers.ScanKeys(tx.Tx, kv.Range{Prefix: id[:]}) {
		names = append(names, keys.Name(key[len(id):len(key)-1]))
	}
	return names
}

// TellAccount records an event of an account's own.
func (tx *Tx) TellAccount(name keys.Name, e Event, replaces uint64) uint64 {
	tx.Changes.Accounts = append(tx.Changes.Accounts, name)
	return tx.record(AccountTopic(name), e, replaces)
}

// HasNews reports whether a topic has an event after a sequence number.
func (tx *Tx) HasNews(t Topic, after uint64) bool {
	return Events.Count(tx.Tx, kv.Range{Prefix: t[:], After: t.Key(after), Limit: 1}) > 0
}
