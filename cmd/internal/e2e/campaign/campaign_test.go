package campaign

import (
	"flag"
	"testing"

	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
)

var diskCount = flag.Int("disks", 1, "how many of the three servers have a disk that fails, which needs Linux and root")

func TestMain(m *testing.M) { rig.Main(m) }

func TestCampaign(t *testing.T) {
	chance, options := rig.Seeded(t), Options()
	options.Disks = *diskCount
	w := topology.New(t, options)
	c := Begin(t, w, faults.Kinds(t, w), Messages(), chance)
	c.Wage()
	c.End()
}
