package kv

import (
	"fmt"
	"iter"
	"slices"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/codec"
)

// Key is the place of a value in a table.
type Key []byte

// Join makes a key of parts.
func Join(parts ...[]byte) Key { return slices.Concat(parts...) }

// Word makes a part of a key from text without zero bytes, such that no word is
// a prefix of another.
func Word[T ~string](text T) Key { return append([]byte(text), 0) }

// Table is the name of a bucket whose values are the CBOR of V.
type Table[V any] string

// Mark is the value of a table that is only a set of keys.
type Mark struct{}

// Get returns the value at key, or the zero value and false.
func (t Table[V]) Get(tx *Tx, key Key) (V, bool) {
	value, ok, err := t.Try(tx, key)
	tx.Fail(err)
	return value, ok
}

// Try is Get, for one who can do without a value that is damaged. That gives an
// [ErrRow], and does not doom the transaction.
func (t Table[V]) Try(tx *Tx, key Key) (value V, ok bool, err error) {
	if data := tx.find(string(t), key); data != nil {
		value, err = t.decode(tx, key, data)
		ok = err == nil
	}
	return value, ok, err
}

// Has reports whether there is a value at key.
func (t Table[V]) Has(tx *Tx, key Key) bool { return tx.find(string(t), key) != nil }

// Put sets the value at key.
func (t Table[V]) Put(tx *Tx, key Key, value V) {
	data := codec.Encode(&value)
	if tx.cipher != nil {
		data = tx.cipher.Seal(data, Join(Word(t), key))
	}
	tx.store(string(t), key, data)
}

// Scatter is Put for a table whose keys come in no order, and whose pages must therefore
// split in the middle.
func (t Table[V]) Scatter(tx *Tx, key Key, value V) {
	t.putFilling(tx, key, value, bbolt.DefaultFillPercent)
}

// Pack is Put that leaves no room in the pages that it fills. With small rows, a key that
// comes late then costs more than that saves.
func (t Table[V]) Pack(tx *Tx, key Key, value V) { t.putFilling(tx, key, value, 1) }

func (t Table[V]) putFilling(tx *Tx, key Key, value V, share float64) {
	t.Put(tx, key, value)
	if bucket := tx.bucket(string(t)); bucket != nil {
		bucket.FillPercent = share
	}
}

// Delete removes the value at key, if there is one.
func (t Table[V]) Delete(tx *Tx, key Key) { tx.delete(string(t), key) }

func (t Table[V]) decode(tx *Tx, key Key, data []byte) (V, error) {
	var value, zero V
	data, err := tx.unwrap(string(t), key, data)
	if err != nil {
		return zero, err
	}
	if tx.cipher != nil {
		data, err = tx.cipher.Open(data, Join(Word(t), key))
	}
	if err == nil {
		err = codec.DecodeLoose(data, &value)
	}
	if err != nil {
		return zero, fmt.Errorf("%w: %w", damagedRow(string(t), key), err)
	}
	return value, nil
}

// Scan visits keys and values. The table must not change meanwhile.
func (t Table[V]) Scan(tx *Tx, r Range) iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		for key, data := range r.rows(tx, string(t)) {
			value, err := t.decode(tx, key, data)
			if tx.Fail(err); err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// ScanKeys is Scan without the values, which it does not decode.
func (t Table[V]) ScanKeys(tx *Tx, r Range) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for key := range r.rows(tx, string(t)) {
			if !yield(key) {
				return
			}
		}
	}
}

// Keys returns keys without decoding their values.
func (t Table[V]) Keys(tx *Tx, r Range) []Key { return slices.Collect(t.ScanKeys(tx, r)) }

// Values returns values.
func (t Table[V]) Values(tx *Tx, r Range) []V {
	var found []V
	for _, value := range t.Scan(tx, r) {
		found = append(found, value)
	}
	return found
}

// Count returns how many keys r selects.
func (t Table[V]) Count(tx *Tx, r Range) int {
	count := 0
	for range r.rows(tx, string(t)) {
		count++
	}
	return count
}

// Any reports whether some key has the prefix.
func (t Table[V]) Any(tx *Tx, prefix Key) bool {
	return t.Count(tx, Range{Prefix: prefix, Limit: 1}) > 0
}
