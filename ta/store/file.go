package store

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"example.org/ums/internal/kv"
)

// readyFile makes it safe to open the database for writing, and returns what that
// took. With a wrong link or list of free pages, each commit would destroy more.
func readyFile(config Config) (mended []kv.Flaw, err error) {
	if free, err := FreeIn(config.Dir); err == nil && free < config.Headroom {
		new(reserve).tend(config, free)
	}
	path := filepath.Join(config.Dir, File)
	mended, left, err := kv.Prepare(path, max(config.Wait, leastWait))
	if err != nil {
		return nil, explainOpening(path, err)
	}
	for _, flaw := range mended {
		config.Log.Error("damage was mended; the disk may be failing", "damage", flaw)
	}
	if at := slices.IndexFunc(left, kv.Flaw.Dangerous); at >= 0 {
		return nil, fmt.Errorf("%s is damaged beyond mending (%s); keep it, and use `umsd restore` in a new directory: devices and mirrors then put back what the backup lacks", path, left[at])
	}
	for _, flaw := range left {
		config.Log.Error("the store is damaged; run umsd check --mend", "damage", flaw)
	}
	return mended, nil
}

// mapSize is address space, not memory. bbolt cannot map more while a long read
// is under way, and writes would wait for it.
const mapSize = min(8<<30, math.MaxInt/4)

// ErrInUse marks a store that another process has open.
var ErrInUse = errors.New("another umsd is using this data directory")

// leastWait stands for none, since to bbolt a zero means for ever.
const leastWait = time.Millisecond

func explainOpening(path string, err error) error {
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrInUse
	case errors.Is(err, kv.ErrDamaged):
		return fmt.Errorf("%s is %w; keep it, and put back a whole copy", path, err)
	}
	return fmt.Errorf("opening %s: %w", File, err)
}

// openFile waits for whoever has the database. If that was [Compact], the path
// then names a new file, and what was written to the old one would be lost.
func openFile(dir string, wait time.Duration) (*bbolt.DB, *kv.Runway, error) {
	path := filepath.Join(dir, File)
	before, absent := os.Stat(path)
	mapped := int64(mapSize)
	if absent == nil {
		mapped = min(max(mapped, 2*before.Size()), math.MaxInt/2)
	}
	db, runway, err := kv.OpenWithRunway(path, bbolt.Options{
		Timeout:         max(wait, leastWait),
		FreelistType:    bbolt.FreelistMapType,
		InitialMmapSize: int(mapped),
	})
	if err != nil {
		return nil, nil, explainOpening(path, err)
	}
	if now, err := os.Stat(path); err == nil && absent == nil && !os.SameFile(before, now) {
		if err := db.Close(); err != nil {
			return nil, nil, err
		}
		return openFile(dir, wait)
	}
	// A compaction that was killed has left this. It is no loss if it stays.
	_ = os.Remove(path + compactingSuffix)
	return db, runway, nil
}
