// Package bridge has the commands of ums that serve other programs through gateways,
// and their passwords.
package bridge

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
