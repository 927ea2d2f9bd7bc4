package kv

import (
	"encoding/binary"
	"errors"
	"iter"

	"go.etcd.io/bbolt"
)

// Row is what a table has at a key. A nil value says that it has nothing there.
type Row struct {
	Table string
	Key   Key
	Value []byte
}

// Sound reports whether a row of a database without a cipher fits its checksums.
func (r Row) Sound() bool { return r.Value == nil || stored{[]byte(r.Table), r.Key, r.Value}.sound() }

// Rows is a run of rows, encoded: for each, the table and the key after their
// lengths, and the value after its length plus one, or else a zero.
type Rows []byte

// With appends a row.
func (r Rows) With(row Row) Rows {
	r = append(binary.AppendUvarint(r, uint64(len(row.Table))), row.Table...)
	r = append(binary.AppendUvarint(r, uint64(len(row.Key))), row.Key...)
	if row.Value == nil {
		return append(r, 0)
	}
	return append(binary.AppendUvarint(r, uint64(len(row.Value))+1), row.Value...)
}

var errRows = errors.New("a row is cut short")

// All visits the rows, which point into r. It ends with an error if r is not a run of rows.
func (r Rows) All() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for rest, whole := []byte(r), true; whole && len(rest) > 0; {
			field := func(bias uint64) (data []byte) {
				length, n := binary.Uvarint(rest)
				if whole = whole && n > 0 && max(length, bias)-bias <= uint64(len(rest)-n); whole {
					if rest = rest[n:]; length >= bias {
						data, rest = rest[:length-bias], rest[length-bias:]
					}
				}
				return data
			}
			if row := (Row{string(field(0)), field(0), field(1)}); !whole {
				yield(Row{}, errRows)
			} else if !yield(row, nil) {
				return
			}
		}
	}
}

// Load applies the rows to a database, in one transaction.
func (r Rows) Load(db *bbolt.DB) error {
	return db.Update(func(bolt *bbolt.Tx) error {
		return Run(bolt, nil, func(tx *Tx) error {
			tx.Apply(r)
			return nil
		})
	})
}
