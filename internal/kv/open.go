package kv

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"
)

// ErrDamaged marks a file that bbolt cannot find its way in.
var ErrDamaged = errors.New("cut short or damaged")

// Open is [bbolt.Open] that refuses a file which has lost its end. bbolt maps
// the file, and would end the program on touching a page that is not there.
func Open(path string, options *bbolt.Options) (db *bbolt.DB, err error) {
	err = guard(func() error {
		if db, err = bbolt.Open(path, 0o600, options); err != nil {
			return err
		}
		return db.View(func(tx *bbolt.Tx) error {
			info, err := os.Stat(path)
			if err == nil && info.Size() < tx.Size() {
				return ErrDamaged
			}
			return err
		})
	})
	if err != nil && db != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, err
}

// guard turns bbolt's panic or fault over a bad page into an [ErrDamaged].
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%.100v)", ErrDamaged, cause)
		}
	}()
	return use()
}
