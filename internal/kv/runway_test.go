package kv_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/kv"
)

func TestARunwayOverwritesNothing(t *testing.T) {
	db, err := kv.Open(filepath.Join(t.TempDir(), "db"), &bbolt.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// Some values are larger than the runway.
	value := func(i int) []byte { return bytes.Repeat([]byte{byte(i) | 1}, i*i*i%700_000) }
	const count = 150
	var runway kv.Runway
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
