// Package bulletinbook is the part of a store that keeps the log of announcements,
// and knows which posts of its public targets are yet to be announced.
//
// The log has each ID once: as an announcement, or as the withdrawal that took its
// place. A record's cursor is the time of its arrival, made unique. So a store that
// is put back from a backup never gives out a cursor again.
package bulletinbook

import (
	"encoding/binary"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// The tables of the log, each with its key. They have no payer: [Book.Room] bounds them.
const (
	records  kv.Table[Record]              = "bulletins"         // cursor
	places   kv.Table[wire.BulletinCursor] = "bulletin-ids"      // ID
	bySource kv.Table[kv.Mark]             = "bulletin-arrivals" // source, cursor
	sources  kv.Table[source]              = "bulletin-sources"  // source
	totals   kv.Table[total]               = "bulletin-totals"   // one row
)

// skew is how far ahead of this store's clock an announcement may be dated.
const skew = 24 * time.Hour

// Record is a sealed announcement, or a withdrawal.
type Record struct {
	ID   keys.Hash `cbor:"1,keyasint"`
	Time tism.Time `cbor:"2,keyasint"`
	// Source is the neighbour that it came from, or empty for this agent.
	Source     keys.Domain      `cbor:"3,keyasint,omitempty"`
	Sealed     []byte           `cbor:"4,keyasint,omitempty"`
	Withdrawal *wire.Withdrawal `cbor:"5,keyasint,omitempty"`
}

// Withdrawing returns the record of a withdrawal.
func Withdrawing(w wire.Withdrawal) Record { return Record{ID: w.ID(), Time: w.Time, Withdrawal: &w} }

func (r Record) weight() int64 { return int64(512 + len(r.Sealed)) }

type source struct {
	Weight int64 `cbor:"1,keyasint,omitempty"`
	// Taken is how far the neighbour's own log has been taken in.
	Taken wire.BulletinCursor `cbor:"2,keyasint,omitempty"`
}

type total struct {
	Weight int64               `cbor:"1,keyasint,omitempty"`
	End    wire.BulletinCursor `cbor:"2,keyasint,omitempty"`
	// Dropped is the cursor of the latest announcement that has gone for age or room.
	Dropped wire.BulletinCursor `cbor:"3,keyasint,omitempty"`
}

// Book is the log within one transaction.
type Book struct {
	Tx  *kv.Tx
	Now tism.Time
	// Room is what the log may weigh, in bytes.
	Room int64
}

var only = kv.Key{0}

func cursorKey(at wire.BulletinCursor) kv.Key { return binary.BigEndian.AppendUint64(nil, uint64(at)) }

// cursorOf reads the cursor at the end of a key.
func cursorOf(key kv.Key) wire.BulletinCursor {
	return wire.BulletinCursor(binary.BigEndian.Uint64(key[len(key)-8:]))
}

func arrivalKey(from keys.Domain, at wire.BulletinCursor) kv.Key {
	return kv.Join(kv.Word(from), cursorKey(at))
}

func (b Book) total() total {
	t, _ := totals.Get(b.Tx, only)
	return t
}

func (b Book) timely(announced tism.Time) bool {
	return b.Now.Add(-wire.AnnouncementLife) < announced && announced <= b.Now.Add(skew)
}

// Taken returns how far a neighbour's log has been taken in.
func (b Book) Taken(from keys.Domain) wire.BulletinCursor {
	s, _ := sources.Get(b.Tx, kv.Word(from))
	return s.Taken
}

// Take adds what is new in a stretch of a neighbour's log, which ends at next.
func (b Book) Take(from keys.Domain, stretch []Record, next wire.BulletinCursor) (grown bool) {
	for _, r := range stretch {
		r.Source = from
		grown = b.add(r) || grown
	}
	s, _ := sources.Get(b.Tx, kv.Word(from))
	s.Taken = next
	sources.Put(b.Tx, kv.Word(from), s)
	return grown
}

// add appends a record, unless it is out of date or nothing new.
func (b Book) add(r Record) bool {
	if !b.timely(r.Time) {
		return false
	}
	if at, known := places.Get(b.Tx, r.ID[:]); known {
		old, _ := records.Get(b.Tx, cursorKey(at))
		if old.Withdrawal != nil || r.Withdrawal == nil {
			return false
		}
		b.remove(at, old)
	}
	t := b.total()
	t.End = max(t.End+1, wire.BulletinCursor(b.Now))
	totals.Put(b.Tx, only, t)
	records.Put(b.Tx, cursorKey(t.End), r)
	places.Put(b.Tx, r.ID[:], t.End)
	bySource.Put(b.Tx, arrivalKey(r.Source, t.End), kv.Mark{})
	b.charge(r.Source, r.weight())
	b.makeRoom()
	return true
}

func (b Book) remove(at wire.BulletinCursor, r Record) {
	records.Delete(b.Tx, cursorKey(at))
	places.Delete(b.Tx, r.ID[:])
	bySource.Delete(b.Tx, arrivalKey(r.Source, at))
	b.charge(r.Source, -r.weight())
}

func (b Book) charge(from keys.Domain, weight int64) {
	s, _ := sources.Get(b.Tx, kv.Word(from))
	t := b.total()
	s.Weight, t.Weight = s.Weight+weight, t.Weight+weight
	sources.Put(b.Tx, kv.Word(from), s)
	totals.Put(b.Tx, only, t)
}

// drop removes a record that some reader may not have had.
func (b Book) drop(at wire.BulletinCursor) {
	r, _ := records.Get(b.Tx, cursorKey(at))
	if b.remove(at, r); r.Withdrawal == nil {
		t := b.total()
		t.Dropped = max(t.Dropped, at)
		totals.Put(b.Tx, only, t)
	}
}

// makeRoom drops the oldest records of whichever source has the most, so that a
// flood from one side of the tree costs only that side.
func (b Book) makeRoom() {
	for b.total().Weight > b.Room {
		var heaviest keys.Domain
		var most int64
		for key, s := range sources.Scan(b.Tx, kv.Range{}) {
			if s.Weight > most {
				heaviest, most = keys.Domain(key[:len(key)-1]), s.Weight
			}
		}
		oldest := bySource.Keys(b.Tx, kv.Range{Prefix: kv.Word(heaviest), Limit: 1})
		if len(oldest) == 0 {
			return
		}
		b.drop(cursorOf(oldest[0]))
	}
}

// Expire drops up to limit records that are too old to come again, and returns how many.
func (b Book) Expire(limit int) (done int) {
	for ; done < limit; done++ {
		oldest := records.Keys(b.Tx, kv.Range{Limit: 1})
		if len(oldest) == 0 || tism.Time(cursorOf(oldest[0])).Add(wire.AnnouncementLife+skew) > b.Now {
			break
		}
		b.drop(cursorOf(oldest[0]))
	}
	return done
}
