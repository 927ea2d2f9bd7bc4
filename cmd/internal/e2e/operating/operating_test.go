// Package operating tests the operator's view of a real umsd.
package operating

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheOperatorsView(t *testing.T) {
	s, address := rig.NewServer(t, "a.example"), rig.FreeAddress(t)
	s.UseStub(discovertest.Start(t))
	s.Serve("--web", address)
	c := webtest.NewClient(t, "http://"+address)
	c.Get("/operator").Says("This view is off")
	first := strings.TrimSuffix(s.Umsd("operator", "password"), "\n")
	c.Post("/operator/login", "password", first).Says("Taking mail", "no history yet", "0 sent")
	alice := s.AddUser("alice")
	alice.Send(s.AddUser("bob").Address, "-m", "Hello", "--wait")
	c.Post("/operator/doctor").Says("there has been none", "umsd backup FILE", "running for")

	file := filepath.Join(t.TempDir(), "backup")
	s.Umsd("backup", file)
	sent := c.Get("/operator/?span=week").Says("up to date").Lacks(">0 sent").Texts(".sent")[0]
	s.Stop()
	rig.WantContains(t, s.Stderr.String(), `msg="operator acted" act="log in" from=127.0.0.1`)
	for path := range rig.FilesIn(s.Dir) {
		if rig.Leaks(rig.ReadFile(t, path), first) {
			t.Errorf("%s has the password", path)
		}
	}
	s.Serve("--web", address)
	c.CloseIdleConnections()
	check.Equal(t, "the traffic after a restart", c.Get("/operator/?span=week").Says("Taking mail").Texts(".sent")[0], sent)

	second := s.Umsd("operator", "password")
	c.Get("/operator/users").Says("Log in to run a.example")
	c.Post("/operator/login", "password", first).Is(http.StatusForbidden)
	c.Post("/operator/login", "password", second, "back", "/operator/users").Says("alice", "bob")
	s.Umsd("operator", "off")
	c.Get("/operator/users").Says("This view is off")
	s.Stop()

	s.Dir = filepath.Join(t.TempDir(), "restored")
	s.Feed(strings.NewReader(s.Phrase), "restore", file).Exits(0)
	s.Serve("--web", address)
	c.CloseIdleConnections()
	c.Post("/operator/login", "password", first).Is(http.StatusForbidden).Says("This view is off")
}
