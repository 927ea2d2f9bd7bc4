package shelf

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
)

const (
	ledgers kv.Table[Ledger] = "ledgers" // blinded folder
	rows    kv.Table[Row]    = "rows"    // blinded folder, number
	// changes has the latest copies of each folder to be flagged or taken out.
	changes kv.Table[Number] = "changes" // blinded folder, count
	// validity has one row: the last that was given to a folder.
	validity kv.Table[uint32] = "validity"
)

// The most changes, and keywords, that a folder's ledger remembers.
const (
	maxChanges  = 4096
	maxKeywords = 500
)

// Number is that of a copy within its folder. Numbers start at 1 and rise.
type Number uint32

const numberSize = 4

func (n Number) bytes() []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

func numberAt(key kv.Key) Number { return Number(binary.BigEndian.Uint32(key[len(key)-numberSize:])) }

// Revision is a state of one folder on this device.
type Revision struct {
	// Validity differs whenever the numbers may mean something else.
	Validity uint32 `cbor:"1,keyasint"`
	Next     Number `cbor:"2,keyasint"`
	Changes  uint64 `cbor:"3,keyasint,omitempty"`
}

// Ledger is the running account of a folder.
type Ledger struct {
	Revision `cbor:"1,keyasint"`
	Folder   FolderID `cbor:"2,keyasint"`
	Messages int      `cbor:"3,keyasint,omitempty"`
	Unseen   int      `cbor:"4,keyasint,omitempty"`
	Deleted  int      `cbor:"5,keyasint,omitempty"`
	// Size adds up those of the rows.
	Size     int64  `cbor:"6,keyasint,omitempty"`
	Recent   Number `cbor:"7,keyasint"`
	Keywords []Flag `cbor:"8,keyasint,omitempty"`
}

// Row is what a mail client is told of a copy without its message being opened.
type Row struct {
	Number   Number    `cbor:"-"`
	Message  tism.ID   `cbor:"1,keyasint"`
	Flags    []Flag    `cbor:"2,keyasint,omitempty"`
	Received tism.Time `cbor:"3,keyasint"`
	Zone     int       `cbor:"4,keyasint,omitempty"`
	// Size is that of the message as mail if Exact, and otherwise an estimate.
	Size  int64 `cbor:"5,keyasint"`
	Exact bool  `cbor:"6,keyasint,omitempty"`
	// Board is fixed with the number, as the copy's bytes depend on it.
	Board *present.Board `cbor:"7,keyasint,omitempty"`
}

// Ledger returns a folder's ledger, if one has been begun.
func (tx Tx) Ledger(folder FolderID) (Ledger, bool) { return ledgers.Get(tx.DB, tx.shelf(folder)) }

// BeginLedger returns a folder's ledger, which it begins if need be.
func (tx Tx) BeginLedger(folder FolderID) Ledger {
	if l, ok := tx.Ledger(folder); ok {
		return l
	}
	// The time makes it rise over that of a cache that was lost, and the random
	// part makes it differ from that of one which was lost just now.
	only := kv.Key{0}
	last, ok := validity.Get(tx.DB, only)
	if !ok {
		lead := rand.N(time.Hour)
		if tx.Self.Restored != 0 {
			lead = 24 * time.Hour // That is above all from before the restore, however recent.
		}
		last = uint32(tx.Now.Std().Add(lead).Unix())
	}
	l := Ledger{Revision: Revision{Validity: last + 1, Next: 1}, Folder: folder, Recent: 1}
	validity.Put(tx.DB, only, l.Validity)
	ledgers.Put(tx.DB, tx.shelf(folder), l)
	return l
}

// NoteRecent records that a mail client has been shown the copies before a number.
func (tx Tx) NoteRecent(folder FolderID, next Number) {
	if l, ok := tx.Ledger(folder); ok && l.Recent < next && next <= l.Next {
		l.Recent = next
		ledgers.Put(tx.DB, tx.shelf(folder), l)
	}
}

func (tx Tx) dropLedger(folder FolderID) {
	for _, key := range changes.Keys(tx.DB, kv.Range{Prefix: tx.shelf(folder)}) {
		changes.Delete(tx.DB, key)
	}
	ledgers.Delete(tx.DB, tx.shelf(folder))
}

// renumber gives a number to each copy that is new to its folder, and brings the
// ledgers up to date.
func (tx Tx) renumber(was Message, now *Message) {
	type place struct {
		Slot
		FolderID
	}
	left := make(map[place]Copy, len(was.Copies))
	for _, c := range was.Copies {
		left[place{c.Slot, c.Folder}] = c
	}
	for i := range now.Copies {
		c := &now.Copies[i]
		old, stays := left[place{c.Slot, c.Folder}]
		delete(left, place{c.Slot, c.Folder})
		if c.Number = old.Number; !stays || !slices.Equal(c.Flags, old.Flags) {
			c.Number = tx.enter(c.Folder, c.Number, new(now.row(*c)))
		}
	}
	for _, c := range left {
		tx.enter(c.Folder, c.Number, nil)
	}
}

func (m Message) row(c Copy) Row {
	row := Row{Message: m.ID, Flags: c.Flags, Received: m.Posted, Board: m.Board(c)}
	if filing := m.Posts[0].Filing; filing != nil {
		row.Zone = filing.Zone
	}
	row.Size, row.Exact = m.Presented(row.Board).MailSize()
	return row
}

// enter adds a row, given no number; takes one out, given no row; and otherwise
// changes its flags, which are all of a row that may change.
func (tx Tx) enter(folder FolderID, n Number, row *Row) Number {
	shelf, l := tx.shelf(folder), tx.BeginLedger(folder)
	if n == 0 {
		n, l.Next = l.Next, l.Next+1
	} else {
		old, _ := rows.Get(tx.DB, kv.Join(shelf, n.bytes()))
		if l.count(old, -1); row != nil {
			old.Flags, row = row.Flags, &old
		}
		l.Changes++
		changes.Put(tx.DB, changeKey(shelf, l.Changes), n)
		changes.Delete(tx.DB, changeKey(shelf, l.Changes-maxChanges))
	}
	if key := kv.Join(shelf, n.bytes()); row != nil {
		l.count(*row, 1)
		rows.Put(tx.DB, key, *row)
	} else {
		rows.Delete(tx.DB, key)
	}
	ledgers.Put(tx.DB, shelf, l)
	if l.Messages == 0 || l.Messages == 1 && row != nil {
		tx.settleFolder(folder)
	}
	return n
}

func changeKey(shelf kv.Key, count uint64) kv.Key {
	return binary.BigEndian.AppendUint64(slices.Clone(shelf), count)
}

func (l *Ledger) count(row Row, step int) {
	l.Messages, l.Size = l.Messages+step, l.Size+int64(step)*row.Size
	if !Seen.In(row.Flags) {
		l.Unseen += step
	}
	for _, flag := range row.Flags {
		if flag == Deleted {
			l.Deleted += step
		} else if flag.IsKeyword() && !flag.In(l.Keywords) && len(l.Keywords) < maxKeywords {
			l.Keywords = append(l.Keywords, flag)
		}
	}
}

// Numbered returns the copy that has a number in a folder, with its message.
func (tx Tx) Numbered(folder FolderID, n Number) (Message, Copy, bool) {
	row, ok := rows.Get(tx.DB, kv.Join(tx.shelf(folder), n.bytes()))
	if !ok {
		return Message{}, Copy{}, false
	}
	m, _ := tx.get(row.Message[:])
	c, ok := m.copy(folder, n)
	return m, c, ok
}

// Numbers returns those of all the copies in a folder.
func (tx Tx) Numbers(folder FolderID) (all []Number) {
	for _, key := range rows.Keys(tx.DB, kv.Range{Prefix: tx.shelf(folder)}) {
		all = append(all, numberAt(key))
	}
	return all
}

// Since returns the rows of a folder that are new or changed since a revision,
// and the numbers that are gone. If it cannot tell, it returns all the rows.
func (tx Tx) Since(l Ledger, since Revision) (found []Row, gone []Number, whole bool) {
	shelf := tx.shelf(l.Folder)
	if whole = since.Validity != l.Validity || since.Next > l.Next || l.Changes-since.Changes > maxChanges; whole {
		since.Next, found = 1, make([]Row, 0, l.Messages)
	} else if since.Changes < l.Changes {
		touched := changes.Values(tx.DB, kv.Range{Prefix: shelf, After: changeKey(shelf, since.Changes)})
		slices.Sort(touched)
		for _, n := range slices.Compact(touched) {
			switch row, ok := rows.Get(tx.DB, kv.Join(shelf, n.bytes())); {
			case n >= since.Next:
			case ok:
				row.Number = n
				found = append(found, row)
			default:
				gone = append(gone, n)
			}
		}
	}
	for key, row := range rows.Scan(tx.DB, kv.Range{Prefix: shelf, After: kv.Join(shelf, (since.Next - 1).bytes())}) {
		row.Number = numberAt(key)
		found = append(found, row)
	}
	return found, gone, whole
}
