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
		if edge := r.edge(); edge != nil && tx.cipher == nil {
			cursor := bucket.Cursor()
			above, value := cursor.Seek(edge)
			if tx.vouchGap(name, cursor, edge, above, value); tx.err != nil {
				return
			}
		}
		walk(bucket.Cursor(), func(key, value []byte) bool {
			seen++
			return tx.vouchKey(name, key, value) && bytes.HasPrefix(key, r.Prefix) && yield(bytes.Clone(key), value) && seen != r.Limit
		})
	}
}

// edge returns the key that a walk seeks first, or nil if it starts at an end of the table.
func (r Range) edge() Key {
	if r.Backward {
		return r.end()
	}
	if r.After != nil && bytes.Compare(r.After, r.Prefix) >= 0 {
		return Join(r.After, []byte{0})
	}
	return r.Prefix
}

func (r Range) forward(cursor *bbolt.Cursor, visit func(key, value []byte) bool) {
	for key, value := cursor.Seek(r.edge()); key != nil && visit(key, value); {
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
