package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// peakMiB returns the most memory that a process which has ended had resident.
// Linux starts that count at the parent's, so it can be too high, never too low.
func peakMiB(p *rig.Process) float64 {
	return float64(p.Command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkGibibyte sends a 1 GiB attachment between two organisations, and
// fails if any process needs more than 200 MiB. It needs about 8 GiB of disk.
//
//	go test ./cmd/internal/e2e -run '^$' -bench Gibibyte -benchtime 1x
//
// floor-MiB is the peak of `ums --version`, started last. A figure above it is
// the process's own, and not inherited from the benchmark.
func BenchmarkGibibyte(b *testing.B) {
	const size, limitMiB = 1 << 30, 200
	attachment := rig.RandomFile(b, "large.bin", size)
	peaks := map[string]float64{}
	b.SetBytes(size)
	for b.Loop() {
		b.StopTimer()
		w, saved := rig.NewWorld(b), b.TempDir()
		b.StartTimer()

		send := w.Alice.Start("send", w.Bob.Address, "-m", "large", "-a", attachment, "--wait", "--json")
		<-send.Exited // It may take longer than a test's patience.
		read := w.Bob.Start("read", rig.Only(b, rig.Decode[rig.Sending](b, send.Exits(0))).ID, "--save", saved)
		<-read.Exited
		read.Exits(0)

		b.StopTimer()
		rig.WantSameFile(b, filepath.Join(saved, "large.bin"), attachment)
		w.A.Stop()
		w.B.Stop()
		floor := w.Alice.Start("--version")
		floor.Exits(0)
		for name, p := range map[string]*rig.Process{"send": send, "server-a": w.A.Process, "server-b": w.B.Process, "read": read, "floor": floor} {
			peaks[name] = max(peaks[name], peakMiB(p))
		}
		for _, dir := range []string{w.A.Dir, w.B.Dir, w.Alice.Dir, w.Bob.Dir, saved} {
			check.OK(b, os.RemoveAll(dir))
		}
		b.StartTimer()
	}
	for name, peak := range peaks {
		if b.ReportMetric(peak, name+"-MiB"); peak > limitMiB {
			b.Errorf("%s had %.0f MiB resident, over the limit of %d", name, peak, limitMiB)
		}
	}
}
