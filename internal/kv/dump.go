package kv

import (
	"cmp"
	"errors"
	"maps"
	"sync"

	"go.etcd.io/bbolt"
)

// maxChanged bounds the keys that a dump has yet to read again.
const maxChanged = 1 << 20

// ErrOutrun ends a dump that is read more slowly than its database changes.
var ErrOutrun = errors.New("the database changes faster than it is read")

// Dumps are the dumps of one database that are under way. Every write
// transaction must be given to [Dumps.Watch]. The zero value has none.
type Dumps struct {
	mu   sync.Mutex // guards open, and the changed of each
	open map[*Dump]bool
}

// Watch has the dumps told of what a transaction writes.
func (all *Dumps) Watch(tx *Tx) { tx.dumps = all }

func (all *Dumps) note(table string, key []byte) {
	if all == nil {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	for d := range all.open {
		if d.changed[place{table, string(key)}] = true; len(d.changed) > maxChanged {
			d.changed = nil
			delete(all.open, d)
		}
	}
}

// place is where a row is.
type place struct{ table, key string }

func (p place) after(other place) bool {
	return cmp.Or(cmp.Compare(p.table, other.table), cmp.Compare(p.key, other.key)) > 0
}

// Dump reads out a database that is in use, and keeps no transaction open between
// its steps. A long one would hold up the [Scrubber], and every writer once the
// file outgrew its mapping. So it reads the rows in order, and reads again those
// that change behind it. It is for one goroutine.
type Dump struct {
	all *Dumps
	db  *bbolt.DB
	// changed has what was written since the last step, and is nil once the dump has ended.
	changed map[place]bool
	// stale has what earlier steps had no room to read again.
	stale map[place]bool
	// reached is the last row that was read in order, until finished is set.
	reached  place
	finished bool
	flawed   bool
}

// Start begins a dump. Close it afterwards.
func (all *Dumps) Start(db *bbolt.DB) *Dump {
	d := &Dump{all: all, db: db, changed: map[place]bool{}, stale: map[place]bool{}}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*Dump]bool{}
	}
	all.open[d] = true
	return d
}

// Close ends the dump.
func (d *Dump) Close() {
	d.all.mu.Lock()
	defer d.all.mu.Unlock()
	d.changed = nil
	delete(d.all.open, d)
}

// Flawed reports whether the dump has met a damaged row.
func (d *Dump) Flawed() bool { return d.flawed }

// Step gives rows to take, which must not keep them, until that has had enough.
// It reports whether all the rows so far, applied in order, make exactly the
// database as it was during this step. Further steps bring later changes. A row
// with one wrong byte is given as it was written, and one with more as it is.
func (d *Dump) Step(take func(Row) (more bool)) (exact bool, err error) {
	tx, err := d.begin()
	if err != nil {
		return false, err
	}
	err = guard(func() error {
		exact = d.reread(tx, take) && d.scan(tx, take)
		return nil
	})
	return exact, errors.Join(err, tx.Rollback())
}

// begin returns a snapshot in which only stale rows differ from what has been given out.
func (d *Dump) begin() (tx *bbolt.Tx, err error) {
	// With the writer's lock, no write has been noted that is yet to be committed.
	writer, err := d.db.Begin(true)
	if err != nil {
		return nil, err
	}
	d.all.mu.Lock()
	changed := d.changed
	if changed != nil {
		d.changed = map[place]bool{}
	}
	d.all.mu.Unlock()
	if err = ErrOutrun; changed != nil && len(d.stale) <= maxChanged {
		tx, err = d.db.Begin(false)
	}
	_ = writer.Rollback() // It fails only if it has ended already.
	maps.Copy(d.stale, changed)
	return tx, err
}

func (d *Dump) reread(tx *bbolt.Tx, take func(Row) bool) (done bool) {
	for p := range d.stale {
		if delete(d.stale, p); !d.finished && p.after(d.reached) {
			continue
		}
		row := Row{Table: p.table, Key: Key(p.key)}
		if bucket := tx.Bucket([]byte(p.table)); bucket != nil {
			row.Value = bucket.Get(row.Key)
		}
		if row, _ = d.correct(row); !take(row) {
			return false
		}
	}
	return true
}

// correct returns a row as it was written if it can, and whether its key is then right.
// A copy would file a wrong key in the wrong place, where no mending could move it from.
func (d *Dump) correct(row Row) (_ Row, placed bool) {
	if row.Sound() {
		return row, true
	}
	d.flawed = true
	fixed, _ := stored{[]byte(row.Table), row.Key, row.Value}.corrected()
	return Row{string(fixed.table), fixed.key, fixed.value}, fixed.keySound()
}

func (d *Dump) scan(tx *bbolt.Tx, take func(Row) bool) (done bool) {
	tables := tx.Cursor()
	for name, _ := tables.Seek([]byte(d.reached.table)); name != nil && !d.finished; name, _ = tables.Next() {
		table, after := string(name), ""
		if table == d.reached.table {
			after = d.reached.key
		}
		rows := tx.Bucket(name).Cursor()
		for key, value := seekBack(rows, name, after); key != nil; key, value = rows.Next() {
			row, placed := d.correct(Row{table, key, value})
			if placed && string(row.Key) <= after {
				continue
			}
			// A step cannot end at a key that is wrong, since the next would go on from there.
			if !take(row) && placed {
				d.reached = place{table, string(row.Key)}
				return false
			}
		}
	}
	d.finished = true
	return true
}

// seekBack moves to a row that is sure not to be beyond the first after a key. A search
// that a wrong key has misled may end further on, so it goes back to one that is right.
func seekBack(rows *bbolt.Cursor, table []byte, after string) (key, value []byte) {
	if after != "" {
		rows.Seek([]byte(after + "\x00"))
		for key, value = rows.Prev(); key != nil; key, value = rows.Prev() {
			if string(key) <= after && (stored{table, key, value}).keySound() {
				return key, value
			}
		}
	}
	return rows.First()
}
