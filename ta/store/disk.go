package store

import (
	"syscall"
	"time"

	"example.org/ums/ta/store/tables"
)

// Free returns how many bytes the store's disk has room for.
func (s *Store) Free() (int64, error) { return FreeIn(s.config.Dir) }

// FreeIn is Free for a store that is not open.
func FreeIn(dir string) (int64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}

// Room returns an error if writing so many bytes would eat into the headroom.
// A lease reserves quota and no disk, so each chunk must ask.
func (s *Store) Room(size int) error {
	free, err := s.Free()
	if err == nil && free-s.Headroom() < int64(size) {
		return tables.DiskFull(s.config.Domain)
	}
	return err
}

// Crowded reports whether the disk is down to its headroom.
func (s *Store) Crowded() bool {
	free, err := s.Free()
	return err == nil && free < s.Headroom()
}

// scrubEvery is the pause between steps at wiping deleted mail from the file.
const scrubEvery = time.Second

// scrub is the writer's to call.
func (s *Store) scrub() {
	if s.settle() != nil {
		return
	}
	if err := s.scrubber.Step(s.db); err != nil {
		s.runway.Doubt()
		s.config.Log.Error("cannot wipe deleted mail from the database's free pages", "error", err)
	}
}

// Headroom returns the disk space that is kept free for reading and deleting.
func (s *Store) Headroom() int64 { return s.headroom.Load() }

// SetHeadroom changes that from the next commit on.
func (s *Store) SetHeadroom(size int64) { s.headroom.Store(size) }
