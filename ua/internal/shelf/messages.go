// Package shelf files a user's mail: it decides where each post goes, and keeps
// the index by which folders are listed and messages found.
//
// A message has one or more copies, each in a folder and with flags of its own.
// Those are in the state log, and the index follows that, whichever device made
// the change. The numbers of the copies in a folder are this device's alone.
package shelf

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
	"example.org/ums/ua/internal/transcript"
)

const (
	prefixes kv.Table[kv.Mark] = "prefixes" // message, as text
	arrivals kv.Table[tism.ID] = "arrivals" // number
)

// Tx adds folders to a transaction.
type Tx struct {
	people.Tx
	// catalogue has the folders, once they have been asked for.
	catalogue *[]Folder
}

// On returns the layer over a transaction, and makes it the transaction's index.
func On(below *replica.Tx) Tx {
	tx := Tx{people.Tx{Tx: below}, new([]Folder)}
	below.Index = tx
	return tx
}

// Message is an opened TISM.
type Message struct {
	ID   tism.ID   `cbor:"-"`
	Key  tism.Key  `cbor:"2,keyasint"`
	Head tism.Head `cbor:"-"`
	Size int64     `cbor:"4,keyasint"`
	// Unreadable marks the stand-in for an entry that was refused.
	Unreadable bool `cbor:"5,keyasint,omitempty"`
	// Posts has at least one, and the best first.
	Posts []post `cbor:"6,keyasint"`
	// Arrival is its key among the arrivals, once it has been received.
	Arrival kv.Key        `cbor:"7,keyasint,omitempty"`
	Trace   present.Trace `cbor:"8,keyasint"`

	// The rest is derived, and is what the index goes by.

	// Posted is the time of the entry that brought it, or at which it arrived
	// where it was imported from. Folders are in that order, so an old message
	// that is passed on shows up as new.
	Posted      tism.Time `cbor:"9,keyasint"`
	WasVerified bool      `cbor:"10,keyasint,omitempty"`
	// Recipients is set if the user sent it, and Received if it came to them.
	Recipients []string `cbor:"11,keyasint,omitempty"`
	Received   bool     `cbor:"12,keyasint,omitempty"`
	// Copies has at least one.
	Copies []Copy `cbor:"13,keyasint"`
	// Poster is absent if that is the author.
	Poster *keys.Certificate `cbor:"14,keyasint,omitempty"`
	// Lines has its places in conversations.
	Lines []transcript.Line `cbor:"30,keyasint,omitempty"`
	// Renamed has those of them that are with people who have moved since.
	Renamed []renaming `cbor:"50,keyasint,omitempty"`
	// Identified is its number among those with its Message-ID.
	Identified kv.Key `cbor:"31,keyasint,omitempty"`

	// author is its key among the authors, once it has been stored.
	author kv.Key
}

// Sender returns who posted the message.
func (m Message) Sender() keys.Certificate { return orAuthor(m.Poster, m.Head.Author) }

func orAuthor(poster *keys.Certificate, author keys.Certificate) keys.Certificate {
	if poster != nil {
		return *poster
	}
	return author
}

// Message returns one message.
func (tx Tx) Message(id tism.ID) (Message, error) {
	m, ok := tx.get(id[:])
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
func (tx Tx) Find(prefix string) (found []tism.ID) {
	for text := range prefixes.ScanKeys(tx.DB, kv.Range{Prefix: kv.Key(strings.ToLower(prefix)), Limit: 2}) {
		if id, err := tism.ParseID(string(text)); err == nil {
			found = append(found, id)
		}
	}
	return found
}

// Unique returns the one message that the start of an ID has found.
func Unique(prefix string, found []tism.ID) (tism.ID, error) {
	switch {
	case len(found) == 0 || prefix == "":
		return tism.ID{}, NoSuchMessage(prefix)
	case len(found) > 1:
		return tism.ID{}, fmt.Errorf("more than one message has an id that starts with %q; give more of it", prefix)
	}
	return found[0], nil
}

// put stores a message as it now is, given what it was, and indexes it. What a
// new one was is the zero message.
func (tx Tx) put(was, m Message) Message {
	if tx.derive(&m); len(was.Copies) == 0 {
		m.Trace = tx.traceOf(m)
		prefixes.Scatter(tx.DB, kv.Key(m.ID.String()), kv.Mark{})
		index.Add(tx.DB, m.ID)
		if m.Head.Parent != "" {
			answers.Scatter(tx.DB, tx.answerKey(m), kv.Mark{})
		}
	}
	if m.Arrival == nil && m.Received {
		m.Arrival = tx.Number()
		arrivals.Pack(tx.DB, m.Arrival, m.ID)
	}
	tx.respool(was, m)
	tx.renumber(was, &m)
	tx.identify(&m)
	tx.transcribe(was, &m)
	tx.reshelve(was, m)
	tx.save(&m)
	return m
}

// refile follows a change to what the state log says of a message.
func (tx Tx) refile(m Message) Message { return tx.put(m, m) }

// Unlisted takes a post from a message, and drops the message with its last.
func (tx Tx) Unlisted(id tism.ID, entry target.EntryID, last bool) {
	if key := kv.Join(id[:], entry[:]); unvetted.Has(tx.DB, key) {
		unvetted.Delete(tx.DB, key)
	}
	m, ok := tx.get(id[:])
	at := slices.IndexFunc(m.Posts, func(p post) bool { return p.Entry == entry })
	if at >= 0 {
		tx.forgetUsual(m, m.Posts[at])
	}
	if ok && !last && at >= 0 && len(m.Posts) > 1 {
		rest := m
		rest.Posts = slices.Concat(m.Posts[:at], m.Posts[at+1:])
		tx.put(m, rest)
	}
	if !ok || !last {
		return
	}
	tx.respool(m, Message{ID: id})
	tx.renumber(m, &Message{})
	if tx.reshelve(m, Message{}); m.Arrival != nil {
		arrivals.Delete(tx.DB, m.Arrival)
	}
	tx.Transcript().Change(id, m.Lines, nil)
	identified.Delete(tx.DB, tx.identifiedKey(m))
	if m.Head.Parent != "" {
		answers.Delete(tx.DB, tx.answerKey(m))
	}
	if m.Head.Origin == tism.Alert {
		alerts.Delete(tx.DB, tx.alertKey(m))
	}
	index.Remove(tx.DB, id)
	prefixes.Delete(tx.DB, kv.Key(id.String()))
	tx.erase(m)
}

// Merged follows another device's filing.
func (tx Tx) Merged(field state.Field) {
	tx.Tx.Merged(field)
	switch field.Table {
	case string(verdicts), string(places), string(flags), string(kept), string(deleted):
		if m, ok := tx.get(field.Row[:min(len(field.Row), len(tism.ID{}))]); ok {
			tx.refile(m)
		}
	case string(upholdings):
		stubs, _ := upholdings.Value(field)
		tx.uphold(stubs)
	case string(pages):
		p, _ := pages.Value(field)
		tx.takePage(p)
	case string(folders):
		tx.settleFolder(FolderID(field.Row))
	case string(watchEnds):
		tx.doubtAlerts(WatchID(field.Row))
	}
}
