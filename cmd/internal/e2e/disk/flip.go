package disk

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"go.etcd.io/bbolt"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/store"
	"example.org/ums/tism"
)

// Flip inverts some bits of one byte of a file, durably. Like the other flips it
// works on any disk. A second flip of the same bits undoes it.
func Flip(t testing.TB, path string, at int64, bits byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check.OK(t, err)
	defer file.Close()
	one := make([]byte, 1)
	check.OK(t, check.Err(file.ReadAt(one, at)))
	one[0] ^= bits
	check.OK(t, check.Err(file.WriteAt(one, at)))
	check.OK(t, file.Sync())
}

// SomeBits returns a byte that is not zero.
func SomeBits(chance *rand.Rand) byte { return byte(1 + chance.IntN(255)) }

// Bodies returns the messages that have a whole chunk file in a data directory.
func Bodies(t testing.TB, dir string) (ids []tism.ID) {
	t.Helper()
	for _, file := range check.Must(os.ReadDir(filepath.Join(dir, "bodies")))(t) {
		if id, err := tism.ParseID(file.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// FlipChunk damages a byte of a message's chunk file. The server may be running.
func FlipChunk(t testing.TB, dir string, id tism.ID, chance *rand.Rand) {
	t.Helper()
	path := filepath.Join(dir, "bodies", id.String())
	Flip(t, path, chance.Int64N(check.Must(os.Stat(path))(t).Size()), SomeBits(chance))
}

// Row is where a row lies in a store's file: its key at At, and then its value.
type Row struct {
	Key      []byte
	At, Size int64
}

// Rows returns those of a table in a data directory whose server is stopped. It
// may find none in a table of under a kilobyte, which bbolt reads from a copy.
func Rows(t testing.TB, dir, table string) (rows []Row) {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(dir, store.File), 0, &bbolt.Options{ReadOnly: true, Timeout: rig.Patience})
	check.OK(t, err)
	defer db.Close()
	check.OK(t, db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(table))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error {
			if at := int64(uintptr(unsafe.Pointer(&key[0])) - db.Info().Data); 0 < at && at < tx.Size() {
				rows = append(rows, Row{slices.Clone(key), at, int64(len(key) + len(value))})
			}
			return nil
		})
	}))
	return rows
}

// FlipValue damages a byte of the row's value.
func (r Row) FlipValue(t testing.TB, dir string, chance *rand.Rand) {
	t.Helper()
	key := int64(len(r.Key))
	Flip(t, filepath.Join(dir, store.File), r.At+key+chance.Int64N(r.Size-key), SomeBits(chance))
}
