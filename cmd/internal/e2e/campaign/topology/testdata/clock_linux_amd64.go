package main

import (
	"os"
	"syscall"
)

// The runtime reads the time through one pointer, to the kernel's clock_gettime.
// Replacing that moves the wall clock of the whole process, libraries included,
// and leaves its timers alone, just as setting a machine's clock does.
var (
	kernelClock uintptr
	hoursAhead  *byte
)

func replaceClock()
func skewedClock()

func init() {
	file, err := os.Open(os.Getenv("CAMPAIGN_CLOCK"))
	if err != nil {
		panic(err)
	}
	defer file.Close()
	shared, err := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	hoursAhead = &shared[0]
	replaceClock()
}
