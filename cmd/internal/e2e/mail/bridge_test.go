package mail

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

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// clientSetting is a line of `ums bridge --json`.
type clientSetting struct {
	Protocol, Host, Security, User, Fingerprint string
	Port                                        int
}

func (s clientSetting) address() string { return net.JoinHostPort(s.Host, fmt.Sprint(s.Port)) }

// startBridge serves each of these flags on a free port.
func startBridge(t *testing.T, d *rig.Device, flags ...string) (*rig.Process, []clientSetting) {
	t.Helper()
	args := []string{"bridge", "--json"}
	for _, flag := range flags {
		args = append(args, flag, "127.0.0.1:0")
	}
	p := d.Start(args...).Ready()
	rig.Await(t, "the settings are out", func() bool { return strings.Count(p.Stdout.String(), "\n") == len(flags) })
	return p, rig.Decode[clientSetting](t, p.Stdout.String())
}

func (s clientSetting) send(password, to, subject string) error {
	mail := fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: %s\r\n\r\ntext\r\n", s.User, to, subject)
	return smtp.SendMail(s.address(), smtp.PlainAuth("", s.User, password, s.Host), s.User, []string{to}, []byte(mail))
}

// subjects logs in, lists a folder, and stays connected.
func (s clientSetting) subjects(t *testing.T, password, folder string) (all []string) {
	t.Helper()
	client, err := imapclient.DialInsecure(s.address(), nil)
	check.OK(t, err)
	t.Cleanup(func() { client.Close() })
	check.OK(t, client.Login(s.User, password).Wait())
	_, err = client.Select(folder, nil).Wait()
	check.OK(t, err)
	messages, err := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{Envelope: true}).Collect()
	check.OK(t, err)
	for _, m := range messages {
		all = append(all, m.Envelope.Subject)
	}
	return all
}

func TestTheBridgeSharesItsProfileWithOtherCommands(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	bridge, settings := startBridge(t, w.Alice, "--smtp", "--imap")
	out, in := settings[0], settings[1]
	rig.WantContains(t, bridge.Stderr.String(), "ums password add")
	rig.WantContains(t, bridge.Stderr.String(), "smtp on "+out.address()+", imap on "+in.address())

	password := strings.TrimSpace(w.Alice.Ums("password", "add", "test"))
	check.OK(t, out.send(password, w.Bob.Address, "out"))
	w.Alice.AwaitDelivery()
	w.Bob.Ums("reply", rig.Only(t, w.Bob.Ls()).ID, "-m", "in", "--wait")
	for folder, want := range map[string]string{"INBOX": "Re: out", "Sent": "out"} {
		rig.WantContains(t, rig.Only(t, in.subjects(t, password, folder)), want)
	}

	w.Alice.Ums("password", "rm", "test")
	rig.WantContains(t, fmt.Sprint(out.send(password, w.Bob.Address, "late")), "535")
	bridge.Stop()
	rig.WantContains(t, bridge.Stderr.String(), `"msg":"login failed","from":"127.0.0.1"`)
}

func TestTheBridgeStartsOfflineAndEndsWithItsDevice(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Bob.Send(w.Alice.Address, "-s", "early", "-m", "text", "--wait")
	password := strings.TrimSpace(w.Alice.Ums("password", "add", "test"))
	phone := w.Alice.AddPhone()
	w.A.Stop()
	bridge, settings := startBridge(t, w.Alice, "--smtp", "--imap")
	rig.WantContains(t, rig.Only(t, settings[1].subjects(t, password, "INBOX")), "early")
	rig.WantContains(t, fmt.Sprint(settings[0].send(password, w.Bob.Address, "kept")), "451")

	w.A.Serve()
	rig.Await(t, "the bridge sends", func() bool { return settings[0].send(password, w.Bob.Address, "kept") == nil })
	w.Alice.AwaitDelivery()
	rig.Only(t, w.Bob.Ls())

	phone.Ums("device", "revoke", "first")
	bridge.Fails(1, "revoked")
}

func TestTheBridgeKeepsTheCertificateWhoseFingerprintItShows(t *testing.T) {
	t.Parallel()
	a := rig.NewServer(t, "a.example")
	a.Serve()
	alice := a.AddUser("alice")
	bridge, before := startBridge(t, alice, "--imaps")
	bridge.Stop()
	_, settings := startBridge(t, alice, "--smtps", "--imaps")
	for _, s := range settings {
		conn, err := tls.Dial("tcp", s.address(), &tls.Config{InsecureSkipVerify: true})
		check.OK(t, err)
		shown := fmt.Sprintf("% X", sha256.Sum256(conn.ConnectionState().PeerCertificates[0].Raw))
		if conn.Close(); s.Security != "TLS" || strings.ReplaceAll(shown, " ", ":") != before[0].Fingerprint {
			t.Errorf("%+v shows %s, and before the restart it was %s", s, shown, before[0].Fingerprint)
		}
	}
}

func TestALinkNamedSendmailIsThatCommand(t *testing.T) {
	t.Parallel()
	a := rig.NewServer(t, "a.example")
	a.Serve()
	alice := a.AddUser("alice")
	link := filepath.Join(t.TempDir(), "sendmail")
	check.OK(t, os.Symlink(rig.Program(t, "ums"), link))
	command := exec.Command(link, "-oi", "-t")
	command.Env, command.Stdin = []string{"UMS_PROFILE=" + alice.Dir}, strings.NewReader("To: alice\nSubject: linked\n")
	rig.Start(t, command).Exits(0)
	alice.AwaitDelivery()
	rig.WantContains(t, rig.Only(t, alice.Ls()).Subject, "linked")
}
