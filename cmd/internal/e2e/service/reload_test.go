package service

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
)

func (s *site) wantCertificate(name string) {
	s.t.Helper()
	conn := check.Must(tls.Dial("tcp", s.at["imaps"], &tls.Config{ServerName: name, RootCAs: s.internet.Config().Roots}))(s.t)
	conn.Close()
}

func (s *site) certificateSettings(name keys.Domain) string {
	certFile, keyFile := s.internet.CertificateFiles(name)
	return fmt.Sprintf("cert_file = %q\nkey_file = %q", certFile, keyFile)
}

func TestAReloadChangesSettingsAndDropsNobody(t *testing.T) {
	s := newSite(t, "mx", "imap", "imaps")
	arrivals := make(chan string, 10)
	old := startSmarthost(t, func(string) error { arrivals <- "old"; return nil })
	fresh := startSmarthost(t, func(string) error { arrivals <- "fresh"; return nil })
	s.useSmarthost(old)
	s.open()
	alice := s.AddUser("alice")
	imap := s.dial("imap").send("a LOGIN carol " + s.Umsd("user", "add", "carol", "--hosted")).until("^a OK")
	mx := s.greet("mx").send("MAIL FROM:<x@far.example>", "RCPT TO:<carol@a.example>", "DATA").until("^354 ")

	first := s.certificateSettings("one.example")
	s.Configure("[tls]", "[tls]", first)
	s.Configure(old.setting(), fresh.setting())
	s.Configure(`#max_size = "50 MiB"`, `max_size = "100 KiB"`)
	s.Configure(`#cache = "5 GiB"`, `cache = "1 GiB"`)
	s.Configure(`#mx = ":25"`, `mx = "127.0.0.1:1"`) // The flag overrides it.
	logged := s.reload()
	rig.WantContains(t, logged, `msg="settings reloaded" changed=tls.cert_file,tls.key_file,mail.max_size,smarthost.address`+"\n")
	rig.WantContains(t, logged, `msg="these settings change only at a restart" settings=cache`+"\n")
	s.wantCertificate("one.example")
	mx.send("Subject: before", "", strings.Repeat("a line\r\n", 20_000), ".").until("^250 ")
	s.dial("mx").send("EHLO client.example").until("SIZE 102400")
	alice.Send("x@far.example", "-m", "hello", "--wait")
	if got := next(t, arrivals); got != "fresh" {
		t.Errorf("the mail went to the %s smarthost", got)
	}
	large := alice.Start("send", "x@far.example", "-m", "hello", "-a", rig.RandomFile(t, "large", 200<<10), "--wait")
	large.Fails(1, "100 KiB")

	s.Configure(first, s.certificateSettings("two.example"))
	s.Configure(`#milters = ["127.0.0.1:11332"]`, `milters = ["./absent.sock"]`)
	s.Configure(`#log_format = "text"`, `log_format = "json"`)
	logged = s.reload()
	rig.WantContains(t, logged, `"changed":"log_format,tls.cert_file,tls.key_file,mail.milters"`)
	rig.WantContains(t, logged, `"settings":"cache"`)
	s.wantCertificate("two.example")
	s.greet("mx").send("MAIL FROM:<x@far.example>").until("^451 ")

	imap.send("b SELECT INBOX").until("^b OK")
	s.Signal(syscall.SIGTERM)
	mx.until("^421 ")
	s.Exits(0)
}

func TestAReloadChangesTheQuotaAndTheHeadroom(t *testing.T) {
	s := newSite(t, "mx")
	s.open()
	s.Configure(`#quota = "10 GiB"`, `quota = "3 GiB"`)
	rig.WantContains(t, s.reload(), "changed=quota\n")
	s.Umsd("user", "add", "carol", "--hosted")
	rig.WantContains(t, s.Umsd("user", "ls"), "3.0 GiB")

	s.Configure(`#headroom = "256 MiB"`, `headroom = "900 TiB"`)
	s.reload()
	s.awaitReadiness("503 the disk is nearly full")
	mx := s.greet("mx").send("MAIL FROM:<x@far.example>", "RCPT TO:<carol@a.example>").until("^452 ")
	s.Configure(`headroom = "900 TiB"`)
	s.reload()
	mx.send("RSET").mail("x@far.example", "carol@a.example", "Subject: again", "").until("^250 ")
}

func TestAMistakeChangesNothing(t *testing.T) {
	s := newSite(t, "mx")
	s.open()
	s.Configure(`#max_size = "50 MiB"`, `max_size = "100 KiB"`)
	path := filepath.Join(s.Dir, "umsd.toml")
	good := rig.ReadFile(t, path)
	for _, c := range []struct{ section, lines string }{
		{"[mail]", "milters = 7"},
		{"[smarthost]", `password = "hunter2-secret"`},
		{"[smarthost]", `address = "smtp://me:hunter2@127.0.0.1:1"`},
		{"[smarthost]", `address = me:hunter2@127.0.0.1:1`},
		{"[mail]", `smarthost = "me:hunter2@127.0.0.1:1"`},
		{"[smarthost]", "password_file = 'absent'\nuser = 'u'\naddress = '127.0.0.1:1'"},
		{"[tls]", "cert_file = 'absent.pem'\nkey_file = 'absent.pem'"},
	} {
		s.Configure(c.section, c.section, c.lines)
		before, _, _ := strings.Cut(string(good), "\n"+c.section+"\n")
		rig.WantContains(t, s.reload(), fmt.Sprintf("umsd.toml, line %d: ", strings.Count(before, "\n")+3))
		s.dial("mx").send("EHLO client.example").until("SIZE 52428800")
		check.OK(t, os.WriteFile(path, good, 0o600))
	}
	s.awaitMetric("ums_reload_successful", 0)
	rig.WantContains(t, s.reload(), "changed=mail.max_size")
	s.awaitMetric("ums_reload_successful", 1)
	if strings.Contains(s.Stderr.String(), "hunter2") {
		t.Error("a password in the settings is logged")
	}
}

// The server reads its settings from a pipe, so the test knows that it is still starting.
func TestSystemdHearsOfEachStateAndAnEarlyHangupWaits(t *testing.T) {
	s := newSite(t)
	sockets := check.Must(os.MkdirTemp("", "ums"))(t) //nolint:usetesting // A socket's path must be short.
	t.Cleanup(func() { os.RemoveAll(sockets) })
	systemd := check.Must(net.ListenPacket("unixgram", filepath.Join(sockets, "notify")))(t)
	defer systemd.Close()
	hear := func(want string) {
		t.Helper()
		check.OK(t, systemd.SetReadDeadline(time.Now().Add(rig.Patience)))
		said := make([]byte, 1024)
		n, _, err := systemd.ReadFrom(said)
		if err != nil || !regexp.MustCompile("^"+want+"$").Match(said[:n]) {
			t.Fatalf("systemd hears %q, %v; want %q", said[:n], err, want)
		}
	}

	path := filepath.Join(s.Dir, "umsd.toml")
	settings := rig.ReadFile(t, path)
	check.OK(t, os.Rename(path, path+".real"))
	check.OK(t, syscall.Mkfifo(path, 0o600))
	command := exec.Command(rig.Program(t, "umsd"), "--data", s.Dir, "serve")
	command.Env = []string{"NOTIFY_SOCKET=" + systemd.LocalAddr().String()}
	s.Process = rig.Start(t, command)
	var pipe *os.File
	rig.Await(t, "the server reads its settings", func() bool {
		pipe, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	s.Signal(syscall.SIGHUP)
	check.OK(t, os.Rename(path+".real", path))
	check.Must(pipe.Write(settings))(t)
	check.OK(t, pipe.Close())

	hear("READY=1")
	hear(`RELOADING=1\n(MONOTONIC_USEC=\d+\n?)?`)
	hear("READY=1")
	s.Stop()
	hear("STOPPING=1")
}
