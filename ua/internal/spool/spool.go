// Package spool numbers the posts of shared targets as articles, and gives each a
// Message-ID that no other has.
//
// Numbering starts with [Tx.Begin], when a newsreader first asks, so that it costs
// nothing to a user who has none. From then on [Tx.Place] keeps it in step, in the
// transaction that files or removes a post.
//
// A newsreader remembers numbers as read for good, and NNTP cannot tell it to forget
// them. So a device notes in the state log how far it may count, and one that starts
// afresh starts above that: posts may then look new again, but none looks read.
package spool

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	ledgers  kv.Table[Ledger]  = "spools"      // blinded group
	articles kv.Table[Article] = "articles"    // blinded group, number
	records  kv.Table[Record]  = "spooled"     // message
	holders  kv.Table[tism.ID] = "article-ids" // blinded Message-ID

	// ceilings has a number that a device has not reached.
	ceilings state.Table[Number] = "article-ceiling" // group; column: device
)

// Group is the ID of a target's folder, which lasts through rotations.
type Group string

// Number is that of an article within its group.
type Number uint32

const (
	// MaxNumber is the highest (RFC 3977 section 6).
	MaxNumber Number = math.MaxInt32
	// headroom is how far a ceiling is put above the numbers in use. It is raised
	// half way there, which leaves the state log time to reach the server.
	headroom = 10_000
)

// Ledger is the running account of a group.
type Ledger struct {
	Next    Number    `cbor:"1,keyasint"`
	Ceiling Number    `cbor:"2,keyasint,omitempty"`
	Count   int       `cbor:"3,keyasint,omitempty"`
	Begun   tism.Time `cbor:"4,keyasint"`
	// Latest is when the last article arrived.
	Latest tism.Time `cbor:"5,keyasint,omitempty"`
	// Filled says that the posts from before it was begun are numbered too.
	Filled bool `cbor:"6,keyasint,omitempty"`
}

// Article is a post in one group.
type Article struct {
	Number  Number  `cbor:"-"`
	Message tism.ID `cbor:"1,keyasint"`
	// MessageID has no angle brackets.
	MessageID string `cbor:"2,keyasint"`
	// Arrived is when it was numbered. It never falls as the numbers rise.
	Arrived tism.Time `cbor:"3,keyasint"`
}

// Record is what a message is as an article.
type Record struct {
	MessageID string    `cbor:"1,keyasint"`
	Places    []Placing `cbor:"2,keyasint"`
	// Thread has the Message-IDs of the articles above it, as they were known when it
	// came: the root first, and its parent last.
	Thread []string `cbor:"3,keyasint,omitempty"`
}

// Placing is a message's number in a group.
type Placing struct {
	Group  Group  `cbor:"1,keyasint"`
	Number Number `cbor:"2,keyasint"`
}

// Tx adds articles to a transaction.
type Tx struct{ *replica.Tx }

func (tx Tx) key(g Group, n Number) kv.Key {
	return binary.BigEndian.AppendUint32(tx.Blind(string(g)), uint32(n))
}

// Ledger returns that of a group, if it has been begun.
func (tx Tx) Ledger(g Group) (Ledger, bool) { return ledgers.Get(tx.DB, tx.Blind(string(g))) }

func (tx Tx) begun(g Group) bool { return ledgers.Has(tx.DB, tx.Blind(string(g))) }

// Begin has a group's posts numbered from now on. The caller places those that it
// has already, and then says so with [Tx.Filled].
func (tx Tx) Begin(g Group) {
	if tx.begun(g) {
		return
	}
	l := Ledger{Next: firstAfter(tx.Self.Restored), Begun: tx.Now}
	for _, ceiling := range ceilings.Columns(tx.State, []byte(g)) {
		l.Next = max(l.Next, ceiling)
	}
	ledgers.Put(tx.DB, tx.Blind(string(g)), l)
}

// firstAfter returns the lowest number that is safe after a restore, which has lost
// the latest ceilings. It rises by one each second, and so faster than a group fills.
func firstAfter(restored tism.Time) Number {
	epoch := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	return Number(min(max(restored.Std().Unix()-epoch.Unix(), 1), int64(MaxNumber/4*3)))
}

// Filled records that a group lacks no post.
func (tx Tx) Filled(g Group) {
	l, _ := tx.Ledger(g)
	l.Filled = true
	ledgers.Put(tx.DB, tx.Blind(string(g)), l)
}

// Place makes a message an article in those of some groups that have been begun,
// and in no other. It gets the Message-ID that it claims if that is free.
func (tx Tx) Place(id tism.ID, s tism.Summary, in []Group) {
	r, known := tx.Record(id)
	if !known && !slices.ContainsFunc(in, tx.begun) {
		return
	} else if !known {
		r.MessageID, r.Thread = tx.grant(id, s), tx.thread(s.Parent)
	}
	r.Places = slices.DeleteFunc(r.Places, func(p Placing) bool {
		stays := slices.Contains(in, p.Group)
		if !stays {
			tx.takeOut(p)
		}
		return !stays
	})
	for _, g := range in {
		if l, begun := tx.Ledger(g); begun && !slices.ContainsFunc(r.Places, func(p Placing) bool { return p.Group == g }) {
			r.Places = append(r.Places, tx.putIn(g, l, Article{Message: id, MessageID: r.MessageID}))
		}
	}
	switch {
	case len(r.Places) > 0:
		records.Put(tx.DB, id[:], r)
		holders.Put(tx.DB, tx.Blind(r.MessageID), id)
	case known:
		records.Delete(tx.DB, id[:])
		holders.Delete(tx.DB, tx.Blind(r.MessageID))
	}
}

func (tx Tx) putIn(g Group, l Ledger, a Article) Placing {
	p := Placing{g, l.Next}
	a.Arrived = max(l.Latest, tx.Now)
	l.Next, l.Count, l.Latest = l.Next+1, l.Count+1, a.Arrived
	if l.Next+headroom/2 > l.Ceiling {
		l.Ceiling = l.Next + headroom
		ceilings.Set(tx.State, state.Key{Row: []byte(g), Column: hex.EncodeToString(tx.State.Device[:])}, l.Ceiling)
	}
	articles.Put(tx.DB, tx.key(g, p.Number), a)
	ledgers.Put(tx.DB, tx.Blind(string(g)), l)
	return p
}

func (tx Tx) takeOut(p Placing) {
	l, _ := tx.Ledger(p.Group)
	l.Count--
	articles.Delete(tx.DB, tx.key(p.Group, p.Number))
	ledgers.Put(tx.DB, tx.Blind(string(p.Group)), l)
}

// Record returns that of a message, if it is an article anywhere.
func (tx Tx) Record(id tism.ID) (Record, bool) { return records.Get(tx.DB, id[:]) }

// Range selects the numbers from one to another, both included.
type Range struct {
	From, To Number
	// Backward starts at the highest.
	Backward bool
}

// Articles visits those of a group that are in a range.
func (tx Tx) Articles(g Group, r Range) iter.Seq[Article] {
	return func(yield func(Article) bool) {
		keys := kv.Range{Prefix: tx.Blind(string(g)), After: tx.key(g, max(r.From, 1)-1), Backward: r.Backward}
		if r.Backward {
			keys.After = tx.key(g, min(r.To, MaxNumber)+1)
		}
		for key, a := range articles.Scan(tx.DB, keys) {
			a.Number = Number(binary.BigEndian.Uint32(key[len(keys.Prefix):]))
			if a.Number < r.From || a.Number > r.To || !yield(a) {
				return
			}
		}
	}
}
