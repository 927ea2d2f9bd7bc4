// Package transcript is the cache's index of conversations: which messages each has,
// in what order, and the news of them in the order in which this device learned it.
//
// Package shelf says what lines a message makes, and calls [Tx.Change]. All of it is
// derived, and is this device's alone.
package transcript

import (
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

const (
	lines   kv.Table[bool]  = "lines"   // blinded conversation, time, message; whether it is chat
	tallies kv.Table[Tally] = "tallies" // blinded conversation
)

// Tx adds conversations to a transaction.
type Tx struct{ *replica.Tx }

// Name is that of a conversation: a target's, folded, or a person's address.
type Name string

// Personal reports whether it is a person's.
func (n Name) Personal() bool { return strings.Contains(string(n), "@") }

// Line is a message's place in one conversation.
type Line struct {
	In     Name      `cbor:"1,keyasint"`
	Time   tism.Time `cbor:"2,keyasint"`
	Unread bool      `cbor:"3,keyasint,omitempty"`
	// Quiet marks what the user has filed, which is no news to them.
	Quiet bool `cbor:"4,keyasint,omitempty"`
	// News is its key among the news.
	News kv.Key `cbor:"5,keyasint,omitempty"`
	// Chat marks a short text between two people, which is no letter.
	Chat bool `cbor:"6,keyasint,omitempty"`
}

// Tally counts the lines of a conversation.
type Tally struct {
	Name Name    `cbor:"1,keyasint"`
	All  Stretch `cbor:"2,keyasint"`
	Chat Stretch `cbor:"3,keyasint,omitzero"`
}

// Stretch is some of the lines of a conversation.
type Stretch struct {
	Lines  int   `cbor:"1,keyasint"`
	Unread int   `cbor:"2,keyasint,omitempty"`
	Last   Point `cbor:"3,keyasint"`
}

// Find returns the line that is in a conversation.
func Find(some []Line, in Name) (Line, bool) {
	if at := slices.IndexFunc(some, func(l Line) bool { return l.In == in }); at >= 0 {
		return some[at], true
	}
	return Line{}, false
}

// Change replaces the lines of a message, and gives the new ones their News.
func (tx Tx) Change(id tism.ID, was, now []Line) {
	for _, old := range was {
		if _, stays := Find(now, old.In); !stays {
			tx.Drop(id, old)
			tx.Announce(News{Kind: Withdrawn, In: old.In, Message: id})
		}
	}
	for i := range now {
		line := &now[i]
		old, stays := Find(was, line.In)
		if line.News = old.News; stays && old.Time == line.Time && old.Unread == line.Unread && old.Chat == line.Chat {
			continue
		}
		if stays {
			tx.count(id, old, -1)
		} else if !line.Quiet {
			line.News = tx.report(News{Kind: Posted, In: line.In, Message: id})
		}
		tx.count(id, *line, 1)
	}
}

// Rename puts a line under another name for its conversation, which is no news.
func (tx Tx) Rename(id tism.ID, l Line, name Name) Line {
	if l.In == name {
		return l
	}
	tx.count(id, l, -1)
	l.In = name
	tx.count(id, l, 1)
	if n, ok := news.Get(tx.DB, l.News); ok {
		n.In = name
		news.Put(tx.DB, l.News, n)
	}
	return l
}

// Drop takes a line out, and tells nobody.
func (tx Tx) Drop(id tism.ID, l Line) {
	tx.count(id, l, -1)
	news.Delete(tx.DB, l.News)
}

// count adds a line, or with a step of -1 takes it out.
func (tx Tx) count(id tism.ID, l Line, step int) {
	in := tx.Blind(string(l.In))
	if key := kv.Join(in, Point{l.Time, id}.key()); step > 0 {
		lines.Put(tx.DB, key, l.Chat)
	} else {
		lines.Delete(tx.DB, key)
	}
	t, _ := tallies.Get(tx.DB, in)
	recount := func(by Order) Stretch {
		s := t.Stretch(by)
		if s.Lines += step; l.Unread {
			s.Unread += step
		}
		switch at := (Point{l.Time, id}); {
		case s.Lines == 0:
			s.Last = Point{}
		case step > 0 && at.Compare(s.Last) > 0:
			s.Last = at
		case step < 0 && at == s.Last:
			s.Last = tx.last(in, by)
		}
		if l.In.Personal() {
			tx.rank(in, by, t.Stretch(by), s)
		}
		return s
	}
	if t.Name, t.All = l.In, recount(ByLine); l.Chat {
		t.Chat = recount(ByChat)
	}
	if t.All.Lines > 0 {
		tallies.Put(tx.DB, in, t)
	} else {
		tallies.Delete(tx.DB, in)
	}
}

// last returns the latest of the lines that count for an order.
func (tx Tx) last(in kv.Key, by Order) Point {
	for key, chat := range lines.Scan(tx.DB, kv.Range{Prefix: in, Backward: true}) {
		if chat || by == ByLine {
			return pointAt(key[len(in):])
		}
	}
	return Point{}
}

// Tally returns that of a conversation, which is zero if it has no line.
func (tx Tx) Tally(in Name) Tally {
	t, _ := tallies.Get(tx.DB, tx.Blind(string(in)))
	return t
}
