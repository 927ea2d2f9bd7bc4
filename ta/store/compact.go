package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"go.etcd.io/bbolt"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
)

// compactingSuffix ends the name of the new file, until it is whole.
const compactingSuffix = ".compacting"

// Compacted gives the size of the database's file.
type Compacted struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

// Compact replaces the database of a stopped agent with a copy that has no free
// pages. The old file is not written to, and is replaced by one rename.
func Compact(ctx context.Context, dir string) (sizes Compacted, err error) {
	path := filepath.Join(dir, File)
	info, err := os.Stat(path)
	if err != nil {
		return sizes, err
	}
	// Damage can be mended only where it is. A copy would lack the rows that it hides.
	if flaws, err := kv.Survey(ctx, path, leastWait); err != nil {
		return sizes, explainOpening(path, err)
	} else if len(flaws) > 0 {
		return sizes, fmt.Errorf("%s is damaged (%s), and a copy could lose more; run `umsd check --mend` first", File, flaws[0])
	}
	old, _, err := openFile(dir, 0)
	if err != nil {
		return sizes, err
	}
	defer old.Close() // Its lock keeps a server out until the end.
	free, err := FreeIn(dir)
	if err == nil {
		err = fitToCompact(old, free)
	}
	if err != nil {
		return sizes, err
	}
	file, err := os.OpenFile(path+compactingSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, info.Mode())
	if err != nil {
		return sizes, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := copyRows(ctx, old, file.Name())
	if err != nil {
		return sizes, fmt.Errorf("copying %s, which is as it was: %w", File, err)
	}
	if err := file.Truncate(size); err != nil {
		return sizes, err
	}
	return Compacted{info.Size(), size}, durable.Commit(file, path)
}

// fitToCompact refuses a format that it may misread, and a copy that there is no room for.
func fitToCompact(db *bbolt.DB, free int64) error {
	return db.View(func(bolt *bbolt.Tx) error {
		err := kv.Run(bolt, nil, func(tx *kv.Tx) error {
			own, _ := tables.Identities.Get(tx, tables.OnlyRow)
			return CheckFormat(File, own.Format)
		})
		if err != nil {
			return err
		}
		if need := bolt.Size() - int64(db.Stats().FreePageN*db.Info().PageSize); need > free {
			return fmt.Errorf("the copy may need %s, and the disk has %s free; make room, or back up to another disk and restore, which compacts too",
				humanize.IBytes(uint64(need)), humanize.IBytes(uint64(free)))
		}
		return nil
	})
}

// copyRows fills a new database, and returns how much of its file is in use.
func copyRows(ctx context.Context, from *bbolt.DB, path string) (size int64, err error) {
	to, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	dump := &Dump{new(kv.Dumps).Start(from), new(atomic.Bool)}
	for exact := false; !exact; {
		var rows kv.Rows
		if rows, exact, err = dump.Next(); err == nil {
			err = cmp.Or(ctx.Err(), rows.Load(to))
		}
		if err != nil {
			return 0, err
		}
	}
	err = to.View(func(tx *bbolt.Tx) error {
		size = tx.Size()
		return nil
	})
	return size, err
}
