package store

import "syscall"

// Free returns how many bytes the store's disk has room for.
func (s *Store) Free() (int64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(s.config.Dir, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}
