package rig

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

// The ports lie below those that systems hand out, so that nothing takes one
// while its server is down.
const firstPort, ports = 20000, 12000

var (
	portOffset = rand.Int64N(ports)
	portsTried atomic.Int64
)

// FreeAddress returns a loopback address that no other test is given. Holding
// its UDP port tells that to the tests of other packages, which run meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+(portOffset+portsTried.Add(1))%ports)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			check.OK(t, listener.Close())
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

// Server is an organisation's data directory and the umsd that serves it.
type Server struct {
	T           testing.TB
	Domain, Dir string
	Phrase      string // the organisation's, for recovery
	Tmp         string // its TMPDIR
	*Process           // the latest `umsd serve`
}

// NewServer makes a server that logs all that it can, and does not start it.
func NewServer(t testing.TB, domain string) *Server {
	t.Helper()
	s := &Server{T: t, Domain: domain, Dir: filepath.Join(t.TempDir(), domain), Tmp: t.TempDir()}
	s.Phrase = s.Umsd("init", "--domain", domain, "--listen", FreeAddress(t), "--links-only")
	s.Configure(`#log_level = "info"`, `log_level = "debug"`)
	return s
}

// Configure replaces a line of the settings.
func (s *Server) Configure(old string, lines ...string) {
	s.T.Helper()
	path := filepath.Join(s.Dir, "umsd.toml")
	before, after, found := strings.Cut(string(ReadFile(s.T, path)), "\n"+old+"\n")
	if !found {
		s.T.Fatalf("the settings have no line %q", old)
	}
	check.OK(s.T, os.WriteFile(path, []byte(before+"\n"+strings.Join(lines, "\n")+"\n"+after), 0o600))
}

// UseStub makes the stub the only DNS and the only authority that it knows.
func (s *Server) UseStub(internet *discovertest.Internet) {
	s.T.Helper()
	config := internet.Config()
	s.Configure("enabled = false",
		fmt.Sprintf("resolver = %q", config.Resolver),
		fmt.Sprintf("https_port = %d", config.HTTPSPort),
		fmt.Sprintf("ca_file = %q", internet.CAFile()),
		`allow = ["127.0.0.1/32"]`)
}

// Feed starts umsd with a standard input.
func (s *Server) Feed(stdin io.Reader, args ...string) *Process {
	s.T.Helper()
	command := exec.Command(Program(s.T, "umsd"), append([]string{"--data", s.Dir}, args...)...)
	command.Stdin, command.Env = stdin, []string{"TMPDIR=" + s.Tmp}
	return Start(s.T, command)
}

// Start starts umsd, and does not wait for it.
func (s *Server) Start(args ...string) *Process {
	s.T.Helper()
	return s.Feed(nil, args...)
}

// Umsd runs a command that must succeed, and returns its output.
func (s *Server) Umsd(args ...string) string {
	s.T.Helper()
	return strings.TrimSpace(s.Start(args...).Exits(0))
}

// Serve starts the server, and waits until it listens.
func (s *Server) Serve(flags ...string) {
	s.T.Helper()
	s.Process = s.Start(append([]string{"serve"}, flags...)...).Ready()
}

// AwaitEmptyQueue returns once all that the server holds for others has left.
func (s *Server) AwaitEmptyQueue() {
	s.T.Helper()
	Await(s.T, "the queue of "+s.Domain+" is empty", func() bool { return s.Umsd("queue") == "" })
}

// WantClean requires `umsd check` to pass.
func (s *Server) WantClean() {
	s.T.Helper()
	WantContains(s.T, s.Umsd("check"), "clean")
}

// World is two organisations that are each other's peers, with a user each.
type World struct {
	A, B       *Server
	Alice, Bob *Device
}

// NewWorld starts a.example with alice, and b.example with bob.
func NewWorld(t testing.TB) World {
	t.Helper()
	a, b := NewServer(t, "a.example"), NewServer(t, "b.example")
	a.Umsd("peer", "add", b.Umsd("link"))
	b.Umsd("peer", "add", a.Umsd("link"))
	a.Serve()
	b.Serve()
	return World{a, b, a.AddUser("alice"), b.AddUser("bob")}
}

// Acquaint has the two write to each other, so that each has the other's key.
func (w World) Acquaint() {
	w.A.T.Helper()
	w.Alice.Send(w.Bob.Address, "-s", "hello", "-m", "hello", "--wait")
	w.Bob.Send(w.Alice.Address, "-s", "hello", "-m", "hello", "--wait")
}

// Dial returns a connection that fails, where it would otherwise hang.
func Dial(address string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(Patience))
}
