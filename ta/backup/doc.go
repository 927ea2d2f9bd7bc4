// Package backup writes a data directory to one sealed stream, and reads it back.
//
// [Write] runs beside the agent, in the operator's command. It asks the agent's
// [Source] for the rows of the store, and reads the other files itself. The stream
// is a tar archive, sealed in frames; docs/backup.md has the format.
package backup

import (
	"time"

	"example.org/ums/keys"
)

// The names in the archive. All but the first are directories.
const (
	manifestName = "manifest.json"
	rowsDir      = "rows"
	bodiesDir    = "bodies"
	filesDir     = "files"
)

// Manifest says what a backup is of.
type Manifest struct {
	Domain keys.Domain `json:"domain"`
	// Taken is when it was begun. It has all that was confirmed before then.
	Taken time.Time `json:"taken"`
	// Format is that of the store.
	Format int `json:"format"`
	// Waiting are the hosted accounts with mail that has yet to reach the queue.
	Waiting []keys.Name `json:"waiting,omitempty"`
}
