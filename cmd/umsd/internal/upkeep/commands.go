// Package upkeep has the commands that look after the store: check, backup, restore,
// compact and cluster salvage.
package upkeep

import "example.org/ums/cmd/umsd/internal/server"

// Commands has a method for each, which returns it.
type Commands struct{ *server.Server }
