// Package sending has the commands of ums that write and send messages, and follow them
// on their way.
package sending

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
