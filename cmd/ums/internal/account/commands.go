// Package account has the commands of ums for an account: its devices, keys and
// contacts.
package account

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
