package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minGarbage is how much garbage the collector waits for, if that is more than the live heap.
// A server's is so small that it would otherwise run after every ten messages.
const minGarbage = 32 << 20

// tuneRuntime fits Go's defaults to a server, unless the environment has set them.
func tuneRuntime() {
	runtime.MemProfileRate = 0 // Nothing reads such a profile.
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
	// A commit keeps its processor for a while after it has begun to wait for the
	// disk. With no spare ones, the store and one cache would idle two cores.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
}

// pace sets the collector's goal, and has itself called again after the next collection.
func pace(struct{}) {
	const leastHeap = 4 << 20 // The runtime reckons with no less.
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100, 100*minGarbage/max(live[0].Value.Uint64(), leastHeap))))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
