package mail

import (
	"crypto/tls"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

// msmtp starts sending a mail to those whom its header names.
func msmtp(t *testing.T, address, from, mail string, flags ...string) *rig.Process {
	t.Helper()
	command := exec.Command(rig.Need(t, "msmtp", "msmtp"),
		append([]string{"--host=127.0.0.1", "--port=" + portOf(address), "--domain=client.example", "--from=" + from, "--read-recipients"}, flags...)...)
	command.Stdin, command.Env = strings.NewReader(mail), []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	return rig.Start(t, command)
}

// msmtp logs in at one of the account's doors, over TLS that an authority vouches for.
func (a *account) msmtp(door string, authority *discovertest.Internet, mail string, flags ...string) *rig.Process {
	a.t.Helper()
	starttls := map[string]string{a.doors.smtp: "on", a.doors.smtps: "off"}[door]
	return msmtp(a.t, door, a.address, mail, append([]string{
		"--tls=on", "--tls-starttls=" + starttls, "--tls-trust-file=" + authority.CAFile(), "--tls-host-override=" + host,
		"--auth=on", "--user=" + a.address, "--passwordeval=echo " + a.password,
	}, flags...)...)
}

// submit has msmtp send a mail, with STARTTLS.
func (a *account) submit(mail string, flags ...string) *rig.Process {
	a.t.Helper()
	return a.msmtp(a.doors.smtp, a.site.internet, mail, flags...)
}

// exitUnavailable is from sysexits.h.
const exitUnavailable = 69

func TestMsmtpSubmitsOverTLSWhileTheCertificateIsReplaced(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		bob, old, next := alice.site.hosted("bob"), alice.site.internet, discovertest.Start(t)
		var sent []string
		sendTrusting := func(authority *discovertest.Internet, mechanism string) {
			for _, door := range []string{alice.doors.smtp, alice.doors.smtps} {
				sent = append(sent, compose(alice.address, bob.address, fmt.Sprint("mail ", len(sent)), ".\r\nGrüße"))
				alice.msmtp(door, authority, sent[len(sent)-1], "--auth="+mechanism).Exits(0)
			}
		}
		sendTrusting(old, "plain")

		certFile, keyFile := next.CertificateFiles(host)
		check.OK(t, os.Rename(certFile, alice.doors.certFile))
		check.OK(t, os.Rename(keyFile, alice.doors.keyFile))
		sendTrusting(next, "login")
		distrustful := alice.msmtp(alice.doors.smtps, old, sent[0])
		distrustful.Exits(exitUnavailable)
		rig.WantContains(t, distrustful.Stderr.String(), "certificate")
		conn, err := tls.Dial("tcp", alice.doors.imaps, &tls.Config{ServerName: host, RootCAs: next.Config().Roots})
		check.OK(t, err)
		conn.Close()

		for _, got := range bob.login().awaitCount("INBOX", len(sent)) {
			wantServed(t, got.mail, sent[got.subject[len("mail ")]-'0'])
		}
	})
}

func TestOnlyALoopbackListenerTakesAPasswordInTheClear(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		alice.gateway().Stop()
		alice.reopen("--smtp", "0.0.0.0:"+portOf(alice.doors.smtp), "--imap", "0.0.0.0:"+portOf(alice.doors.imap))

		out := dialSMTP(t, alice.doors.smtp, alice.address)
		if offered, _ := out.Extension("AUTH"); offered {
			t.Error("SMTP offers AUTH before TLS")
		}
		wantReply(t, out.Auth(alice.credentials()), 538)
		in := dialIMAP(t, alice.doors.imap)
		if offers := in.Caps(); !offers.Has(imap.CapLoginDisabled) || len(offers.AuthMechanisms()) > 0 {
			t.Errorf("IMAP offers %v before TLS", offers)
		}
		rig.WantContains(t, fmt.Sprint(in.Login(alice.address, alice.password).Wait()), "PRIVACYREQUIRED")

		alice.submit(compose(alice.address, alice.address, "over TLS", "text")).Exits(0)
	})
}

func TestBccStaysHidden(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		bob, carol := alice.site.AddUser("bob"), alice.site.hosted("carol")
		shown := compose(alice.address, bob.Address, "hidden", "text")
		alice.submit("Bcc: Carol\r\n <"+carol.address+">\r\n"+shown, "--remove-bcc-headers=off").Exits(0)

		wantServed(t, rig.Only(t, carol.login().awaitCount("INBOX", 1)).mail, shown)
		alice.site.AwaitEmptyQueue()
		m := rig.Only(t, bob.Ls())
		if !m.Verified || m.From != alice.address {
			t.Errorf("%+v is not verified as from alice", m)
		}
		if known := bob.Ums("read", m.ID, "--raw") + bob.Ums("read", m.ID, "--json"); strings.Contains(strings.ToLower(known), "carol") {
			t.Errorf("bob is told of carol:\n%s", known)
		}
	})
}

func TestAUserSendsOnlyAsThemselves(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		bob := alice.site.hosted("bob")
		for name, attempt := range map[string]*rig.Process{
			"a colleague":     alice.submit(compose(bob.address, bob.address, "colleague", "text")),
			"another domain":  alice.submit(compose("alice@b.example", bob.address, "domain", "text")),
			"a second field":  alice.submit("From: " + bob.address + "\r\n" + compose(alice.address, bob.address, "second", "text")),
			"in the envelope": alice.submit(compose(alice.address, bob.address, "envelope", "text"), "--from="+bob.address),
		} {
			rig.Await(t, "msmtp ends", func() bool { return !attempt.Running() })
			if said := attempt.Stderr.String(); !strings.Contains(said, "server message: 55") {
				t.Errorf("%s: msmtp says %q, want a refusal", name, said)
			}
		}
		alice.submit(compose("Alice <"+alice.address+">", bob.address, "her own", "text")).Exits(0)
		wantSame(t, "bob's inbox", subjectsOf(bob.login().awaitCount("INBOX", 1)), "her own")
		wantSame(t, "Sent", subjectsOf(alice.login().list("Sent")), "her own")
	})
}

func TestSentHasOneCopyWhateverTheClientAppends(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		bob, folders := alice.site.hosted("bob"), alice.login()
		written := func(subject string) string { return compose(alice.address, bob.address, subject, "text") }
		alice.submit(written("never")).Exits(0)
		alice.submit(written("after")).Exits(0)
		uid := folders.mustPut("Sent", written("after"))
		folders.mustPut("Sent", written("before")) // As mutt does.
		alice.submit(written("before")).Exits(0)

		wantSame(t, "bob's inbox", subjectsOf(bob.login().awaitCount("INBOX", 3)), "never", "after", "before")
		sent := folders.list("Sent")
		wantSame(t, "Sent", subjectsOf(sent), "never", "after", "before")
		for _, m := range sent {
			if (m.uid == uid) != (m.subject == "after") {
				t.Errorf("APPEND gave the UID %d, and %q has %d", uid, m.subject, m.uid)
			}
		}
	})
}

// wantReport requires a delivery report of RFC 3464, and returns its status fields.
func wantReport(t *testing.T, raw, recipient string) string {
	t.Helper()
	report, err := mail.ReadMessage(strings.NewReader(raw))
	check.OK(t, err)
	kind, parameters, err := mime.ParseMediaType(report.Header.Get("Content-Type"))
	if err != nil || kind != "multipart/report" || parameters["report-type"] != "delivery-status" {
		t.Fatalf("this is no delivery report:\n%s", raw)
	}
	parts := multipart.NewReader(report.Body, parameters["boundary"])
	_, err = parts.NextPart() // The first is for people.
	check.OK(t, err)
	part, err := parts.NextPart()
	check.OK(t, err)
	rig.WantContains(t, part.Header.Get("Content-Type"), "message/delivery-status")
	status, err := io.ReadAll(part)
	check.OK(t, err)
	rig.WantContains(t, string(status), "Final-Recipient: rfc822; "+recipient+"\r\n")
	rig.WantContains(t, string(status), "Action: failed\r\n")
	return string(status)
}

func TestAFailureComesBackAsADeliveryReport(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		const lost = "nobody@nowhere.example"
		bob := alice.site.hosted("bob")
		alice.submit(compose(alice.address, bob.address+", "+lost, "half lost", "text")).Exits(0)
		bob.login().awaitCount("INBOX", 1)
		report := rig.Only(t, alice.login().awaitCount("INBOX", 1))
		rig.WantContains(t, report.subject, "half lost")
		rig.WantContains(t, wantReport(t, report.mail, lost), "Status: 5.1.2\r\n")
	})
}
