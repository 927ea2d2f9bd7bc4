package main

import (
	"os"
	"runtime"
)

// heapFloor is never written, so it takes no memory. It makes the collector wait
// for that much more garbage: a server's live heap is so small that it would
// otherwise run after every ten messages.
var heapFloor []byte

// tuneRuntime fits Go's defaults to a server, unless the environment has set them.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" && heapFloor == nil {
		heapFloor = make([]byte, 16<<20)
	}
	// A commit keeps its processor for a while after it has begun to wait for the
	// disk. With no spare ones, the store and one cache would idle two cores.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
}
