package kv

import (
	"bytes"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
)

// ErrRow marks a row that cannot be read.
var ErrRow = errors.New("damaged record")

func damagedRow(table string, key []byte) error {
	return fmt.Errorf("%w %.80x in table %s", ErrRow, key, table)
}

// Flawed reports whether the transaction has met damage, if only what it could
// read through.
func (tx *Tx) Flawed() bool { return tx.flawed }

// store is put, with checksums unless a cipher does their work.
func (tx *Tx) store(table string, key, value []byte) {
	if tx.cipher == nil {
		value = withSums(table, key, value)
	}
	tx.put(table, key, value)
}

// unwrap returns the value that was given to store.
func (tx *Tx) unwrap(table string, key, data []byte) ([]byte, error) {
	if tx.cipher != nil {
		return data, nil
	}
	row := stored{[]byte(table), key, data}
	if !row.sound() {
		var ok bool
		tx.flawed = true
		if row, ok = row.corrected(); !ok || !bytes.Equal(row.key, key) {
			return nil, damagedRow(table, key)
		}
	}
	return row.value[sumsSize:], nil
}

// find is get, which dooms the transaction if damage may be why it finds nothing.
// Otherwise one wrong byte in a key would pass for a user who never was.
func (tx *Tx) find(table string, key []byte) []byte {
	bucket := tx.bucket(table)
	if bucket == nil || tx.cipher != nil {
		return tx.get(table, key)
	}
	cursor := bucket.Cursor()
	found, value := cursor.Seek(key)
	if bytes.Equal(found, key) {
		return value
	}
	tx.vouchGap(table, cursor, key, found, value)
	return nil
}

// vouchGap checks the rows between which a search for key has ended, the second
// of them given. A search that a wrong key has misled ends beside that key, or
// between two that do not enclose the one it is for. This moves the cursor.
func (tx *Tx) vouchGap(table string, cursor *bbolt.Cursor, key, above, value []byte) {
	tx.vouchKey(table, above, value)
	below, value := cursor.Prev()
	tx.vouchKey(table, below, value)
	if above != nil && bytes.Compare(above, key) < 0 || below != nil && bytes.Compare(below, key) >= 0 {
		tx.flawed = true
		tx.Fail(damagedRow(table, key))
	}
}

// vouchKey dooms the transaction, and returns false, if a row's key is not the
// one that it was stored under. A nil key is no row.
func (tx *Tx) vouchKey(table string, key, data []byte) bool {
	if key == nil || tx.cipher != nil || (stored{[]byte(table), key, data}).keySound() {
		return true
	}
	_, err := tx.unwrap(table, key, data)
	tx.Fail(err)
	return err == nil
}
