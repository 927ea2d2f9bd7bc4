package kv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
)

const scrubbed Table[[]byte] = "t"

type scrubRig struct {
	*testing.T
	*Scrubber
	db *bbolt.DB
}

func newScrubRig(t *testing.T) *scrubRig {
	// Small pages make long lists of them cheap.
	options := bbolt.Options{NoSync: true, PageSize: 1024, FreelistType: bbolt.FreelistMapType, InitialMmapSize: 1 << 28}
	db, runway, err := OpenWithRunway(filepath.Join(t.TempDir(), "db"), options)
	r := &scrubRig{T: t, Scrubber: runway.Scrubber(), db: db}
	r.must(err)
	t.Cleanup(func() { db.Close() })
	return r
}

func (r *scrubRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// set gives a key a value, or with none deletes it.
func (r *scrubRig) set(key byte, value []byte) {
	r.must(r.db.Update(func(bolt *bbolt.Tx) error {
		return Run(bolt, nil, func(tx *Tx) error {
			if scrubbed.Delete(tx, Key{key}); value != nil {
				scrubbed.Put(tx, Key{key}, value)
			}
			return nil
		})
	}))
}

func (r *scrubRig) finish() (steps int) {
	for ; (r.wanted || r.next != 0) && steps < 100; steps++ {
		r.must(r.Step(r.db))
	}
	return steps
}

func (r *scrubRig) file() []byte {
	data, err := os.ReadFile(r.db.Path())
	r.must(err)
	return data
}

// holds checks that a snapshot has exactly some values.
func (r *scrubRig) holds(bolt *bbolt.Tx, want map[byte][]byte) error {
	return Run(bolt, nil, func(tx *Tx) error {
		for key := range byte(32) {
			if got, _ := scrubbed.Get(tx, Key{key}); !bytes.Equal(got, want[key]) {
				return fmt.Errorf("value %d has changed", key)
			}
		}
		return nil
	})
}

func TestAScrubTakesWhatWasDeletedAndNothingElse(t *testing.T) {
	r, chance := newScrubRig(t), rand.New(rand.NewPCG(5, 5))
	kept := map[byte][]byte{}
	var marks, gone [32][][]byte
	for step := range 400 {
		key, mark := byte(chance.IntN(32)), fmt.Appendf(nil, "<value %d>", step)
		gone[key], marks[key] = append(gone[key], marks[key]...), nil
		if delete(kept, key); chance.IntN(3) > 0 {
			kept[key], marks[key] = bytes.Repeat(mark, 1+chance.IntN(300)), [][]byte{mark}
		}
		r.set(key, kept[key])
		if r.Want(); chance.IntN(8) == 0 {
			r.finish()
			r.must(r.db.View(func(bolt *bbolt.Tx) error { return r.holds(bolt, kept) }))
		}
	}
	r.finish()
	r.must(r.db.View(func(bolt *bbolt.Tx) error { return <-bolt.Check() }))
	file := r.file()
	for key := range gone {
		for _, mark := range gone[key] {
			if bytes.Contains(file, mark) {
				t.Errorf("%s is still in the file", mark)
			}
		}
	}

	// bbolt falls back on either meta page if the other is damaged.
	for meta := range metaPages {
		damaged, path := bytes.Clone(file), filepath.Join(t.TempDir(), "db")
		damaged[meta*r.db.Info().PageSize+freelistAt] ^= 1
		r.must(os.WriteFile(path, damaged, 0o600))
		db, err := Open(path, &bbolt.Options{PageSize: r.db.Info().PageSize})
		r.must(err)
		r.must(db.View(func(bolt *bbolt.Tx) error { return <-bolt.Check() }))
		r.must(db.View(func(bolt *bbolt.Tx) error { return r.holds(bolt, kept) }))
		r.must(db.Close())
	}
}

func TestAScrubWaitsForAReader(t *testing.T) {
	r, secret := newScrubRig(t), bytes.Repeat([]byte("<secret>"), 500)
	r.set(1, secret)
	reader, err := r.db.Begin(false)
	r.must(err)
	r.set(1, nil)
	r.Want()
	for range 3 {
		r.must(r.Step(r.db))
	}
	r.must(r.holds(reader, map[byte][]byte{1: secret}))
	r.must(reader.Rollback())
	if r.finish(); bytes.Contains(r.file(), secret[:8]) {
		t.Error("the secret outlasts its reader")
	}
}

func TestALongScrubGoesInStepsBetweenCommits(t *testing.T) {
	r, mark := newScrubRig(t), []byte("<secret>")
	r.set(1, bytes.Repeat(mark, (longList+1000)*r.db.Info().PageSize/len(mark)))
	r.set(1, nil)
	r.Want()
	kept := map[byte][]byte{}
	for key := byte(2); key < 8; key++ {
		r.must(r.Step(r.db))
		kept[key] = bytes.Repeat([]byte{key}, 1000)
		r.set(key, kept[key])
	}
	if steps := r.finish(); steps < 2 || bytes.Contains(r.file(), mark) {
		t.Errorf("after %d more steps, the secret is in the file: %v", steps, bytes.Contains(r.file(), mark))
	}
	r.must(r.db.View(func(bolt *bbolt.Tx) error { return r.holds(bolt, kept) }))
}

func TestAScrubSparesAFileThatTakesTheDatabasesPlace(t *testing.T) {
	r := newScrubRig(t)
	r.set(1, bytes.Repeat([]byte("mail"), 5000))
	r.set(1, nil)
	r.set(2, nil)
	restored := r.file()
	r.must(os.Rename(r.db.Path(), r.db.Path()+".old"))
	r.must(os.WriteFile(r.db.Path(), restored, 0o600))
	r.Want()
	if r.finish(); !bytes.Equal(r.file(), restored) {
		t.Error("the restored file has changed")
	}
}
