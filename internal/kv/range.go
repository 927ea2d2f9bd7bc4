package kv

import (
	"bytes"
	"iter"

	"go.etcd.io/bbolt"
)

// Range selects keys of a table. Its zero value selects all, in order.
type Range struct {
	Prefix Key
	// After, if set, is the key just beyond which to start.
	After    Key
	Backward bool
	// Limit, if set, is the most keys to visit.
	Limit int
}

// rows yields copies of keys, and values that last as long as the transaction.
func (r Range) rows(tx *Tx, name string) iter.Seq2[Key, []byte] {
	return func(yield func(Key, []byte) bool) {
		bucket := tx.bucket(name)
		if bucket == nil {
			return
		}
		walk, seen := r.forward, 0
		if r.Backward {
			walk = r.backward
		}
		walk(bucket.Cursor(), func(key, value []byte) bool {
			seen++
			return bytes.HasPrefix(key, r.Prefix) && yield(bytes.Clone(key), value) && seen != r.Limit
		})
	}
}

func (r Range) forward(cursor *bbolt.Cursor, visit func(key, value []byte) bool) {
	start := r.Prefix
	if r.After != nil && bytes.Compare(r.After, start) >= 0 {
		start = Join(r.After, []byte{0})
	}
	for key, value := cursor.Seek(start); key != nil && visit(key, value); {
		key, value = cursor.Next()
	}
}

// backward stops at the first key, not at a nil one: going back, bbolt also
// gives nil for each page that this transaction has emptied.
func (r Range) backward(cursor *bbolt.Cursor, visit func(key, value []byte) bool) {
	first, _ := cursor.First()
	end := r.end()
	if first == nil || end != nil && bytes.Compare(first, end) >= 0 {
		return
	}
	step := cursor.Last
	if end != nil {
		if beyond, _ := cursor.Seek(end); beyond != nil {
			step = cursor.Prev
		}
	}
	for key, value := step(); ; key, value = cursor.Prev() {
		if key != nil && (!visit(key, value) || bytes.Equal(key, first)) {
			return
		}
	}
}

// end returns the least key above those that a backward range selects, or nil
// if there is none.
func (r Range) end() Key {
	end := bytes.Clone(r.Prefix)
	for len(end) > 0 && end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	if len(end) == 0 {
		return r.After
	}
	if end[len(end)-1]++; r.After != nil && bytes.Compare(r.After, end) < 0 {
		return r.After
	}
	return end
}
