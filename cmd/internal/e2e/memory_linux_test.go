package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// peakMiB returns the most memory that a process which has ended had resident.
// Linux starts that count at the parent's, so it can be too high, never too low.
func peakMiB(p *process) float64 {
	return float64(p.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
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
	attachment := randomFile(b, "large.bin", size)
	peaks := map[string]float64{}
	b.SetBytes(size)
	for b.Loop() {
		b.StopTimer()
		w, saved := newWorld(b), b.TempDir()
		b.StartTimer()

		send := w.alice.start("send", w.bob.address, "-m", "large", "-a", attachment, "--wait", "--json")
		<-send.exited // It may take longer than a test's patience.
		read := w.bob.start("read", only(b, decode[sending](b, send.exits(0))).ID, "--save", saved)
		<-read.exited
		read.exits(0)

		b.StopTimer()
		wantSameFile(b, filepath.Join(saved, "large.bin"), attachment)
		w.a.stop()
		w.b.stop()
		floor := w.alice.start("--version")
		floor.exits(0)
		for name, p := range map[string]*process{"send": send, "server-a": w.a.process, "server-b": w.b.process, "read": read, "floor": floor} {
			peaks[name] = max(peaks[name], peakMiB(p))
		}
		for _, dir := range []string{w.a.dir, w.b.dir, w.alice.dir, w.bob.dir, saved} {
			must(b, os.RemoveAll(dir))
		}
		b.StartTimer()
	}
	for name, peak := range peaks {
		if b.ReportMetric(peak, name+"-MiB"); peak > limitMiB {
			b.Errorf("%s had %.0f MiB resident, over the limit of %d", name, peak, limitMiB)
		}
	}
}
