package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net"
	"net/smtp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// clientSetting is a line of `ums bridge --json`.
type clientSetting struct {
	Protocol, Host, Security, User, Fingerprint string
	Port                                        int
}

func (s clientSetting) address() string { return net.JoinHostPort(s.Host, fmt.Sprint(s.Port)) }

// startBridge serves each of these flags on a free port.
func (d *device) startBridge(flags ...string) (*process, []clientSetting) {
	d.t.Helper()
	args := []string{"bridge", "--json"}
	for _, flag := range flags {
		args = append(args, flag, "127.0.0.1:0")
	}
	p := d.start(args...).ready()
	await(d.t, "the settings are out", func() bool { return strings.Count(p.stdout.String(), "\n") == len(flags) })
	return p, decode[clientSetting](d.t, p.stdout.String())
}

func (s clientSetting) send(password, to, subject string) error {
	mail := fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: %s\r\n\r\ntext\r\n", s.User, to, subject)
	return smtp.SendMail(s.address(), smtp.PlainAuth("", s.User, password, s.Host), s.User, []string{to}, []byte(mail))
}

// subjects logs in, lists a folder, and stays connected.
func (s clientSetting) subjects(t *testing.T, password, folder string) (all []string) {
	t.Helper()
	client, err := imapclient.DialInsecure(s.address(), nil)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	must(t, client.Login(s.User, password).Wait())
	_, err = client.Select(folder, nil).Wait()
	must(t, err)
	messages, err := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{Envelope: true}).Collect()
	must(t, err)
	for _, m := range messages {
		all = append(all, m.Envelope.Subject)
	}
	return all
}

func TestTheBridgeSharesItsProfileWithOtherCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	bridge, settings := w.alice.startBridge("--smtp", "--imap")
	out, in := settings[0], settings[1]
	wantContains(t, bridge.stderr.String(), "ums password add")
	wantContains(t, bridge.stderr.String(), "smtp on "+out.address()+", imap on "+in.address())

	password := strings.TrimSpace(w.alice.ums("password", "add", "test"))
	must(t, out.send(password, w.bob.address, "out"))
	w.alice.awaitDelivery()
	w.bob.ums("reply", only(t, w.bob.ls()).ID, "-m", "in", "--wait")
	for folder, want := range map[string]string{"INBOX": "Re: out", "Sent": "out"} {
		wantContains(t, only(t, in.subjects(t, password, folder)), want)
	}

	w.alice.ums("password", "rm", "test")
	wantContains(t, fmt.Sprint(out.send(password, w.bob.address, "late")), "535")
	bridge.stop()
	wantContains(t, bridge.stderr.String(), `"msg":"login failed","from":"127.0.0.1"`)
}

func TestTheBridgeStartsOfflineAndEndsWithItsDevice(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.bob.send(w.alice.address, "-s", "early", "-m", "text", "--wait")
	password := strings.TrimSpace(w.alice.ums("password", "add", "test"))
	phone := w.alice.addPhone()
	w.a.stop()
	bridge, settings := w.alice.startBridge("--smtp", "--imap")
	wantContains(t, only(t, settings[1].subjects(t, password, "INBOX")), "early")
	wantContains(t, fmt.Sprint(settings[0].send(password, w.bob.address, "kept")), "451")

	w.a.serve()
	await(t, "the bridge sends", func() bool { return settings[0].send(password, w.bob.address, "kept") == nil })
	w.alice.awaitDelivery()
	only(t, w.bob.ls())

	phone.ums("device", "revoke", "first")
	bridge.exits(1)
	wantContains(t, bridge.stderr.String(), "revoked")
}

func TestTheBridgeKeepsTheCertificateWhoseFingerprintItShows(t *testing.T) {
	t.Parallel()
	a := newServer(t, "a.example")
	a.serve()
	alice := a.addUser("alice")
	bridge, before := alice.startBridge("--imaps")
	bridge.stop()
	_, settings := alice.startBridge("--smtps", "--imaps")
	for _, s := range settings {
		conn, err := tls.Dial("tcp", s.address(), &tls.Config{InsecureSkipVerify: true})
		must(t, err)
		shown := fmt.Sprintf("% X", sha256.Sum256(conn.ConnectionState().PeerCertificates[0].Raw))
		if conn.Close(); s.Security != "TLS" || strings.ReplaceAll(shown, " ", ":") != before[0].Fingerprint {
			t.Errorf("%+v shows %s, and before the restart it was %s", s, shown, before[0].Fingerprint)
		}
	}
}

func TestALinkNamedSendmailIsThatCommand(t *testing.T) {
	t.Parallel()
	a := newServer(t, "a.example")
	a.serve()
	alice := a.addUser("alice")
	link := filepath.Join(t.TempDir(), "sendmail")
	must(t, os.Symlink(program(t, "ums"), link))
	command := exec.Command(link, "-oi", "-t")
	command.Env, command.Stdin = []string{"UMS_PROFILE=" + alice.dir}, strings.NewReader("To: alice\nSubject: linked\n")
	start(t, command).exits(0)
	alice.awaitDelivery()
	wantContains(t, only(t, alice.ls()).Subject, "linked")
}
