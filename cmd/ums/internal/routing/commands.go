// Package routing has the commands that use the router, and their way of reading a filter.
package routing

import "example.org/ums/cmd/ums/internal/client"

// Commands makes the commands.
type Commands struct{ *client.Client }
