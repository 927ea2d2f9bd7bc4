package store

import (
	"os"
	"syscall"
)

// allocate takes room on the disk for a file, and leaves it empty.
func allocate(file *os.File, size int64) error {
	const keepSize = 0x01
	return syscall.Fallocate(int(file.Fd()), keepSize, 0, size)
}
