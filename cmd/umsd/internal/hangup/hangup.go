// Package hangup catches SIGHUP for `umsd serve`, which it would otherwise end.
//
// It does so as the program starts, and imports next to nothing, so that it comes ahead
// of the libraries that take milliseconds to set themselves up. Other commands still end
// when their terminal hangs up.
package hangup

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// Signals holds a value if there has been a SIGHUP since one was last taken.
var Signals = catch()

func catch() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	if slices.Contains(os.Args, "serve") {
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
