package kv

import (
	"os"

	"go.etcd.io/bbolt"
)

// runwayLength is how far beyond the last page in use the file is written.
const runwayLength = 512 << 10

// Runway writes zeros just ahead of a growing database. bbolt grows its file
// with holes, and a sync that fills one must also wait for the file system's
// journal, which about doubles the time of a small commit. Its zero value is
// ready for one database.
type Runway struct{ end int64 }

// Extend must be given a write transaction, before its commit. No page beyond its
// size is in use then, or can come to be.
func (r *Runway) Extend(tx *bbolt.Tx) {
	used := tx.Size()
	if r.end-used > runwayLength/8 {
		return
	}
	// A failure here only leaves the commit to do its own allocating.
	file, err := os.OpenFile(tx.DB().Path(), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	start := max(r.end, used)
	if info, err := file.Stat(); err == nil && start < info.Size() {
		r.end = min(used+runwayLength, info.Size())
		_, _ = file.WriteAt(make([]byte, r.end-start), start)
	}
}
