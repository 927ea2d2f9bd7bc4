// Package targets has the commands of ums for shared targets: their terms, members,
// digests and presence.
package targets

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
