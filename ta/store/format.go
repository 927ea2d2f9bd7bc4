package store

import (
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
)

// Format is the version of the tables and their records. Raise it, and add a
// migration, for any change that an earlier program would misread or spoil.
const Format = 2

// migration takes a store from one format to the next, a step at a time. Each
// step is one commit, and so must do a bounded amount of work. It is given the
// mark that the step before it returned, or none at first, and returns none when
// all is done. After a crash, the first step that was not committed is run again.
type migration func(tx *tables.Tx, mark kv.Key) (next kv.Key, err error)

// migrations has each under the format that it starts from.
var migrations = map[int]migration{}

// CheckFormat refuses the format of a store that this program cannot open. What
// names the store.
func CheckFormat(what string, found int) error {
	if found > Format {
		return fmt.Errorf("%s has format %d and this umsd reads format %d; use the newer umsd", what, found, Format)
	}
	return nil
}

// migrate brings the store to a format. The first step's commit raises the number,
// so that no earlier program opens a store that is half way there.
func (s *Store) migrate(known map[int]migration, to int) error {
	for done := false; !done; {
		err := s.update(func(tx *tables.Tx) error {
			own, _ := tables.Identities.Get(tx.Tx, tables.OnlyRow)
			mark, resumed := tables.Migrating.Get(tx.Tx, tables.OnlyRow)
			if done = !resumed && own.Format == to; done {
				return nil
			}
			if !resumed {
				own.Format++
				s.config.Log.Warn("converting the store; an earlier umsd will not open it afterwards", "format", own.Format)
			}
			step, ok := known[own.Format-1]
			if !ok {
				return fmt.Errorf("%s has format %d, which no release wrote", File, own.Format-1)
			}
			next, err := step(tx, mark)
			if err != nil {
				return fmt.Errorf("converting %s to format %d, which the next start goes on with: %w", File, own.Format, err)
			}
			tx.Lists.Flush()
			tables.Identities.Put(tx.Tx, tables.OnlyRow, own)
			if len(next) > 0 {
				tables.Migrating.Put(tx.Tx, tables.OnlyRow, next)
			} else {
				tables.Migrating.Delete(tx.Tx, tables.OnlyRow)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
