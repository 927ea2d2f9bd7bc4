package kv_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
)

func contents(t *testing.T, d database) map[string]string {
	all := map[string]string{}
	check.OK(t, d.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(table []byte, rows *bbolt.Bucket) error {
			return rows.ForEach(func(key, value []byte) error {
				all[fmt.Sprintf("%s %x", table, key)] = string(value)
				return nil
			})
		})
	}))
	return all
}

func TestADumpOfAChangingDatabaseIsExactWhenItSaysSo(t *testing.T) {
	for seed := range uint64(20) {
		random, from, to := rand.New(rand.NewPCG(seed, 0)), open(t, nil), open(t, nil)
		var dumps kv.Dumps
		change := func(count, tables int) {
			check.OK(t, from.do(func(tx *kv.Tx) {
				dumps.Watch(tx)
				for range count {
					table, key := kv.Table[int](fmt.Sprint("t", random.IntN(tables)*7%10)), randomKey(random, 1, 3)
					if random.IntN(3) == 0 {
						table.Delete(tx, key)
					} else {
						table.Put(tx, key, random.Int())
					}
				}
			}))
		}
		change(300, 3)
		dump, inexact := dumps.Start(from.DB), 0
		for exacts := 0; exacts < 5; change(random.IntN(16), 6) {
			var rows kv.Rows
			taken := 0
			exact, err := dump.Step(func(row kv.Row) bool {
				rows, taken = rows.With(row), taken+1
				return taken < 12
			})
			check.OK(t, err)
			check.OK(t, rows.Load(to.DB))
			check.Equal(t, "transactions left open", from.Stats().OpenTxN, 0)
			if !exact {
				inexact++
			} else if exacts++; !maps.Equal(contents(t, from), contents(t, to)) {
				t.Fatalf("seed %d: the copy differs", seed)
			}
		}
		dump.Close()
		check.Equal(t, "it took several steps", inexact > 1, true)
	}
}

func FuzzRows(f *testing.F) {
	f.Add([]byte(kv.Rows{}.With(kv.Row{Table: "t", Key: kv.Key("k"), Value: []byte{}}).With(kv.Row{Table: "t", Key: kv.Key("k")})))
	f.Add([]byte{1, 't', 200})
	f.Fuzz(func(t *testing.T, data []byte) {
		for row, err := range kv.Rows(data).All() {
			for again, againErr := range (kv.Rows{}).With(row).All() {
				if err == nil && (againErr != nil || fmt.Sprintf("%#v", again) != fmt.Sprintf("%#v", row)) {
					t.Fatalf("%#v came back as %#v, %v", row, again, againErr)
				}
			}
		}
	})
}
