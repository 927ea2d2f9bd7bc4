package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.org/ums/internal/durable"
)

// lastFile has the time of the snapshot of the last backup that was finished.
const lastFile = "umsd.backed-up"

// Last returns when the last finished backup of a data directory was taken, or
// the zero time if there has been none.
func Last(dir string) (time.Time, error) {
	path := filepath.Join(dir, lastFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	taken, err := time.Parse(time.RFC3339, strings.TrimSpace(string(text)))
	if err != nil {
		return time.Time{}, fmt.Errorf("%s holds no time; the next `umsd backup` replaces it", path)
	}
	return taken, nil
}

// Record notes that the backup which was taken at a time has been finished.
func Record(dir string, taken time.Time) error {
	return durable.WriteFile(filepath.Join(dir, lastFile), []byte(taken.UTC().Format(time.RFC3339)+"\n"))
}
