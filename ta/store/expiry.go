package store

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/tism"
)

// Expire does some of the chores that are due. Its result is how many; repeat
// it until that is zero.
type Expire struct{}

// Apply implements [Command].
func (Expire) Apply(tx *tables.Tx) (int, error) {
	const step = 500
	done, before := 0, tx.Writes()
	for _, key := range tables.Deadlines.Keys(tx.Tx, kv.Range{Limit: step}) {
		if tism.Time(binary.BigEndian.Uint64(key)) > tx.Now || tx.Writes()-before > tables.MaxWrites {
			break
		}
		tables.Deadlines.Delete(tx.Tx, key)
		tx.DoChore(tables.Chore(key[tables.TimeSize]), key[tables.TimeSize+1:])
		done++
	}
	return done + tx.Bulletins().Expire(step) + tx.Records().ExpireClaims(step), nil
}
