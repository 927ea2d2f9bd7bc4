// Package asking has the commands of ums by which people ask across organisations,
// and answer.
package asking

import "example.org/ums/cmd/ums/internal/client"

// Commands has a method for each command, which returns it.
type Commands struct{ *client.Client }
