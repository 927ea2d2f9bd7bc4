package kv_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

const notes kv.Table[string] = "notes"

type database struct {
	*bbolt.DB
	cipher *keys.Cipher
}

func open(t *testing.T, cipher *keys.Cipher) database {
	db := check.Sure(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{NoSync: true, PageSize: 1024}))
	t.Cleanup(func() { db.Close() })
	return database{db, cipher}
}

func (d database) do(f func(*kv.Tx)) error {
	return d.Update(func(bolt *bbolt.Tx) error {
		return kv.Run(bolt, d.cipher, func(tx *kv.Tx) error { f(tx); return nil })
	})
}

// selected is what a range means, worked out from a plain map.
func selected(model map[string]string, r kv.Range) []string {
	found := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(key string) bool {
		after := string(r.After)
		return !strings.HasPrefix(key, string(r.Prefix)) || r.After != nil && (key == after || (key < after) != r.Backward)
	})
	if r.Backward {
		slices.Reverse(found)
	}
	if r.Limit > 0 {
		return found[:min(len(found), r.Limit)]
	}
	return found
}

// randomKey draws from few bytes, so that keys are often prefixes of each other.
func randomKey(random *rand.Rand, least, most int) kv.Key {
	var key kv.Key
	for range least + random.IntN(most-least+1) {
		key = append(key, "\x00\x01\xfe\xff"[random.IntN(4)])
	}
	return key
}

func TestRangesAgreeWithAPlainMap(t *testing.T) {
	for seed := range uint64(8) {
		db, random, model := open(t, nil), rand.New(rand.NewPCG(seed, 0)), map[string]string{}
		for range 12 {
			check.Is(t, "transaction", db.do(func(tx *kv.Tx) {
				for range random.IntN(2) * 150 {
					key := randomKey(random, 1, 5)
					model[string(key)] = strings.Repeat("v", random.IntN(200))
					notes.Put(tx, key, model[string(key)])
				}
				// Deleting a whole prefix leaves empty pages until the commit.
				for _, key := range selected(model, kv.Range{Prefix: randomKey(random, 0, 2)}) {
					delete(model, key)
					notes.Delete(tx, kv.Key(key))
				}
				for range 40 {
					r := kv.Range{Prefix: randomKey(random, 0, 2), After: randomKey(random, 0, 3), Backward: random.IntN(2) == 0, Limit: random.IntN(3) * 5}
					if want := selected(model, r); !agrees(tx, r, model, want) {
						t.Fatalf("seed %d: %+v gives %q, want %q", seed, r, notes.Keys(tx, r), want)
					}
				}
			}), nil)
		}
	}
}

func agrees(tx *kv.Tx, r kv.Range, model map[string]string, want []string) bool {
	return notes.Count(tx, r) == len(want) &&
		slices.EqualFunc(notes.Keys(tx, r), want, func(got kv.Key, key string) bool { return string(got) == key }) &&
		slices.EqualFunc(notes.Values(tx, r), want, func(got, key string) bool { return got == model[key] })
}

func TestAFailureStopsAndUndoesTheTransaction(t *testing.T) {
	db, first := open(t, nil), errors.New("first")
	check.Is(t, "doomed", db.do(func(tx *kv.Tx) {
		notes.Put(tx, kv.Word("a"), "kept?")
		tx.Fail(first)
		tx.Fail(errors.New("second"))
		notes.Put(tx, kv.Word("b"), "written?")
		check.Equal(t, "writes", tx.Writes(), 1)
	}), first)
	check.Is(t, "next", db.do(func(tx *kv.Tx) { check.Equal(t, "any key", notes.Any(tx, nil), false) }), nil)
}

func TestSealedValuesAreHiddenAndBoundToTheirPlace(t *testing.T) {
	cipher, here := keys.Secret{1}.Cipher("test"), kv.Word("here")
	db := open(t, &cipher)
	check.Is(t, "put and get", db.do(func(tx *kv.Tx) {
		notes.Put(tx, here, "private")
		got, _ := notes.Get(tx, here)
		check.Equal(t, "value", got, "private")
	}), nil)
	check.Equal(t, "on disk", bytes.Contains(check.Sure(os.ReadFile(db.Path())), []byte("private")), false)
	for table, key := range map[kv.Table[string]]kv.Key{notes: kv.Word("there"), "others": here} {
		check.Is(t, "copy", db.Update(func(bolt *bbolt.Tx) error {
			return check.Sure(bolt.CreateBucketIfNotExists([]byte(table))).Put(key, bolt.Bucket([]byte(notes)).Get(here))
		}), nil)
		check.Is(t, "a copy in "+string(table), db.do(func(tx *kv.Tx) { table.Get(tx, key) }), keys.ErrOpen)
	}
}

func TestListsAreKeptApartAndLast(t *testing.T) {
	db, a, b, id := open(t, nil), [32]byte{1}, [32]byte{2}, contentlist.ID{39: 1}
	check.Is(t, "write", db.do(func(tx *kv.Tx) {
		lists := kv.NewLists(tx)
		lists.Add(a, id)
		lists.Add(b, id)
		lists.Remove(b, id)
		lists.Flush()
	}), nil)
	check.Is(t, "read", db.do(func(tx *kv.Tx) {
		lists := kv.NewLists(tx)
		check.Equal(t, "new to the first", check.Sure(lists.Of(a).Add(id)), false)
		check.Equal(t, "new to the second", check.Sure(lists.Of(b).Add(id)), true)
	}), nil)
}
