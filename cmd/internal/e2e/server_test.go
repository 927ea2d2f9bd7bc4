package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// The ports lie below those that systems hand out, so that nothing takes one
// while its server is down.
const firstPort, ports = 20000, 12000

var (
	portOffset = rand.Int64N(ports)
	portsTried atomic.Int64
)

// freeAddress returns a loopback address that no other test is given.
func freeAddress(t testing.TB) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+(portOffset+portsTried.Add(1))%ports)
		if listener, err := net.Listen("tcp", address); err == nil {
			must(t, listener.Close())
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

// server is an organisation's data directory and the umsd that serves it.
type server struct {
	t           testing.TB
	domain, dir string
	*process    // the latest `umsd serve`
}

// newServer makes a server that logs all that it can, and does not start it.
func newServer(t testing.TB, domain string) *server {
	t.Helper()
	s := &server{t: t, domain: domain, dir: filepath.Join(t.TempDir(), domain)}
	s.umsd("init", "--domain", domain, "--listen", freeAddress(t), "--links-only")
	s.configure(`#log_level = "info"`, `log_level = "debug"`)
	return s
}

// configure replaces a line of the settings.
func (s *server) configure(old string, lines ...string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "umsd.toml")
	before, after, found := strings.Cut(string(readFile(s.t, path)), "\n"+old+"\n")
	if !found {
		s.t.Fatalf("the settings have no line %q", old)
	}
	must(s.t, os.WriteFile(path, []byte(before+"\n"+strings.Join(lines, "\n")+"\n"+after), 0o600))
}

func (s *server) start(args ...string) *process {
	s.t.Helper()
	return start(s.t, exec.Command(program(s.t, "umsd"), append([]string{"--data", s.dir}, args...)...))
}

// umsd runs a command that must succeed, and returns its output.
func (s *server) umsd(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.start(args...).exits(0))
}

func (s *server) serve(flags ...string) {
	s.t.Helper()
	s.process = s.start(append([]string{"serve"}, flags...)...).ready()
}

func (s *server) awaitEmptyQueue() {
	s.t.Helper()
	await(s.t, "the queue of "+s.domain+" is empty", func() bool { return s.umsd("queue") == "" })
}

func (s *server) wantClean() {
	s.t.Helper()
	wantContains(s.t, s.umsd("check"), "clean")
}

// world is two organisations that are each other's peers, with a user each.
type world struct {
	a, b       *server
	alice, bob *device
}

func newWorld(t testing.TB) world {
	t.Helper()
	a, b := newServer(t, "a.example"), newServer(t, "b.example")
	a.umsd("peer", "add", b.umsd("link"))
	b.umsd("peer", "add", a.umsd("link"))
	a.serve()
	b.serve()
	return world{a, b, a.addUser("alice"), b.addUser("bob")}
}

// acquaint has the two write to each other, so that each has the other's key.
func (w world) acquaint() {
	w.a.t.Helper()
	w.alice.send(w.bob.address, "-s", "hello", "-m", "hello", "--wait")
	w.bob.send(w.alice.address, "-s", "hello", "-m", "hello", "--wait")
}
