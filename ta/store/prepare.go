package store

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.org/ums/internal/kv"
)

// readyFile makes it safe to open the database for writing, and returns what that
// took. With a wrong link or list of free pages, each commit would destroy more.
func readyFile(config Config) (mended []kv.Flaw, err error) {
	if free, err := FreeIn(config.Dir); err == nil && free < config.Headroom {
		new(reserve).tend(config, free)
	}
	path := filepath.Join(config.Dir, File)
	mended, left, err := kv.Prepare(path, max(config.Wait, leastWait))
	if err != nil {
		return nil, explainOpening(path, err)
	}
	for _, flaw := range mended {
		config.Log.Error("damage was mended; the disk may be failing", "damage", flaw)
	}
	if at := slices.IndexFunc(left, kv.Flaw.Dangerous); at >= 0 {
		return nil, fmt.Errorf("%s is damaged beyond mending (%s); keep it, and use `umsd restore` in a new directory: devices and mirrors then put back what the backup lacks", path, left[at])
	}
	for _, flaw := range left {
		config.Log.Error("the store is damaged; run umsd check --mend", "damage", flaw)
	}
	return mended, nil
}
