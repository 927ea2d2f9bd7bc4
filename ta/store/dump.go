package store

import (
	"sync/atomic"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/tism"
)

// A batch of a dump ends once it has so many bytes, or names so many large bodies.
// Whoever copies those is not back for the next batch until then.
const (
	batchSize   = 4 << 20
	batchBodies = 64
)

// Dump is a reading of all the store's rows, beside which commands go on.
type Dump struct {
	*kv.Dump
	// damage is set once it has met any, which has a running agent mend the store.
	damage *atomic.Bool
}

// Dump starts one. Close it afterwards.
func (s *Store) Dump() *Dump { return &Dump{s.dumps.Start(s.db), &s.flawed} }

// Next returns a batch of rows. Exact is as in [kv.Dump.Step].
func (d *Dump) Next() (rows kv.Rows, exact bool, err error) {
	bodies, flawed := 0, d.Flawed()
	exact, err = d.Step(func(row kv.Row) bool {
		if _, ok := BodyOf(row); ok && row.Value != nil {
			bodies++
		}
		rows = rows.With(row)
		return len(rows) < batchSize && bodies < batchBodies
	})
	if d.Flawed() && !flawed {
		d.damage.Store(true)
	}
	return rows, exact, err
}

// BodyOf returns the large body that a row says is on disk or, if the row has no
// value, is there no longer. For any other row it returns false.
func BodyOf(row kv.Row) (tism.ID, bool) {
	if row.Table != string(tables.Whole) || len(row.Key) != len(tism.ID{}) {
		return tism.ID{}, false
	}
	return tism.ID(row.Key), true
}
