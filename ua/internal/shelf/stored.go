package shelf

import (
	"iter"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

const (
	messages kv.Table[stored] = "messages" // message
	// authors has each certificate once, which would otherwise be a third of every message.
	authors kv.Table[author] = "authors" // signer
)

// stored is a message as its table has it.
type stored struct {
	_        struct{} `cbor:",toarray"`
	Message  Message
	Summary  tism.Summary
	BodyHash keys.Hash
	Sketch   *tism.Sketch
	Author   kv.Key
}

type author struct {
	Certificate keys.Certificate `cbor:"1,keyasint"`
	Messages    int              `cbor:"2,keyasint"`
}

func (tx Tx) restore(id kv.Key, s stored) Message {
	m := s.Message
	a, ok := authors.Get(tx.DB, s.Author)
	if !ok {
		tx.Fail(kv.ErrRow)
	}
	m.ID, m.author, m.Head = tism.ID(id), s.Author, tism.Head{Summary: s.Summary, Author: a.Certificate, BodyHash: s.BodyHash, Sketch: s.Sketch}
	return m
}

// get returns the message with an ID, or the zero one and false.
func (tx Tx) get(id kv.Key) (Message, bool) {
	s, ok := messages.Get(tx.DB, id)
	if !ok {
		return Message{}, false
	}
	return tx.restore(id, s), true
}

// scan visits the messages whose IDs have a prefix. None may be changed meanwhile.
func (tx Tx) scan(prefix kv.Key) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for id, s := range messages.Scan(tx.DB, kv.Range{Prefix: prefix}) {
			if !yield(tx.restore(id, s)) {
				return
			}
		}
	}
}

func (tx Tx) save(m *Message) {
	if m.author == nil {
		m.author = tx.signerKey(m.Head.Author)
	}
	if !messages.Has(tx.DB, m.ID[:]) {
		tx.countAuthor(*m, 1)
	}
	messages.Pack(tx.DB, m.ID[:], stored{Message: *m, Summary: m.Head.Summary, BodyHash: m.Head.BodyHash, Sketch: m.Head.Sketch, Author: m.author})
}

// erase undoes save. An author goes with the last of their messages.
func (tx Tx) erase(m Message) {
	if messages.Has(tx.DB, m.ID[:]) {
		messages.Delete(tx.DB, m.ID[:])
		tx.countAuthor(m, -1)
	}
}

func (tx Tx) countAuthor(m Message, step int) {
	a, _ := authors.Get(tx.DB, m.author)
	if a.Messages += step; a.Messages > 0 {
		authors.Scatter(tx.DB, m.author, author{m.Head.Author, a.Messages})
	} else {
		authors.Delete(tx.DB, m.author)
	}
}
