//go:build unix

package crowd

import (
	"math"
	"syscall"
)

// Files returns how many files the process may have open. Go has raised that to the
// hard limit. Each kind of connection gets a share, and together they leave a
// quarter for the store and for connections to others.
func Files() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // It fails only for a wrong argument.
	return int(min(limit.Cur, math.MaxInt32))
}
