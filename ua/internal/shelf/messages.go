// Package shelf files a user's mail: it decides where each post goes, and keeps
// the index by which folders are listed and messages found.
//
// Where a message is, and its flags, are in the state log. The index follows
// that, whichever device made the change.
package shelf

import (
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	messages kv.Table[Message] = "messages" // message
	prefixes kv.Table[tism.ID] = "prefixes" // message, as text
	shelves  kv.Table[kv.Mark] = "shelves"  // blinded folder, place
	arrivals kv.Table[tism.ID] = "arrivals" // number
)

// Tx adds folders to a transaction.
type Tx struct{ people.Tx }

// On returns the layer over a transaction, and makes it the transaction's index.
func On(below *replica.Tx) Tx {
	tx := Tx{people.Tx{Tx: below}}
	below.Index = tx
	return tx
}

// Message is an opened TISM.
type Message struct {
	ID   tism.ID   `cbor:"1,keyasint"`
	Key  tism.Key  `cbor:"2,keyasint"`
	Head tism.Head `cbor:"3,keyasint"`
	Size int64     `cbor:"4,keyasint"`
	// Unreadable marks the stand-in for an entry that was refused.
	Unreadable bool `cbor:"5,keyasint,omitempty"`
	// Posts has at least one, and the best first.
	Posts []post `cbor:"6,keyasint"`
	// Arrival is its key among the arrivals, once it has been received.
	Arrival kv.Key `cbor:"7,keyasint,omitempty"`

	// The rest is derived, and is what the index goes by.

	Sender keys.Certificate `cbor:"8,keyasint"`
	// Posted is the time of the entry that brought it. Folders are in that
	// order, so an old message that is passed on shows up as new.
	Posted      tism.Time `cbor:"9,keyasint"`
	WasVerified bool      `cbor:"10,keyasint,omitempty"`
	// Recipients is set if the user sent it, and Received if it came to them.
	Recipients []string `cbor:"11,keyasint,omitempty"`
	Received   bool     `cbor:"12,keyasint,omitempty"`
	Folders    []Folder `cbor:"13,keyasint"`
}

// Place is where a message sorts within a folder.
func (m Message) Place() kv.Key { return kv.Join(m.Posted.Bytes(), m.ID[:]) }

// Message returns one message.
func (tx Tx) Message(id tism.ID) (Message, error) {
	m, ok := messages.Get(tx.DB, id[:])
	if !ok {
		return m, NoSuchMessage(id.String())
	}
	return m, nil
}

// NoSuchMessage returns the error for an ID, or the start of one, that names nothing.
func NoSuchMessage(prefix string) error {
	return wire.NotFound.Errorf("you have no message with the id %.64q; `ums ls` shows ids", prefix)
}

// Find returns up to two messages whose IDs start with prefix.
func (tx Tx) Find(prefix string) []tism.ID {
	return prefixes.Values(tx.DB, kv.Range{Prefix: kv.Key(strings.ToLower(prefix)), Limit: 2})
}

// put stores a new or changed message, and indexes it.
func (tx Tx) put(m Message) {
	if old, ok := messages.Get(tx.DB, m.ID[:]); ok {
		tx.unshelve(old)
	} else {
		prefixes.Put(tx.DB, kv.Key(m.ID.String()), m.ID)
	}
	tx.derive(&m)
	if m.Arrival == nil && m.Received {
		m.Arrival = tx.Number()
		arrivals.Put(tx.DB, m.Arrival, m.ID)
	}
	for _, key := range tx.shelfKeys(m) {
		shelves.Put(tx.DB, key, kv.Mark{})
	}
	messages.Put(tx.DB, m.ID[:], m)
}

func (tx Tx) unshelve(m Message) {
	for _, key := range tx.shelfKeys(m) {
		shelves.Delete(tx.DB, key)
	}
}

func (tx Tx) shelfKeys(m Message) []kv.Key {
	var found []kv.Key
	for _, folder := range m.Folders {
		found = append(found, kv.Join(tx.shelf(folder), m.Place()))
	}
	if m.Received && !slices.Contains(m.Folders, Refused) {
		found = append(found, kv.Join(tx.shelf(All), m.Place()))
	}
	for _, p := range m.Posts {
		if p.Verdict.Folder == Requests {
			found = append(found, kv.Join(tx.shelf(requestsFrom(p.Sender.Address)), m.Place()))
		}
	}
	return found
}

// requestsFrom names one sender's part of Requests, as no folder can be named.
func requestsFrom(sender keys.Address) Folder { return Folder("\x00" + sender) }

func (tx Tx) shelf(folder Folder) kv.Key { return tx.Blind(replica.Fold(folder)) }

// Unlisted takes a post from a message, and drops the message with its last.
func (tx Tx) Unlisted(id tism.ID, entry target.EntryID, last bool) {
	m, ok := messages.Get(tx.DB, id[:])
	at := slices.IndexFunc(m.Posts, func(p post) bool { return p.Entry == entry })
	if ok && !last && at >= 0 && len(m.Posts) > 1 {
		m.Posts = slices.Delete(m.Posts, at, at+1)
		tx.put(m)
	}
	if !ok || !last {
		return
	}
	if tx.unshelve(m); m.Arrival != nil {
		arrivals.Delete(tx.DB, m.Arrival)
	}
	prefixes.Delete(tx.DB, kv.Key(id.String()))
	messages.Delete(tx.DB, id[:])
}

// Merged follows another device's moving of a message.
func (tx Tx) Merged(field state.Field) {
	tx.Tx.Merged(field)
	if slices.Contains([]string{string(verdicts), string(moved), string(kept)}, field.Table) {
		if m, ok := messages.Get(tx.DB, field.Row); ok {
			tx.put(m)
		}
	}
}

// Shelved returns the messages of a folder within a range of places.
func (tx Tx) Shelved(folder Folder, r kv.Range) []Message {
	if r.Prefix = tx.shelf(folder); r.After != nil {
		r.After = kv.Join(r.Prefix, r.After)
	}
	var found []Message
	for key := range shelves.Scan(tx.DB, r) {
		m, _ := messages.Get(tx.DB, key[len(key)-len(tism.ID{}):])
		found = append(found, m)
	}
	return found
}

// PlaceBefore returns the place just before a folder's last so many messages,
// or nil if it has no more than those.
func (tx Tx) PlaceBefore(folder Folder, last int) kv.Key {
	prefix, seen := tx.shelf(folder), 0
	for key := range shelves.Scan(tx.DB, kv.Range{Prefix: prefix, Backward: true}) {
		if seen++; seen > last {
			return key[len(prefix):]
		}
	}
	return nil
}

// Count returns how many messages a folder has.
func (tx Tx) Count(folder Folder) int {
	return shelves.Count(tx.DB, kv.Range{Prefix: tx.shelf(folder)})
}

// ArrivedIn returns a folder's messages that came after a number, in order.
func (tx Tx) ArrivedIn(folder Folder, after kv.Key) (found []Message) {
	for _, id := range arrivals.Scan(tx.DB, kv.Range{After: after}) {
		if m, _ := messages.Get(tx.DB, id[:]); shelves.Has(tx.DB, kv.Join(tx.shelf(folder), m.Place())) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b Message) int { return slices.Compare(a.Place(), b.Place()) })
	return found
}
