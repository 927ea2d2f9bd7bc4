// Package mail has the commands of ums that list, read, file, import and export
// messages.
package mail

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
