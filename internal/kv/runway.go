package kv

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// runwayLength is how far beyond the last page in use the file is written.
const runwayLength = 512 << 10

var zeros [runwayLength]byte

// Runway writes zeros just ahead of a growing database. bbolt grows its file
// with holes, and a sync that fills one must also wait for the file system's
// journal, which about doubles the time of a small commit.
type Runway struct {
	// file is bbolt's own, since the path may come to name another database.
	file *os.File
	end  int64
	// doubted is set while what readers see may not be on disk.
	doubted bool
}

// OpenWithRunway is [Open] for a database that is kept open and written often.
func OpenWithRunway(path string, options bbolt.Options) (*bbolt.DB, *Runway, error) {
	r := &Runway{doubted: true}
	options.OpenFile = func(name string, flag int, mode os.FileMode) (*os.File, error) {
		file, err := os.OpenFile(name, flag, mode)
		if r.file == nil { // Later files are for copies.
			r.file = file
		}
		return file, err
	}
	db, err := Open(path, &options)
	if err != nil {
		return nil, nil, err
	}
	if err := r.Settle(db); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, r, nil
}

// Extend must be given a write transaction, before its commit. No page beyond its
// size is in use then, or can come to be.
func (r *Runway) Extend(tx *bbolt.Tx) {
	used := tx.Size()
	if r.end-used > runwayLength/8 {
		return
	}
	// A failure here only leaves the commit to do its own allocating.
	start := max(r.end, used)
	if info, err := r.file.Stat(); err == nil && start < info.Size() {
		r.end = min(used+runwayLength, info.Size())
		_, _ = r.file.WriteAt(zeros[:r.end-start], start)
	}
}
