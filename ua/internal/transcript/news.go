package transcript

import (
	"encoding/binary"
	"iter"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	news kv.Table[News] = "news" // number
	// announced has the keys of the latest news that is not of a line's coming.
	announced kv.Table[kv.Key] = "announced" // count
)

// maxAnnounced bounds that news. A line's lasts as long as the line.
const maxAnnounced = 10000

// Kind is what has happened to a message.
type Kind int

// The kinds of news.
const (
	Posted Kind = iota
	Withdrawn
	// Settled says that a delivery has ended, and Requested that mail is in Requests.
	Settled
	Requested
)

// News is one thing that has happened.
type News struct {
	Kind    Kind    `cbor:"1,keyasint,omitempty"`
	In      Name    `cbor:"2,keyasint"`
	Message tism.ID `cbor:"3,keyasint"`
}

func (tx Tx) report(n News) kv.Key {
	key := tx.Number()
	news.Pack(tx.DB, key, n)
	return key
}

// Announce adds news that no line keeps, and forgets the oldest such.
func (tx Tx) Announce(n News) {
	count := uint64(1)
	for key := range announced.ScanKeys(tx.DB, kv.Range{Backward: true, Limit: 1}) {
		count += binary.BigEndian.Uint64(key)
	}
	announced.Put(tx.DB, binary.BigEndian.AppendUint64(nil, count), tx.report(n))
	oldest := binary.BigEndian.AppendUint64(nil, count-maxAnnounced)
	if key, ok := announced.Get(tx.DB, oldest); ok {
		news.Delete(tx.DB, key)
		announced.Delete(tx.DB, oldest)
	}
}

// NewsAfter visits the news after a key, which may be any [replica.Tx.LastNumber].
func (tx Tx) NewsAfter(key kv.Key, limit int) iter.Seq2[kv.Key, News] {
	return news.Scan(tx.DB, kv.Range{After: key, Limit: limit})
}
