package store

import (
	"errors"
	"os"
	"path/filepath"
)

const (
	// ReserveFile takes up disk, to give it back when other programs have used up
	// the headroom: even deleting has to write before it frees anything.
	ReserveFile = "reserve"
	reserveSize = 32 << 20
)

// reserve is the writer's alone.
type reserve struct {
	// taken and given say what was last done, if anything.
	taken, given bool
}

// tend takes or gives the reserve, as the free disk calls for.
func (r *reserve) tend(config Config, free int64) {
	path, size := filepath.Join(config.Dir, ReserveFile), min(reserveSize, config.Headroom/8)
	switch {
	case free < size/2 && !r.given:
		if *r = (reserve{given: true}); os.Remove(path) == nil {
			config.Log.Error("the disk is full; its reserve is given up, so that mail can be read and deleted")
		}
	case size > 0 && free > config.Headroom+size && !r.taken:
		*r = reserve{taken: true}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
		if err == nil {
			err = errors.Join(allocate(file, size), file.Close())
		}
		if err != nil {
			config.Log.Debug("cannot keep a reserve of disk", "error", err)
		}
	}
}
