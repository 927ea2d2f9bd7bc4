package kv

import "go.etcd.io/bbolt"

// Log takes the commits of one database to other machines.
type Log interface {
	// Commit makes what tx has written durable there, and then calls local to commit it
	// here. For a tx that wrote nothing it only makes sure that this machine still has
	// the say, and does not call local. After an error, roll back; the rows may yet take
	// effect.
	Commit(tx *Tx, local func() error) error
}

// Copies keeps a data directory the same on other machines. Names are slash-separated
// paths within it.
type Copies interface {
	// Database returns the log of a bbolt file whose name ends in ".db". The others make
	// that file, or make it anew, at the first rows of an empty one.
	Database(name string) Log
	// Keep returns once a plain file, or a tree of them, is durable there as it is here
	// now. It passes over databases and temporary files, and is cheap if nothing has
	// changed. What is absent here is removed there, databases included.
	Keep(name string) error
}

// Writing is what a transaction has done, for another copy of its database to do.
type Writing struct {
	Rows Rows `cbor:"1,keyasint"`
	// First says that the database was empty before.
	First bool `cbor:"2,keyasint,omitempty"`
	// Erases says that what was deleted should be overwritten; see [Scrubber].
	Erases bool `cbor:"3,keyasint,omitempty"`
}

// Record has the transaction keep its [Writing]. Call it before the first write of one
// that will go to a [Log].
func (tx *Tx) Record() {
	table, _ := tx.bolt.Cursor().First()
	tx.writing = &Writing{First: table == nil}
}

// Erase sets [Writing.Erases].
func (tx *Tx) Erase() {
	if tx.writing != nil {
		tx.writing.Erases = true
	}
}

// Writing returns what has been done since [Tx.Record].
func (tx *Tx) Writing() Writing { return *tx.writing }

// wrote notes a change.
func (tx *Tx) wrote(row Row) {
	tx.writes++
	tx.dumps.note(row.Table, row.Key)
	if tx.writing != nil {
		tx.writing.Rows = tx.writing.Rows.With(row)
	}
}

// Apply writes rows as they are. They must stay unchanged until the transaction ends.
func (tx *Tx) Apply(rows Rows) {
	for row, err := range rows.All() {
		if tx.Fail(err); row.Value == nil {
			tx.delete(row.Table, row.Key)
		} else {
			tx.put(row.Table, row.Key, row.Value)
		}
	}
}

// Plain returns the same transaction without its cipher and its record, for the rows
// that a [Log] keeps in a database for itself.
func (tx *Tx) Plain() *Tx { return &Tx{bolt: tx.bolt, buckets: tx.buckets, dumps: tx.dumps} }

// RunGuarded is [Run] without a cipher, which gives an [ErrDamaged] where bbolt would panic.
func RunGuarded(bolt *bbolt.Tx, f func(*Tx) error) error {
	return guard(func() error { return Run(bolt, nil, f) })
}
