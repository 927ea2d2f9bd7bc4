package kv_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/kv"
)

func TestARunwayOverwritesNothing(t *testing.T) {
	db, runway, err := kv.OpenWithRunway(filepath.Join(t.TempDir(), "db"), bbolt.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// Some values are larger than the runway.
	value := func(i int) []byte { return bytes.Repeat([]byte{byte(i) | 1}, i*i*i%700_000) }
	const count = 150
	for i := 0; i < count && err == nil; i++ {
		err = db.Update(func(tx *bbolt.Tx) error {
			defer runway.Extend(tx)
			bucket, err := tx.CreateBucket(fmt.Append(nil, i))
			if err != nil {
				return err
			}
			return bucket.Put([]byte("key"), value(i))
		})
	}
	err = errors.Join(err, db.View(func(tx *bbolt.Tx) error {
		for i := range count {
			if !bytes.Equal(tx.Bucket(fmt.Append(nil, i)).Get([]byte("key")), value(i)) {
				return fmt.Errorf("value %d has changed", i)
			}
		}
		return <-tx.Check()
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunwaySparesAFileThatTakesTheDatabasesPlace(t *testing.T) {
	path, restored := filepath.Join(t.TempDir(), "db"), bytes.Repeat([]byte("mail"), 1<<18)
	db, runway, err := kv.OpenWithRunway(path, bbolt.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = errors.Join(os.Rename(path, path+".old"), os.WriteFile(path, restored, 0o600))
	err = errors.Join(err, db.Update(func(tx *bbolt.Tx) error { runway.Extend(tx); return nil }))
	if now, _ := os.ReadFile(path); err != nil || !bytes.Equal(now, restored) {
		t.Fatalf("the restored file has changed; error %v", err)
	}
}
