package state

import (
	"iter"
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	fields  kv.Table[Field]     = "state"         // blinded table, row and column
	pending kv.Table[kv.Mark]   = "state-pending" // likewise: not yet in a record
	clock   kv.Table[tism.Time] = "state-clock"   // one row
)

var only = kv.Key{0}

// Map is one device's copy, within one transaction.
type Map struct {
	Tx *kv.Tx
	// Blinder hides rows and columns, which are names, in the keys of the cache.
	Blinder *Blinder
	Device  DeviceTag
	Now     tism.Time
}

// keyRoom is the length of a field's key: half of its table's blinded name, all of its
// row's, and half of its column's.
const keyRoom = 2 * len(Blinded{})

func (m Map) tableKey(table string) kv.Key {
	blinded := m.Blinder.Blind(table)
	return append(make(kv.Key, 0, keyRoom), blinded[:len(blinded)/2]...)
}

func (m Map) rowKey(table string, row []byte) kv.Key {
	blinded := m.Blinder.Blind(string(row))
	return append(m.tableKey(table), blinded[:]...)
}

func (m Map) fieldKey(table string, key Key) kv.Key {
	blinded := m.Blinder.Blind(key.Column)
	return append(m.rowKey(table, key.Row), blinded[:len(blinded)/2]...)
}

func (m Map) write(f Field) {
	latest, _ := clock.Get(m.Tx, only)
	f.Clock, f.Device = max(m.Now, latest+1), m.Device
	clock.Put(m.Tx, only, f.Clock)
	key := m.fieldKey(f.Table, f.Key)
	fields.Scatter(m.Tx, key, f)
	pending.Put(m.Tx, key, kv.Mark{})
}

// Merge takes in a record, and returns the fields that it changed.
func (m Map) Merge(record []byte) ([]Field, error) {
	var incoming, changed []Field
	if err := codec.Decode(record, &incoming); err != nil {
		return nil, err
	}
	latest, _ := clock.Get(m.Tx, only)
	for _, f := range incoming {
		key := m.fieldKey(f.Table, f.Key)
		if old, ok := fields.Get(m.Tx, key); !ok || f.Beats(old) {
			fields.Scatter(m.Tx, key, f)
			changed, latest = append(changed, f), max(latest+1, f.Clock)
		}
	}
	if len(changed) > 0 {
		clock.Put(m.Tx, only, latest)
	}
	return changed, nil
}

// Clock returns a time that rises with every change to the map.
func (m Map) Clock() tism.Time {
	latest, _ := clock.Get(m.Tx, only)
	return latest
}

// HasPending reports whether TakePending would return anything.
func (m Map) HasPending() bool { return pending.Any(m.Tx, nil) }

// TakePending returns records of what this device has written since last time.
func (m Map) TakePending() [][]byte {
	var written []Field
	for _, key := range pending.Keys(m.Tx, kv.Range{}) {
		f, _ := fields.Get(m.Tx, key)
		written = append(written, f)
		pending.Delete(m.Tx, key)
	}
	return pack(written)
}

// Snapshot returns records of some of the map, from just after a place in it,
// and the place to go on from, which is nil at the end. They merge like any
// others, and together make all that this copy had merged at first redundant.
func (m Map) Snapshot(after kv.Key) (records [][]byte, next kv.Key) {
	const step = 4000
	var some []Field
	for key, f := range fields.Scan(m.Tx, kv.Range{After: after, Limit: step}) {
		some, next = append(some, f), key
	}
	if len(some) < step {
		next = nil
	}
	return pack(some), next
}

// pack makes records that are each small enough to travel with their entry.
func pack(all []Field) [][]byte {
	var records [][]byte
	for len(all) > 0 {
		count, weight := 1, all[0].weight()
		for ; count < len(all) && weight+all[count].weight() <= tism.MaxSmall; count++ {
			weight += all[count].weight()
		}
		records, all = append(records, codec.Encode(all[:count])), all[count:]
	}
	return records
}

// Table is the name of a part of the map whose values are the CBOR of V.
type Table[V any] string

// Row returns the key of a row that has one field.
func Row[T ~string | ~[]byte](row T) Key { return Key{Row: []byte(row)} }

// Get returns a value, or the zero value and false.
func (t Table[V]) Get(m Map, key Key) (V, bool) {
	f, _ := t.Field(m, key)
	return t.Value(f)
}

// Field returns a field, with its clock.
func (t Table[V]) Field(m Map, key Key) (Field, bool) {
	return fields.Get(m.Tx, m.fieldKey(string(t), key))
}

// Value returns the value of a field, if the field is of this table.
func (t Table[V]) Value(f Field) (V, bool) {
	var value, zero V
	if f.Table != string(t) || codec.DecodeLoose(f.Value, &value) != nil {
		return zero, false
	}
	return value, true
}

// Set writes a value that wins over all that this device has seen.
func (t Table[V]) Set(m Map, key Key, value V) {
	m.write(Field{Table: string(t), Key: key, Value: codec.Encode(&value)})
}

// Init writes an initial value, unless there is a value already.
func (t Table[V]) Init(m Map, key Key, value V) {
	if !fields.Has(m.Tx, m.fieldKey(string(t), key)) {
		m.write(Field{Table: string(t), Key: key, Value: codec.Encode(&value), Initial: true})
	}
}

// All visits the table in no useful order. The map must not change meanwhile.
func (t Table[V]) All(m Map) iter.Seq2[Key, V] { return t.scan(m, m.tableKey(string(t))) }

// Columns is All for one row.
func (t Table[V]) Columns(m Map, row []byte) iter.Seq2[Key, V] {
	return t.scan(m, m.rowKey(string(t), row))
}

// Count returns how many fields a row has.
func (t Table[V]) Count(m Map, row []byte) int {
	return fields.Count(m.Tx, kv.Range{Prefix: m.rowKey(string(t), row)})
}

// Fields returns those of one row, in order of column.
func (t Table[V]) Fields(m Map, row []byte) []Field {
	found := fields.Values(m.Tx, kv.Range{Prefix: m.rowKey(string(t), row)})
	slices.SortFunc(found, func(a, b Field) int { return strings.Compare(a.Column, b.Column) })
	return found
}

func (t Table[V]) scan(m Map, prefix kv.Key) iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		for _, f := range fields.Scan(m.Tx, kv.Range{Prefix: prefix}) {
			if value, ok := t.Value(f); ok && !yield(f.Key, value) {
				return
			}
		}
	}
}

// Snapshot returns records of the whole table.
func (t Table[V]) Snapshot(m Map) [][]byte {
	return pack(fields.Values(m.Tx, kv.Range{Prefix: m.tableKey(string(t))}))
}
