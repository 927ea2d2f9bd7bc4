// Package kv gives typed tables over bbolt.
//
// A [Tx] remembers its first failure and then does nothing more, so code that
// uses tables reads as plain logic; [Run] reports that failure, which also
// rolls the transaction back.
package kv

import (
	"cmp"

	"go.etcd.io/bbolt"

	"example.org/ums/keys"
)

// Tx is a transaction. It is not safe for concurrent use.
type Tx struct {
	bolt    *bbolt.Tx
	cipher  *keys.Cipher
	flawed  bool
	buckets map[string]*bbolt.Bucket
	writes  int
	err     error
	dumps   *Dumps   // nil unless they watch it
	writing *Writing // nil unless it is recorded
}

// Run calls f within a bbolt transaction. With a cipher, every value of every
// [Table] is sealed, and bound to its place. Without one, it has checksums.
func Run(bolt *bbolt.Tx, cipher *keys.Cipher, f func(*Tx) error) error {
	tx := &Tx{bolt: bolt, cipher: cipher, buckets: map[string]*bbolt.Bucket{}}
	err := f(tx)
	return cmp.Or(tx.err, err)
}

// Fail dooms the transaction, unless err is nil.
func (tx *Tx) Fail(err error) { tx.err = cmp.Or(tx.err, err) }

// Err returns the failure that has doomed the transaction, if any.
func (tx *Tx) Err() error { return tx.err }

// Writes counts the changes made so far.
func (tx *Tx) Writes() int { return tx.writes }

// bucket returns nil for one that was never written, and after a failure.
func (tx *Tx) bucket(name string) *bbolt.Bucket {
	if tx.err != nil {
		return nil
	}
	if tx.buckets[name] == nil {
		tx.buckets[name] = tx.bolt.Bucket([]byte(name))
	}
	return tx.buckets[name]
}

func (tx *Tx) get(name string, key []byte) []byte {
	if bucket := tx.bucket(name); bucket != nil {
		return bucket.Get(key)
	}
	return nil
}

func (tx *Tx) put(name string, key, value []byte) {
	if tx.bucket(name) == nil && tx.err == nil {
		tx.buckets[name], tx.err = tx.bolt.CreateBucket([]byte(name))
	}
	if bucket := tx.bucket(name); bucket != nil {
		// Most keys start with a time, so a page once passed is seldom split.
		bucket.FillPercent = 0.9
		tx.wrote(Row{name, key, value})
		tx.Fail(bucket.Put(key, value))
	}
}

func (tx *Tx) delete(name string, key []byte) {
	if tx.get(name, key) != nil {
		tx.wrote(Row{Table: name, Key: key})
		tx.Fail(tx.bucket(name).Delete(key))
	}
}
