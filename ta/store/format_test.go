package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

func (r *rig) format() int {
	return inspect(r, func(tx *tx) int {
		own, _ := identities.Get(tx.Tx, only)
		return own.Format
	})
}

func TestEveryFormatSinceTheFirstHasItsMigration(t *testing.T) {
	const first = 2
	for from := first; from < Format; from++ {
		check.Equal(t, fmt.Sprint("the migration from ", from, " exists"), migrations[from] != nil, true)
	}
	check.Equal(t, "migrations", len(migrations), Format-first)
}

func TestAMigrationGoesOnWhereItWasCutOff(t *testing.T) {
	r := newRig(t)
	names := []keys.Name{"a", "b", "c", "d", "e"}
	for _, name := range names {
		r.join(name, 1<<20)
	}
	errCut, steps := errors.New("cut off"), 0
	// Doubling shows any row that is converted twice, or not at all.
	double := func(tx *tx, mark kv.Key) (next kv.Key, _ error) {
		for _, next = range accounts.Keys(tx.Tx, kv.Range{After: mark, Limit: 2}) {
			a, _ := accounts.Get(tx.Tx, next)
			a.Quota *= 2
			accounts.Put(tx.Tx, next, a)
		}
		if steps++; steps%2 == 1 {
			return nil, errCut
		}
		return next, nil
	}
	known := map[int]migration{Format: double, Format + 1: double}

	check.Is(t, "the first step", r.migrate(known, Format+2), errCut)
	check.Equal(t, "the format while nothing is committed", r.format(), Format)
	check.Is(t, "the second step", r.migrate(known, Format+2), errCut)
	check.Equal(t, "the format half way", r.format(), Format+1)
	for err := errCut; err != nil; err = r.migrate(known, Format+2) {
		check.Is(t, "a later step", err, errCut)
	}
	check.Equal(t, "the format", r.format(), Format+2)
	for _, name := range names {
		check.Equal(t, "the quota of "+string(name), check.Sure(r.Account(name)).Quota, 4<<20)
	}

	want := fmt.Sprintf("store.db has format %d and this umsd reads format %d", Format+2, Format)
	if err := r.prepare(); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("this program says %v", err)
	}
}
