// Package parallel shares out work that needs only a processor, such as checking signatures.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// worth is how many tasks, of some tens of microseconds, pay for waking another processor.
const worth = 4

// Each calls do with each number below count, in no order, and returns when all are done.
func Each(count int, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
			do(i - 1)
		}
	}
	var helpers sync.WaitGroup
	for range min(count/worth, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
