package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

const (
	systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"
	nobody     = 65534
)

// Other users must pass through the directories that the tests make.
func init() { syscall.Umask(0o022) }

// machine is a directory that stands for an empty Debian system.
type machine struct {
	// Server has the data directory, and the service once that runs.
	rig.Server
	root string
}

func newMachine(t *testing.T, domain string) *machine {
	t.Helper()
	m := &machine{Server: rig.Server{T: t, Domain: domain}, root: t.TempDir()}
	m.Dir = m.path("/var/lib/ums")
	check.OK(t, os.Chmod(filepath.Dir(m.root), 0o755))
	for _, dir := range []string{"/etc", "/home", "/var/backups", "/var/lib/dpkg/info", "/var/lib/dpkg/updates"} {
		check.OK(t, os.MkdirAll(m.path(dir), 0o755))
	}
	check.OK(t, os.WriteFile(m.path("/var/lib/dpkg/status"), nil, 0o644))
	check.OK(t, os.Chown(m.path("/home"), nobody, nobody))
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) read(name string) string { return string(rig.ReadFile(m.T, m.path(name))) }

// as starts a line of shell as a user, with the machine's programs first on the path.
func (m *machine) as(uid, gid uint32, line string) *rig.Process {
	m.T.Helper()
	shell := exec.Command("sh", "-c", line)
	shell.Dir = m.path("/home")
	shell.Env = []string{"PATH=" + m.path("/usr/bin") + ":" + systemPath, "HOME=" + shell.Dir, "UMSD_DATA=" + m.Dir}
	shell.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: gid}}
	return rig.Start(m.T, shell)
}

func (m *machine) sudo(format string, args ...any) *rig.Process {
	m.T.Helper()
	return m.as(0, 0, fmt.Sprintf(format, args...))
}

// dpkg changes nothing outside the machine's directory, where no dependency is installed.
func (m *machine) dpkg(action string) string {
	m.T.Helper()
	return m.sudo("dpkg --root=%s --log=%s --force-script-chrootless --force-depends --force-unsafe-io --path-include='*' %s", m.root, m.path("/dpkg.log"), action).Exits(0)
}

// find returns the groups of a pattern that a file must have.
func (m *machine) find(name, pattern string) []string {
	m.T.Helper()
	found := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(m.read(name))
	if found == nil {
		m.T.Fatalf("%s has no %s", name, pattern)
	}
	return found[1:]
}

const unit = "/lib/systemd/system/umsd.service"

// serviceUser is the one that the unit names, as the package has made it.
func (m *machine) serviceUser() (uid, gid uint32) {
	m.T.Helper()
	ids := m.find("/etc/passwd", "^"+m.find(unit, `^User=(\w+)$`)[0]+`:x:([1-9]\d*):([1-9]\d*):`)
	return uint32(check.Sure(strconv.Atoi(ids[0]))), uint32(check.Sure(strconv.Atoi(ids[1])))
}

// startService does that part of systemd's work.
func (m *machine) startService() {
	m.T.Helper()
	uid, gid := m.serviceUser()
	m.Process = m.as(uid, gid, "exec "+m.path(m.find(unit, `^ExecStart=(.+)$`)[0])).Ready()
}

// wantAllTheServices requires the data directory to have nobody else's file.
func (m *machine) wantAllTheServices() {
	m.T.Helper()
	uid, _ := m.serviceUser()
	files := rig.FilesIn(m.Dir)
	for path, info := range files {
		check.Equal(m.T, "the owner of "+strings.TrimPrefix(path, m.root), info.Sys().(*syscall.Stat_t).Uid, uid)
	}
	if len(files) == 0 {
		m.T.Error("the data directory is empty")
	}
}
