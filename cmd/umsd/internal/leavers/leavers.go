// Package leavers has the commands of `umsd user` for someone who leaves: disable, enable, handover and rm.
package leavers

import "example.org/ums/cmd/umsd/internal/server"

// Commands has a method for each, which returns it.
type Commands struct{ *server.Server }
