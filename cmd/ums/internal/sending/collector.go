package sending

import "runtime/debug"

// collectSeldom is for a command that may work through many batches. Only a few are ever
// live, so the collector would otherwise run several times for each.
func collectSeldom() (undo func()) {
	was := debug.SetGCPercent(400)
	return func() { debug.SetGCPercent(was) }
}
