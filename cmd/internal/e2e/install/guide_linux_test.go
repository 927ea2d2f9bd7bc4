package install

import (
	"fmt"
	"net"
	"net/smtp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/discover/discovertest"
)

// step is a command of the guide, and the output that the guide shows for it.
type step struct{ command, shown string }

func blocks(page, kind string) (all []string) {
	for _, block := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		all = append(all, block[1])
	}
	return all
}

func stepsOf(page string) (steps []step) {
	for line := range strings.Lines(strings.Join(blocks(page, "console"), "")) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			steps = append(steps, step{command: strings.TrimSpace(command)})
		} else {
			steps[len(steps)-1].shown += line
		}
	}
	return steps
}

// matches reports whether output is as shown, but for what "..." leaves out.
func (s step) matches(output string) bool {
	pattern := strings.NewReplacer(`\.\.\.`+"\n", ".*", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(s.shown))
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(output)
}

// operator follows the guide on a machine, where loopback and a stub stand for the internet.
type operator struct {
	*machine
	page, deb string
	internet  *discovertest.Internet
	other     *operator
	// addresses has what stands for each of the guide's ports.
	addresses map[string]string

	phrase, joinLink, peerLink string
}

func newOperator(t *testing.T, domain, page, deb string, internet *discovertest.Internet) *operator {
	t.Helper()
	o := &operator{machine: newMachine(t, domain), page: page, deb: deb, internet: internet, addresses: map[string]string{}}
	for _, port := range []string{":4642", ":443", ":25", ":465", ":993"} {
		o.addresses[port] = rig.FreeAddress(t)
	}
	host := "mail." + domain
	internet.Add(domain+" A 127.0.0.1", host+" A 127.0.0.1", "1.0.0.127.in-addr.arpa PTR "+host)
	return o
}

func (o *operator) port(usual string) string {
	_, port, _ := net.SplitHostPort(o.addresses[usual])
	return port
}

// editSettings makes the guide's changes, with a certificate from the stub in place of ACME's.
func (o *operator) editSettings() {
	o.T.Helper()
	for line := range strings.SplitSeq(rig.Only(o.T, blocks(o.page, "toml")), "\n") {
		name, value, set := strings.Cut(line, " = ")
		switch address := o.addresses[strings.Trim(value, `"`)]; {
		case line == "acme = true":
			d := keys.Domain(o.Domain)
			certFile, keyFile := o.internet.CertificateFiles(d, "mail."+d, "mta-sts."+d, "autoconfig."+d)
			o.sudo("cat %s %s > %s && chown --reference=%s %[3]s", certFile, keyFile, filepath.Join(o.Dir, "both.pem"), o.Dir).Exits(0)
			o.Configure("#acme = false", "cert_file = 'both.pem'", "key_file = 'both.pem'")
		case address != "":
			o.Configure("#"+line, fmt.Sprintf("%s = %q", name, address))
		case set:
			o.Configure("#"+line, line)
		}
	}
	o.sudo("install -m 644 %s %s", o.internet.CAFile(), o.path("/etc/ca.pem")).Exits(0)
	o.Configure("#remote_port = 25", "remote_port = "+o.other.port(":25"))
	o.Configure("#enabled = true", fmt.Sprintf("resolver = %q", o.internet.Config().Resolver), `allow = ["127.0.0.1/32"]`,
		fmt.Sprintf("ca_file = %q", o.path("/etc/ca.pem")), "https_port = "+o.port(":443"))
}

// follow takes one step, and returns its output. What the guide does without sudo, nobody does.
func (o *operator) follow(command string) string {
	o.T.Helper()
	line, privileged := strings.CutPrefix(strings.NewReplacer(
		"--advertise mail."+o.Domain+":4642", "--listen "+o.addresses[":4642"],
		"ums-join-...", o.joinLink, "ums-peer-...", o.other.peerLink, "/var/backups", o.path("/var/backups"),
	).Replace(command), "sudo ")
	switch {
	case !privileged:
		return o.as(nobody, nobody, line).Exits(0)
	case strings.HasPrefix(line, "apt install "):
		return o.dpkg("-i " + o.deb)
	case line == "systemctl enable --now umsd":
		o.startService()
		return ""
	// A client would look up an advertised name in real DNS.
	case !strings.HasPrefix(line, "umsd "), strings.HasPrefix(line, "umsd init") && !strings.HasSuffix(line, o.addresses[":4642"]):
		o.T.Fatalf("the test has no way to follow %q", command)
	}
	output := o.sudo("%s", line).Exits(0)
	switch {
	case strings.HasPrefix(line, "umsd init"):
		o.phrase = strings.TrimSpace(output)
		o.editSettings()
	case line == "umsd dns": // The stub follows no aliases.
		o.internet.Add(regexp.MustCompile(`CNAME .*`).ReplaceAllString(output, "A 127.0.0.1"))
	case strings.HasPrefix(output, "ums-join-"):
		o.joinLink = strings.TrimSpace(output)
	case strings.HasPrefix(output, "ums-peer-"):
		o.peerLink = strings.TrimSpace(output)
	}
	return output
}

// release makes this machine's, and returns the path of its .deb.
func release(t *testing.T) string {
	t.Helper()
	dist := t.TempDir()
	inClone(t, "run", "-buildvcs=false", "./cmd/internal/release", "-quick", "-version", "1.0.0", "-platforms", "linux/"+runtime.GOARCH, "-out", dist)
	verify := exec.Command("sha256sum", "-c", "SHA256SUMS")
	verify.Dir = dist
	check.Equal(t, "the files that are intact", rig.Start(t, verify).Exits(0),
		fmt.Sprintf("ums_1.0.0_linux_%s.tar.gz: OK\nums_1.0.0_%[1]s.deb: OK\n", runtime.GOARCH))
	return filepath.Join(dist, "ums_1.0.0_"+runtime.GOARCH+".deb")
}

func TestThePackageGoesAsTheGuideShows(t *testing.T) {
	t.Parallel()
	rig.Need(t, "dpkg", "dpkg")
	rig.Need(t, "systemd-sysusers", "systemd")
	if os.Geteuid() != 0 {
		rig.Lack(t, "root, to run as the package's user")
	}
	page, deb, internet := string(rig.ReadFile(t, filepath.Join(rig.ModuleRoot, "docs", "operating.md"))), release(t), discovertest.Start(t)
	mirrored := strings.NewReplacer("a.example", "b.example", "b.example", "a.example", "alice", "bob", "bob", "alice").Replace(page)
	a, b := newOperator(t, "a.example", page, deb, internet), newOperator(t, "b.example", mirrored, deb, internet)
	a.other, b.other = b, a
	for i := range stepsOf(page) {
		for _, o := range []*operator{a, b} {
			s := stepsOf(o.page)[i]
			if output := o.follow(s.command); !s.matches(output) {
				t.Fatalf("%s printed\n%s\nand the guide shows\n%s", s.command, output, s.shown)
			}
		}
	}
	if a.peerLink == "" {
		t.Fatal("the guide does not get as far as federating")
	}
	a.takesInternetMail()
	a.hasItsHelp()
	a.rootLeavesNothingOfItsOwn()
	a.theDoctorSeesWrongPermissions()
	b.keepsItsMail()
}

func (o *operator) takesInternetMail() {
	conn := check.Must(net.Dial("tcp", o.addresses[":25"]))(o.T)
	defer conn.Close()
	check.OK(o.T, conn.SetDeadline(time.Now().Add(rig.Patience)))
	client := check.Must(smtp.NewClient(conn, "mail."+o.Domain))(o.T)
	check.OK(o.T, client.Mail("erin@c.example"))
	check.OK(o.T, client.Rcpt("alice@a.example"))
	data := check.Must(client.Data())(o.T)
	fmt.Fprint(data, "From: erin@c.example\r\nSubject: From outside\r\n\r\nHello.\r\n")
	check.OK(o.T, data.Close())
	rig.WantContains(o.T, o.follow("ums ls --all"), "From outside")
}

func (o *operator) hasItsHelp() {
	for program, section := range map[string]int{"ums": 1, "umsd": 8} {
		check.Equal(o.T, "the version", o.follow(program+" --version"), program+" version 1.0.0\n")
		page := o.follow(fmt.Sprintf("zcat %s/man%d/%s.%[2]d.gz", o.path("/usr/share/man"), section, program))
		headings := strings.Count(o.read("/usr/share/doc/ums/docs/"+program+".md"), "\n## ")
		check.Equal(o.T, "the commands in the man page of "+program, strings.Count(page, "\n.SS "), headings)
		for _, script := range []string{"bash-completion/completions/%s", "zsh/vendor-completions/_%s", "fish/vendor_completions.d/%s.fish"} {
			rig.WantContains(o.T, o.read("/usr/share/"+fmt.Sprintf(script, program)), "__"+program+"_debug")
		}
	}
}

func (o *operator) rootLeavesNothingOfItsOwn() {
	private := rig.WriteFile(o.T, "old.eml", "From: erin@c.example\nSubject: Only root could read this\n\nHello.\n")
	o.sudo("umsd user import alice %s", private).Exits(0)
	rig.WantContains(o.T, o.follow("ums ls"), "Only root could read this")
	o.wantAllTheServices()

	o.Stop()
	o.sudo("find %s -mindepth 1 -delete && echo %s | umsd restore %s/ums-*", o.Dir, o.phrase, o.path("/var/backups")).Exits(0)
	o.sudo("rm %s/dkim.pem && umsd dns", o.Dir).Exits(0)
	o.wantAllTheServices()
	o.startService()
}

func (o *operator) theDoctorSeesWrongPermissions() {
	unprivileged := o.as(nobody, nobody, "umsd doctor")
	unprivileged.Exits(1)
	rig.WantContains(o.T, unprivileged.Stderr.String(), "with sudo")

	o.sudo("cd %s && mkdir -m 700 by-root && chmod 755 . && chmod 644 umsd.key", o.Dir).Exits(0)
	failures := map[string]string{}
	for _, f := range rig.Decode[struct{ Check, Verdict, Detail string }](o.T, o.sudo("umsd doctor --json").Exits(1)) {
		if f.Verdict == "failure" {
			failures[f.Check] = f.Detail
		}
	}
	rig.WantContains(o.T, failures["access"], "by-root")
	rig.WantContains(o.T, failures["secret "+filepath.Join(o.Dir, "umsd.key")], "every user")
	rig.WantContains(o.T, failures["DKIM ums._domainkey.a.example"], "does not have the key") // It was made anew.
}

func (o *operator) keepsItsMail() {
	o.dpkg("-i " + o.deb)
	o.Stop()
	rig.WantContains(o.T, o.dpkg("--purge ums"), "are kept")
	check.Is(o.T, "looking for the program", check.Err(os.Stat(o.path("/usr/bin/umsd"))), os.ErrNotExist)
	o.dpkg("-i " + o.deb)
	rig.WantContains(o.T, o.follow("sudo umsd check"), "clean")
	rig.WantContains(o.T, o.follow("sudo umsd user ls"), "bob")
}
