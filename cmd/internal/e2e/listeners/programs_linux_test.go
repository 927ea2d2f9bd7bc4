package listeners

import (
	"crypto/tls"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/internal/crowd"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

var full = flag.Bool("full", false, "use the numbers of docs/load.md on every listener")

// scaled returns a number for the usual run, or else for the full one.
func scaled(usual, whole int) int {
	if *full {
		return whole
	}
	return usual
}

const (
	// maxMemory is the cap of docs/load.md.
	maxMemory = 768 << 20
	// fewFiles is a limit on open files that a small crowd passes.
	fewFiles = 512
)

// listener is one port of a running program.
type listener struct {
	protocol
	name, address string
	tls           *tls.Config // nil in the clear
}

// program is a umsd or a bridge, with every port open.
type program struct {
	*rig.Process
	listeners []listener
}

// site is a server with the hosted accounts carol and dave, and alice with a device.
type site struct {
	*rig.Server
	program   program
	alice     *rig.Device
	passwords map[string]string
}

var clientProtocols = []struct {
	name string
	of   func(user, password string) protocol
}{{"smtp", smtp}, {"imap", imap}, {"irc", irc}, {"nntp", nntp}}

func clientListeners(t *testing.T, user, password string) (all []listener) {
	for _, p := range clientProtocols {
		all = append(all,
			listener{p.of(user, password), p.name, rig.FreeAddress(t), nil},
			listener{p.of(user, password), p.name + "s", rig.FreeAddress(t), &tls.Config{InsecureSkipVerify: true}})
	}
	return all
}

// launch starts a program that may open so many files. At the end of the test, it
// must have kept to its memory and logged little.
func launch(t *testing.T, files int, listeners []listener, name string, args ...string) program {
	t.Helper()
	for _, l := range listeners {
		args = append(args, "--"+l.name, l.address)
	}
	limited := []string{"-c", `ulimit -n "$0" && exec "$@"`, strconv.Itoa(files), rig.Program(t, name)}
	p := program{rig.Start(t, exec.Command("/bin/sh", append(limited, args...)...)).Ready(), listeners}
	t.Cleanup(func() {
		if !p.Running() {
			t.Fatalf("%s has ended:\n%s", name, &p.Stderr)
		}
		status := rig.ReadFile(t, fmt.Sprintf("/proc/%d/status", p.Command.Process.Pid))
		peak := check.Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])))(t) << 10
		complaints := len(regexp.MustCompile(`WARN|ERROR`).FindAllString(p.Stderr.String(), -1))
		t.Logf("%s: a peak of %d MiB, and %d complaints", name, peak>>20, complaints)
		panicked := regexp.MustCompile(`\bpanic`).MatchString(p.Stderr.String()) // A random ID may have those letters within it.
		if peak > maxMemory || complaints > 50 || panicked || t.Failed() {
			t.Errorf("its log:\n%.6000s", &p.Stderr)
		}
	})
	return p
}

func newSite(t *testing.T, files int) *site {
	t.Helper()
	s := &site{Server: rig.NewServer(t, "a.example"), passwords: map[string]string{}}
	s.Configure(`log_level = "debug"`, `log_level = "info"`)
	s.Configure(`#max_size = "50 MiB"`, fmt.Sprintf(`max_size = "%d B"`, maxSize))
	for _, name := range []string{"carol", "dave"} {
		s.passwords[name] = s.Umsd("user", "add", name, "--hosted")
	}
	guest := &tls.Config{
		InsecureSkipVerify: true, NextProtos: link.Spoken().Offer(), Certificates: []tls.Certificate{keys.NewSecret().Signer().TLSCertificate()},
	}
	own := regexp.MustCompile(`(?m)^listen = "(.*)"`).FindSubmatch(rig.ReadFile(t, s.Dir+"/umsd.toml"))
	s.program = launch(t, files, append([]listener{
		{bus(), "listen", string(own[1]), guest},
		{mx("carol", ""), "mx", rig.FreeAddress(t), nil},
		{web("/.well-known/ums"), "web", rig.FreeAddress(t), nil},
		{web("/healthz"), "metrics", rig.FreeAddress(t), nil},
	}, clientListeners(t, "carol", s.passwords["carol"])...), "umsd", "--data", s.Dir, "serve")
	s.alice = s.AddUser("alice")
	return s
}

func (s *site) bridge(t *testing.T, files int) program {
	t.Helper()
	password := strings.TrimSpace(s.alice.Ums("password", "add", "test"))
	return launch(t, files, clientListeners(t, "alice", password), "ums", "--profile", s.alice.Dir, "bridge")
}

// eachListener runs a test on the ports of a server, and then on those of a bridge.
func eachListener(t *testing.T, files int, test func(*testing.T, program, listener)) {
	s := newSite(t, files)
	for _, l := range s.program.listeners {
		t.Run("umsd/"+l.name, func(t *testing.T) { test(t, s.program, l) })
	}
	bridge := s.bridge(t, files)
	for _, l := range bridge.listeners {
		t.Run("bridge/"+l.name, func(t *testing.T) { test(t, bridge, l) })
	}
}

func (p program) at(name string) listener {
	for _, l := range p.listeners {
		if l.name == name {
			return l
		}
	}
	panic("no listener " + name)
}

func (p program) openFiles(t *testing.T) int {
	t.Helper()
	return len(check.Must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Command.Process.Pid)))(t))
}

// manyFiles returns the limit of the test itself, which must hold a large crowd.
func manyFiles(t *testing.T) int {
	t.Helper()
	if crowd.Files() < 2*largeCrowd {
		t.Skipf("this needs `ulimit -n %d`", 2*largeCrowd)
	}
	return crowd.Files()
}
