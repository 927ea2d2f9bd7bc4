package topology

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

// Doors is where a server or a bridge serves clients.
type Doors struct{ SMTP, IMAP, IRC, NNTP string }

func newDoors(t testing.TB) Doors {
	return Doors{rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t)}
}

func (d Doors) flags() []string {
	return []string{"--smtp", d.SMTP, "--imap", d.IMAP, "--irc", d.IRC, "--nntp", d.NNTP}
}

// Machine runs umsd.
type Machine struct {
	// Dir is its data directory.
	Dir    string
	Server *Daemon
	Umsd   *Shell
	// Endpoint is where devices and other servers reach it.
	Endpoint, MX string

	doors Doors
}

func (w *World) newMachine(t testing.TB, name, dir string, clock *Clock) *Machine {
	m := &Machine{Dir: filepath.Join(dir, "data"), Endpoint: rig.FreeAddress(t), MX: rig.FreeAddress(t), doors: newDoors(t)}
	m.Umsd = w.newShell(t, name, clock, "umsd", "--data", m.Dir)
	m.Server = w.newDaemon(t, name, Servers, m.Umsd, append(m.doors.flags(), "--mx", m.MX), "serve")
	w.machines = append(w.machines, m)
	return m
}

// Site is an organisation.
type Site struct {
	Domain string
	// Machine is its only one, or the first of a [Cluster]. Its data are on Disk unless that is nil.
	*Machine
	Disk  *disk.Disk
	Clock *Clock
	// Out and In have the link over which it dials another site, and is dialled by it.
	Out, In map[*Site]*tatest.Link
}

func (s *Site) String() string { return s.Domain }

// addSite makes a server that asks the stub for DNS and sends no internet mail. It does not start it.
func (w *World) addSite(t testing.TB, domain string, frail, quiet bool, internet *discovertest.Internet) {
	s := &Site{Domain: domain, Clock: newClock(t, domain), Out: map[*Site]*tatest.Link{}, In: map[*Site]*tatest.Link{}}
	dir := t.TempDir()
	if frail {
		s.Disk = disk.New(t)
		dir = s.Disk.Dir()
	}
	s.Machine = w.newMachine(t, domain, dir, s.Clock)
	must(t, s.Umsd, "init", "--domain", domain, "--listen", s.Endpoint, "--links-only")
	settings := &rig.Server{T: t, Dir: s.Dir}
	settings.Configure("enabled = false", "enabled = false", fmt.Sprintf("resolver = %q", internet.Config().Resolver))
	settings.Configure("#send = true", "send = false")
	// With a minute between comparisons, the next fault would always come first.
	settings.Configure(`#reconcile = "1m"`, `reconcile = "5s"`)
	if quiet {
		settings.Configure(`#log_level = "info"`, `log_level = "warn"`)
	}
	w.Sites = append(w.Sites, s)
}

// link makes another site a peer of this one, by way of a relay.
func (s *Site) link(t testing.TB, to *Site) {
	peer := check.Must(wire.ParsePeerLink(must(t, to.Umsd, "link")))(t)
	address := peer.Endpoints[0]
	relay := tatest.NewLink(t, func() string { return address })
	peer.Endpoints = []string{relay.Address()}
	must(t, s.Umsd, "peer", "add", peer.Link(), "--mirror", "100GiB")
	s.Out[to], to.In[s] = relay, relay
}

func (w *World) newShell(t testing.TB, name string, clock *Clock, program string, flags ...string) *Shell {
	return &Shell{world: w, log: w.newLog(t, name+".commands"), running: map[*Command]bool{}, command: func(args ...string) *exec.Cmd {
		return w.command(clock, program, append(flags[:len(flags):len(flags)], args...)...)
	}}
}

func (w *World) newDaemon(t testing.TB, name string, role Role, shell *Shell, flags []string, verb string) *Daemon {
	args := append([]string{verb}, flags...)
	d := &Daemon{world: w, name: name, role: role, log: w.newLog(t, name), command: func() *exec.Cmd { return shell.command(args...) }}
	t.Cleanup(d.Kill)
	return d
}

func (w *World) newLog(t testing.TB, name string) *os.File {
	log := check.Must(os.OpenFile(filepath.Join(w.Logs, name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))(t)
	t.Cleanup(func() { log.Close() })
	return log
}

// must runs a command of the setting up.
func must(t testing.TB, s *Shell, args ...string) string {
	t.Helper()
	return strings.TrimSpace(check.Must(s.Run(args...))(t))
}
