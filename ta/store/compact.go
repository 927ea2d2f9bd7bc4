package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"go.etcd.io/bbolt"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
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
	old, _, err := openFile(dir, 0)
	if err != nil {
		return sizes, err
	}
	defer old.Close() // Its lock keeps a server out until the end.
	if err := fitToCompact(old, dir); err != nil {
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

// fitToCompact refuses what a copy could make worse, or has no room for.
func fitToCompact(db *bbolt.DB, dir string) error {
	free, err := (&Store{config: Config{Dir: dir}}).Free()
	if err != nil {
		return err
	}
	return db.View(func(bolt *bbolt.Tx) error {
		err := kv.Run(bolt, nil, func(tx *kv.Tx) error {
			own, _ := identities.Get(tx, only)
			return CheckFormat(File, own.Format)
		})
		if err != nil {
			return err
		}
		if need := bolt.Size() - int64(db.Stats().FreePageN*db.Info().PageSize); need > free {
			return fmt.Errorf("the copy may need %s, and the disk has %s free; make room, or back up to another disk and restore, which compacts too",
				humanize.IBytes(uint64(need)), humanize.IBytes(uint64(free)))
		}
		for fault := range bolt.Check(bbolt.WithKVStringer(bbolt.HexKVStringer())) {
			err = fmt.Errorf("%s is damaged (%.200v), and a copy could lose more; see `umsd check`", File, fault)
		}
		return err
	})
}

// copyRows fills a new database, and returns how much of its file is in use.
func copyRows(ctx context.Context, from *bbolt.DB, path string) (size int64, err error) {
	to, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	dump := &Dump{new(kv.Dumps).Start(from)}
	for exact := false; !exact; {
		var rows kv.Rows
		if rows, exact, err = dump.Next(); err == nil {
			err = cmp.Or(ctx.Err(), checkRows(rows), rows.Load(to))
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

// checkRows refuses a damaged row, which could be mended only where it is.
func checkRows(rows kv.Rows) error {
	for row := range rows.All() {
		if !row.Sound() {
			return fmt.Errorf("a row of table %.40q is damaged; run `umsd check` first", row.Table)
		}
	}
	return nil
}
