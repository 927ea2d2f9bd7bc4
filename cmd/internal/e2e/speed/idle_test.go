//go:build linux

package speed

import (
	"flag"
	"fmt"
	"syscall"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/crowd"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

var users = flag.Int("users", 10_000, "how many BenchmarkIdle connects")

// BenchmarkIdle measures the resident memory of a server that has just started, and then of
// the same with a device of each user connected and listening.
func BenchmarkIdle(b *testing.B) {
	// A server gives devices a quarter of its files. The packaged service has as many as this.
	const packaged = 131072
	if files := 4 * (*users + 1); crowd.Files() < files {
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: packaged, Max: packaged}); err != nil {
			b.Fatalf("%d users need a limit of %d open files (%v); raise it, or lower -users", *users, files, err)
		}
	}
	s := newServer(b, "a.example")
	s.Serve()
	settle(b, s)
	alone := statusOf(b, s.Process, "VmRSS")

	console := check.Must(ta.OpenConsole(b.Context(), ta.Config{Dir: s.Dir}))(b)
	devices, endpoint := make([]*tatest.Poster, *users), ""
	for i := range devices {
		link := check.Must(wire.AddUser.Call(b.Context(), console, wire.AddUserRequest{Name: keys.Name(fmt.Sprint("user", i))}))(b)
		devices[i], endpoint = tatest.NewPoster(b, link), link.Agent.Endpoints[0]
	}
	check.OK(b, console.Close())
	s.Stop() // What enrolling has left in memory would hide what connecting takes.
	s.Serve()
	settle(b, s)
	before := statusOf(b, s.Process, "VmRSS")
	for _, device := range devices {
		conn := check.Must(device.Dial(b.Context(), endpoint))(b)
		b.Cleanup(conn.Close)
		check.Must(conn.Wakes())(b)
	}
	record(b,
		row{work: "memory for each of " + figure(float64(*users)) + " idle users", unit: "KB", ours: (statusOf(b, s.Process, "VmRSS") - before) / 1000 / float64(*users), goal: 100},
		row{work: "memory of an idle server", unit: "MiB", ours: alone / (1 << 20), goal: 50})
}
