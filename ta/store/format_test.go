package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
)

func (r *rig) format() int {
	return inspect(r, func(tx *tables.Tx) int {
		own, _ := tables.Identities.Get(tx.Tx, tables.OnlyRow)
		return own.Format
	})
}

func TestEveryFormatSinceTheFirstHasItsMigration(t *testing.T) {
	const first = 2
	for from := first; from < store.Format; from++ {
		check.Equal(t, fmt.Sprint("the migration from ", from, " exists"), store.Migrations[from] != nil, true)
	}
	check.Equal(t, "migrations", len(store.Migrations), store.Format-first)
}

func TestAMigrationGoesOnWhereItWasCutOff(t *testing.T) {
	r := newRig(t)
	names := []keys.Name{"a", "b", "c", "d", "e"}
	for _, name := range names {
		r.join(name, 1<<20)
	}
	errCut, steps := errors.New("cut off"), 0
	// Doubling shows any row that is converted twice, or not at all.
	double := func(tx *tables.Tx, mark kv.Key) (next kv.Key, _ error) {
		for _, next = range tables.Accounts.Keys(tx.Tx, kv.Range{After: mark, Limit: 2}) {
			a, _ := tables.Accounts.Get(tx.Tx, next)
			a.Quota *= 2
			tables.Accounts.Put(tx.Tx, next, a)
		}
		if steps++; steps%2 == 1 {
			return nil, errCut
		}
		return next, nil
	}
	known := map[int]store.Migration{store.Format: double, store.Format + 1: double}

	check.Is(t, "the first step", r.Migrate(known, store.Format+2), errCut)
	check.Equal(t, "the format while nothing is committed", r.format(), store.Format)
	check.Is(t, "the second step", r.Migrate(known, store.Format+2), errCut)
	check.Equal(t, "the format half way", r.format(), store.Format+1)
	for err := errCut; err != nil; err = r.Migrate(known, store.Format+2) {
		check.Is(t, "a later step", err, errCut)
	}
	check.Equal(t, "the format", r.format(), store.Format+2)
	for _, name := range names {
		check.Equal(t, "the quota of "+string(name), check.Sure(users.Account(r.Store, name)).Quota, 4<<20)
	}

	want := fmt.Sprintf("store.db has format %d and this umsd reads format %d", store.Format+2, store.Format)
	if err := r.Prepare(); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("this program says %v", err)
	}
}
