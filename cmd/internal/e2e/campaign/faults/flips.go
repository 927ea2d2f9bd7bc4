package faults

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/tism"
)

// flipping returns the kind that damages a stored message, and a large body that other
// servers have too. Mending reads the whole store, so it comes only while that is small.
func flipping(t testing.TB, w *topology.World) Kind {
	kind := On("flipped bytes, then mending", w.Sites, func(s *topology.Site, chance *rand.Rand, last func()) error {
		s.Server.Kill()
		rows := disk.Rows(t, s.Dir, "tisms")
		rows[chance.IntN(len(rows))].FlipValue(t, s.Dir, chance)
		if ids := mirrored(t, w, s); len(ids) > 0 {
			disk.FlipChunk(t, s.Dir, ids[chance.IntN(len(ids))], chance)
		}
		if err := s.Server.Start(); err != nil {
			return err
		}
		last()
		// A fault that overlaps this one may keep the other copies out of reach.
		return w.Await(s.Domain+" is mended", time.Second, func() (string, error) {
			if report, err := s.Umsd.Run("check", "--mend"); err != nil {
				return report + err.Error(), nil //nolint:nilerr // It is tried again.
			}
			return "", nil
		})
	})
	kind.most = 4
	return kind
}

// mirrored returns the large bodies that a site has, and every other too.
func mirrored(t testing.TB, w *topology.World, s *topology.Site) []tism.ID {
	return slices.DeleteFunc(disk.Bodies(t, s.Dir), func(id tism.ID) bool {
		return slices.ContainsFunc(w.Sites, func(other *topology.Site) bool {
			_, err := os.Stat(filepath.Join(other.Dir, "bodies", id.String()))
			return err != nil
		})
	})
}
