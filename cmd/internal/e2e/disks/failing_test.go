package disks

import (
	"sync"
	"sync/atomic"
	"testing"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
)

var ways = map[string]way{"mx": byMX, "submission": bySubmission, "append": byAppend}

func TestPowerCutsUnderLoadLoseNothingThatWasConfirmed(t *testing.T) {
	s, chance := newSite(t), rig.Seeded(t)
	for range 5 {
		var senders sync.WaitGroup
		var taken, ended atomic.Int64
		for _, by := range ways {
			senders.Go(func() {
				defer ended.Add(1)
				for i := 0; i < 50 && s.offer(by, []int{small, large, small}[i%3]) == nil; i++ {
					taken.Add(1)
				}
			})
		}
		enough := 1 + chance.Int64N(8)
		rig.Await(t, "some mail is taken", func() bool { return taken.Load() >= enough || ended.Load() == int64(len(ways)) })
		if taken.Load() < enough {
			t.Fatal("the server takes no mail")
		}
		s.Kill()
		senders.Wait()
		s.cutPower(chance)
	}
	s.wantAllConfirmed()
	s.WantClean()
}

// Each failure is followed by a mail that must be taken, and so by commits that
// build on whatever the failure left, and every other one by a power cut.
func TestEachWriteAndSyncMayFail(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name string
		fail func(d *disk.Disk, pass, n int)
		by   way
		// step is the most calls between two that are made to fail.
		step int
	}{
		{"syncs of mx", (*disk.Disk).FailSyncsAfter, byMX, 1},
		{"syncs of append", (*disk.Disk).FailSyncsAfter, byAppend, 4},
		{"writes of mx", (*disk.Disk).FailWritesAfter, byMX, 12},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, chance := newSite(t), rig.Seeded(t)
			// It ends once a mail takes fewer calls than are let pass.
			for round, pass, struck := 0, 0, true; struck && round < 24; round, pass = round+1, pass+1+chance.IntN(c.step) {
				before := s.disk.Failures()
				c.fail(s.disk, pass, []int{1, 2, disk.Always}[chance.IntN(3)])
				_ = s.offer(c.by, large)
				s.disk.Heal()
				if struck = s.disk.Failures() > before; !struck && round == 0 {
					t.Fatal("nothing failed")
				}
				rig.Await(t, "service resumes", func() bool { return s.offer(c.by, small) == nil })
				if round%2 == 1 {
					s.cutPower(chance)
				}
			}
			s.cutPower(nil)
			s.wantAllConfirmed()
			s.WantClean()
		})
	}
}
