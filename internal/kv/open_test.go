package kv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
)

func TestAFileThatLostItsEndIsRefused(t *testing.T) {
	whole := filepath.Join(t.TempDir(), "whole")
	db, err := Open(whole, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = db.Update(func(bolt *bbolt.Tx) error {
		return Run(bolt, nil, func(tx *Tx) error {
			Table[[]byte]("t").Put(tx, Key{1}, make([]byte, 1<<20))
			return nil
		})
	})
	data, unread := os.ReadFile(whole)
	if err := errors.Join(err, unread, db.Close()); err != nil {
		t.Fatal(err)
	}
	for _, readOnly := range []bool{true, false} {
		for _, size := range []int{len(data) / 16, len(data) / 4} {
			path := filepath.Join(t.TempDir(), "cut")
			if err := os.WriteFile(path, data[:size], 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Open(path, &bbolt.Options{ReadOnly: readOnly}); !errors.Is(err, ErrDamaged) {
				t.Errorf("%d of %d bytes, read-only %v: %v", size, len(data), readOnly, err)
			}
		}
	}
}
