//go:build linux

package speed

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

var (
	rounds = flag.Int("rounds", 3, "how often each side is measured, in turns; the median counts")
	chart  = flag.String("chart", "", "an SVG `file` to draw the results in")
	// Profiling costs a little, so the figures of such a run are only for reading the profiles.
	profiles = flag.String("profiles", "", "a `directory` for the profiles of the servers of Mail and Chat")
)

func TestMain(m *testing.M) {
	rig.Main(m)
	if len(results) == 0 {
		return
	}
	fmt.Print("\n", results.markdown())
	if *chart != "" {
		check.Sure(0, os.WriteFile(*chart, results.chart(), 0o644))
	}
}

// newServer returns one with the settings that `umsd init` writes.
func newServer(b *testing.B, domain string) *rig.Server {
	s := rig.NewServer(b, domain)
	s.Configure(`log_level = "debug"`)
	return s
}

// serve starts a server until the benchmark ends, with a profile if those are wanted.
func serve(b *testing.B, s *rig.Server, flags ...string) {
	if *profiles != "" {
		flags = append(flags, "--cpu-profile", filepath.Join(*profiles, b.Name()+".pprof"))
	}
	s.Serve(flags...)
	b.Cleanup(func() { s.Stop() })
}

// finish is rig's Exits(0) for a program that may take very long.
func finish(p *rig.Process) string {
	<-p.Exited
	return p.Exits(0)
}

// run runs a program that is not ums, in the user's environment.
func run(b *testing.B, program string, args ...string) string {
	command := exec.Command(program, args...)
	command.Env, command.Dir = os.Environ(), rig.ModuleRoot
	return finish(rig.Start(b, command))
}

// tool builds one of cmd/internal, and returns its path.
func tool(b *testing.B, name string) string {
	path := filepath.Join(b.TempDir(), name)
	run(b, "go", "build", "-o", path, "./cmd/internal/"+name)
	return path
}

// startPeer runs the script of one until the benchmark ends. It returns the peer's
// directory, and what the script has printed.
func startPeer(b *testing.B, script string, port int) (dir, printed string) {
	dir = check.Must(os.MkdirTemp("", "peer"))(b) //nolint:usetesting // The peer's own users must be able to enter it.
	b.Cleanup(func() {
		check.OK(b, exec.Command(filepath.Join(rig.ModuleRoot, script), "stop", dir).Run())
		check.OK(b, os.RemoveAll(dir))
	})
	return dir, run(b, script, "start", dir, strconv.Itoa(port))
}

func freePort(b *testing.B) int {
	_, port, _ := strings.Cut(rig.FreeAddress(b), ":")
	return check.Must(strconv.Atoi(port))(b)
}

// statusOf returns an amount of memory in /proc/PID/status, in bytes.
func statusOf(b *testing.B, p *rig.Process, field string) float64 {
	status := rig.ReadFile(b, fmt.Sprintf("/proc/%d/status", p.Command.Process.Pid))
	return 1024 * float64(check.Must(strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)[1])))(b))
}

// settle waits until a server uses no processor. umsd indexes when it is idle, which
// would slow whatever is measured next.
func settle(b *testing.B, s *rig.Server) {
	const user, system = 13, 14 // as in proc_pid_stat(5)
	last := ""
	for range 1200 {
		fields := strings.Fields(string(rig.ReadFile(b, fmt.Sprintf("/proc/%d/stat", s.Command.Process.Pid))))
		spent := fields[user] + " " + fields[system]
		if spent == last {
			return
		}
		last = spent
		time.Sleep(1500 * time.Millisecond)
	}
	b.Fatal("the server is never idle")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// milliseconds returns how long some work takes.
func milliseconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}
