package faults

import (
	"math/rand/v2"
	"slices"

	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/disk"
)

func diskKinds(w *topology.World) []Kind {
	frail := slices.DeleteFunc(slices.Clone(w.Sites), func(s *topology.Site) bool { return s.Disk == nil })
	if len(frail) == 0 {
		return nil
	}
	return []Kind{
		On("power loss", frail, cutPower),
		On("failing writes", frail, ail(func(d *disk.Disk, chance *rand.Rand) { d.FailWritesAfter(chance.IntN(20), failures(chance)) })),
		On("failing syncs", frail, ail(func(d *disk.Disk, chance *rand.Rand) { d.FailSyncsAfter(chance.IntN(4), failures(chance)) })),
		On("full disk", frail, ail(func(d *disk.Disk, chance *rand.Rand) { d.Fill([]int64{0, 64 << 10, 8 << 20}[chance.IntN(3)]) })),
	}
}

// failures chooses between a passing fault and a dead disk.
func failures(chance *rand.Rand) int { return []int{1, 3, disk.Always}[chance.IntN(3)] }

func cutPower(s *topology.Site, chance *rand.Rand, last func()) error {
	s.Server.Kill()
	s.Disk.PowerCut(chance)
	last()
	return s.Server.Start()
}

// ail returns a fault of the disk under a running server.
func ail(begin func(*disk.Disk, *rand.Rand)) func(*topology.Site, *rand.Rand, func()) error {
	return func(s *topology.Site, chance *rand.Rand, last func()) error {
		s.Server.Excuse()
		begin(s.Disk, chance)
		last()
		s.Disk.Heal()
		return s.Server.Start()
	}
}
