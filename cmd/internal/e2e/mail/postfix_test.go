package mail

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// Postfix uses no DNS, and its one way out is to the site's MX.
const postfixSettings = `compatibility_level = 3.6
queue_directory = {dir}/queue
data_directory = {dir}/data
maillog_file = {dir}/log
maillog_file_prefixes = {dir}
myhostname = mx.b.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.1/32
mydestination =
alias_maps =
alias_database =
local_header_rewrite_clients =
in_flow_delay = 0
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
smtpd_relay_restrictions = reject_unauth_destination
smtpd_tls_security_level = may
smtpd_tls_chain_files = {key}, {cert}
smtp_tls_security_level = encrypt
virtual_mailbox_domains = b.example, c.example
virtual_mailbox_base = {dir}/mail
virtual_mailbox_maps = inline:{ sam@b.example=sam/, sam@c.example=sam/ }
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
relay_domains = a.example
relay_transport = smtp:[127.0.0.1]:{mx}
default_transport = error:no other way out
`

const postfixServices = `{address} inet n - n - - smtpd
cleanup  unix n - n -   0 cleanup
qmgr     unix n - n 300 1 qmgr
tlsmgr   unix - - n -   1 tlsmgr
rewrite  unix - - n -   - trivial-rewrite
bounce   unix - - n -   0 bounce
defer    unix - - n -   0 bounce
trace    unix - - n -   0 bounce
flush    unix n - n -   0 flush
proxymap unix - - n -   - proxymap
smtp     unix - - n -   - smtp
virtual  unix - n n -   - virtual
error    unix - - n -   - error
retry    unix - - n -   - error
anvil    unix - - n -   1 anvil
scache   unix - - n -   1 scache
postlog  unix-dgram n - n - 1 postlogd
`

// postfix is the mail exchanger of b.example. It also takes mail for c.example,
// which is not in the DNS. Its one user is sam.
type postfix struct {
	t                    *testing.T
	master, dir, address string
}

// newPostfix does not start it.
func newPostfix(s *site) *postfix {
	t := s.t
	t.Helper()
	p := &postfix{t: t, master: rig.Need(t, "/usr/lib/postfix/sbin/master", "postfix"), dir: t.TempDir(), address: s.remote}
	if os.Getuid() != 0 {
		rig.Lack(t, "root, to run Postfix")
	}
	check.OK(t, os.Chmod(filepath.Dir(p.dir), 0o711))
	check.OK(t, os.Chmod(p.dir, 0o711))
	p.mkdirs("root", "queue", "queue/pid")
	p.mkdirs("nobody", "mail")
	p.mkdirs("postfix", "data")
	for _, name := range strings.Fields("active bounce corrupt defer deferred flush hold incoming private public trace") {
		p.mkdirs("postfix", "queue/"+name)
	}
	cert, key := s.internet.CertificateFiles("mx.b.example")
	fill := strings.NewReplacer("{dir}", p.dir, "{address}", p.address, "{mx}", portOf(s.mx), "{cert}", cert, "{key}", key)
	for name, text := range map[string]string{"main.cf": postfixSettings, "master.cf": postfixServices} {
		path := filepath.Join(p.dir, name)
		check.OK(t, os.WriteFile(path, []byte(fill.Replace(text)), 0o644))
		check.OK(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))) // Postfix waits for a new file to settle.
	}
	return p
}

func (p *postfix) mkdirs(owner string, names ...string) {
	p.t.Helper()
	who, err := user.Lookup(owner)
	check.OK(p.t, err)
	uid, err := strconv.Atoi(who.Uid)
	check.OK(p.t, err)
	for _, name := range names {
		check.OK(p.t, os.Mkdir(filepath.Join(p.dir, name), 0o755))
		check.OK(p.t, os.Chown(filepath.Join(p.dir, name), uid, -1))
	}
}

// run starts the master as a child of the test. On SIGTERM it ends its own
// children, and with -e it ends even if the test was killed.
func (p *postfix) run() *postfix {
	p.t.Helper()
	master := rig.Start(p.t, exec.Command(p.master, "-c", p.dir, "-e", fmt.Sprint(5*rig.Patience.Seconds())))
	p.t.Cleanup(func() {
		_ = master.Command.Process.Signal(syscall.SIGTERM) // It may have failed to start.
		rig.Await(p.t, "Postfix ends", func() bool { return !master.Running() })
		if p.t.Failed() {
			p.t.Logf("the log of Postfix:\n%s", p.log())
		}
	})
	rig.Await(p.t, "Postfix listens", func() bool { return strings.Contains(p.log(), "daemon started") || !master.Running() })
	if !master.Running() {
		p.t.Fatal("Postfix did not start")
	}
	return p
}

func (p *postfix) log() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "log")) // There is none at first.
	return string(text)
}

// awaitMail returns all that sam has, once that is a number of messages.
func (p *postfix) awaitMail(count int) (all []string) {
	p.t.Helper()
	inbox := filepath.Join(p.dir, "mail", "sam", "new")
	rig.Await(p.t, "sam has mail", func() bool { return len(rig.FilesIn(inbox)) >= count })
	for path := range rig.FilesIn(inbox) {
		all = append(all, strings.ReplaceAll(string(rig.ReadFile(p.t, path)), "\n", "\r\n"))
	}
	if len(all) != count {
		p.t.Fatalf("sam has %d messages, want %d", len(all), count)
	}
	return all
}
