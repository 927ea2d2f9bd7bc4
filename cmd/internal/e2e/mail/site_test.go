package mail

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/ta/discover/discovertest"
)

// host is the name on every certificate that a gateway shows.
const host = "a.example"

// doors is where a process serves mail clients, and with what certificate.
type doors struct {
	smtp, smtps, imap, imaps string
	certFile, keyFile        string
}

func newDoors(t *testing.T, internet *discovertest.Internet) doors {
	d := doors{smtp: rig.FreeAddress(t), smtps: rig.FreeAddress(t), imap: rig.FreeAddress(t), imaps: rig.FreeAddress(t)}
	d.certFile, d.keyFile = internet.CertificateFiles(host)
	return d
}

func (d doors) flags() []string {
	return []string{"--smtp", d.smtp, "--smtps", d.smtps, "--imap", d.imap, "--imaps", d.imaps}
}

// site is the server of a.example, set up for internet mail in a stub internet.
type site struct {
	*rig.Server
	t        *testing.T
	internet *discovertest.Internet
	doors    doors
	mx       string
	// remote is where b.example's mail exchanger would listen.
	remote string
}

// newSite does not start the server.
func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Server: rig.NewServer(t, host), t: t, internet: discovertest.Start(t), mx: rig.FreeAddress(t), remote: rig.FreeAddress(t)}
	s.doors = newDoors(t, s.internet)
	s.UseStub(s.internet)
	s.Configure("[tls]", "[tls]", fmt.Sprintf("cert_file = %q", s.doors.certFile), fmt.Sprintf("key_file = %q", s.doors.keyFile))
	s.Configure("#remote_port = 25", "remote_port = "+portOf(s.remote))
	s.internet.Add("b.example MX 10 mx.b.example", "mx.b.example A 127.0.0.1")
	t.Cleanup(func() {
		if t.Failed() && s.Process != nil {
			log := s.Stderr.String()
			t.Logf("the server's log ends:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return s
}

// open serves every gateway. Flags that are given override the usual ones.
func (s *site) open(flags ...string) *site {
	s.t.Helper()
	s.Serve(append(append(s.doors.flags(), "--mx", s.mx), flags...)...)
	return s
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// account is a user as a mail client knows them.
type account struct {
	t                 *testing.T
	site              *site
	address, password string
	doors             doors
	// device runs the bridge. Both are nil for a hosted account.
	device *rig.Device
	bridge *rig.Process
}

// hosted adds a user whom the server hosts.
func (s *site) hosted(name string) *account {
	s.t.Helper()
	password := s.Umsd("user", "add", name, "--hosted")
	return &account{t: s.t, site: s, address: name + "@" + s.Domain, password: password, doors: s.doors}
}

// bridged adds a user with a device, on which a bridge runs.
func (s *site) bridged(name string) *account {
	s.t.Helper()
	d := s.AddUser(name)
	a := &account{t: s.t, site: s, address: d.Address, doors: newDoors(s.t, s.internet), device: d}
	a.password = strings.TrimSpace(d.Ums("password", "add", "test"))
	a.reopen()
	return a
}

// gateway returns the process that serves the account's doors.
func (a *account) gateway() *rig.Process {
	if a.device == nil {
		return a.site.Process
	}
	return a.bridge
}

// reopen starts that process, once it has ended.
func (a *account) reopen(flags ...string) {
	a.t.Helper()
	if a.device == nil {
		a.site.open(flags...)
		return
	}
	usual := append([]string{"bridge", "--cert-file", a.doors.certFile, "--key-file", a.doors.keyFile}, a.doors.flags()...)
	a.bridge = a.device.Start(append(usual, flags...)...).Ready()
}

// bothWays runs a test for alice behind a bridge, and for alice hosted, each on
// a site of her own. The settings are pairs of a line and what replaces it.
func bothWays(t *testing.T, test func(t *testing.T, alice *account), settings ...[2]string) {
	t.Parallel()
	for name, add := range map[string]func(*site, string) *account{"bridge": (*site).bridged, "hosted": (*site).hosted} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			for _, setting := range settings {
				s.Configure(setting[0], setting[1])
			}
			test(t, add(s.open(), "alice"))
		})
	}
}
