package mail

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover"
)

// verifier is given the name of a key and its record, and so asks no DNS.
const verifier = `import sys, dkim
records = {sys.argv[1] + ".": sys.argv[2].encode()}
print(dkim.verify(sys.stdin.buffer.read(), dnsfunc=lambda name, timeout=0: records.get(name.decode())))`

// wantSigned publishes what `umsd dns` prints, and has dkimpy check a mail by it.
func (s *site) wantSigned(mail string) {
	t := s.t
	t.Helper()
	python := rig.Need(t, "/usr/bin/python3", "python3-dkim")
	if exec.Command(python, "-c", "import importlib.util as u; assert u.find_spec('dkim')").Run() != nil {
		rig.Lack(t, "dkimpy, from the package python3-dkim")
	}
	zone := s.Umsd("dns")
	s.internet.Add(zone)
	words := strings.Fields(zone)
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, "._domainkey."+s.Domain+".") })
	if at < 0 {
		t.Fatalf("there is no DKIM key in:\n%s", zone)
	}
	records, err := discover.New(s.internet.Config()).Resolver().LookupTXT(t.Context(), words[at])
	check.OK(t, err)
	for text, want := range map[string]string{mail: "True\n", strings.Replace(mail, "\nSubject: ", "\nSubject: not ", 1): "False\n"} {
		command := exec.Command(python, "-c", verifier, strings.TrimSuffix(words[at], "."), rig.Only(t, records))
		command.Stdin = strings.NewReader(text)
		if got := rig.Start(t, command).Exits(0); got != want {
			t.Errorf("dkimpy says %q, want %q, of:\n%.3000s", got, want, text)
		}
	}
}

// awkward is a body with what SMTP and DKIM treat specially.
const awkward = ".\r\n..\r\nGrüße \t\r\n\r\nend\r\n"

func TestPostfixExchangesMailBothWays(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		remote, folders := newPostfix(alice.site).run(), alice.login()

		out := compose(alice.address, stranger, "out", awkward)
		alice.submit("Bcc: unknown@b.example\r\n"+out, "--remove-bcc-headers=off").Exits(0)
		got := rig.Only(t, remote.awaitMail(1))
		rig.WantContains(t, got, "Return-Path: <"+alice.address+">")
		rig.WantContains(t, got, "(Postfix) with ESMTPS ")
		if !strings.HasSuffix(got, out) || strings.Contains(got, "unknown@") {
			t.Errorf("sam has a changed mail, or is told of the Bcc:\n%s", got)
		}
		alice.site.wantSigned(got)
		status := wantReport(t, rig.Only(t, folders.awaitCount("INBOX", 1)).mail, "unknown@b.example")
		rig.WantContains(t, status, "Status: 5.1.1\r\n")
		rig.WantContains(t, status, "Diagnostic-Code: smtp; 550")

		in := compose(stranger, "alice+tag@a.example, unknown@a.example", "in", awkward)
		msmtp(t, remote.address, stranger, in).Exits(0)
		got = folders.awaitCount("INBOX", 2)[1].mail
		wantServed(t, got, in)
		rig.WantContains(t, got, "with ESMTPS")
		rig.WantContains(t, strings.Join(remote.awaitMail(2), ""), "Final-Recipient: rfc822; unknown@a.example")
		rig.Await(t, "Postfix logs the refusal", func() bool { return strings.Contains(remote.log(), "in reply to RCPT TO command") })
	})
}

func TestPostfixIsASmarthost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	remote := newPostfix(s).run()
	alice := s.open("--smarthost", remote.address).AddUser("alice")
	alice.Send("sam@c.example", "-s", "Grüße", "-m", "by the smarthost", "-a", rig.RandomFile(t, "plan.bin", rig.Large), "--wait")
	got := rig.Only(t, remote.awaitMail(1))
	rig.WantContains(t, got, "by the smarthost")
	s.wantSigned(got)
}

func TestTheOutboundQueueSurvivesAKill(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		s, remote := alice.site, newPostfix(alice.site)
		sent := []string{compose(alice.address, stranger, "small", "text"), compose(alice.address, stranger, "large", filler("text", rig.Large))}
		for _, mail := range sent {
			alice.submit(mail).Exits(0)
		}
		rig.Await(t, "the queue has tried", func() bool { return strings.Contains(s.Umsd("queue", "--json"), "refused") })
		alice.gateway().Kill() // The sender has no further part in it.
		s.Kill()

		s.open()
		remote.run()
		rig.Await(t, "the queue is empty", func() bool {
			s.Umsd("queue", "retry")
			return s.Umsd("queue") == ""
		})
		got := remote.awaitMail(len(sent))
		for _, mail := range sent {
			if !slices.ContainsFunc(got, func(its string) bool { return strings.HasSuffix(its, mail) }) {
				t.Errorf("sam lacks %.100q", mail)
			}
		}
		s.WantClean()
	})
}

func TestTheMXRelaysForNobody(t *testing.T) {
	t.Parallel()
	s := newSite(t).open()
	alice := s.hosted("alice")
	for _, from := range []string{stranger, alice.address} {
		for _, to := range []string{stranger, "sam%b.example@a.example", `"sam@b.example"@a.example`, "unknown@a.example"} {
			_, err := dialSMTP(t, s.mx, from).begin(to)
			wantReply(t, err, 550)
		}
	}
	_, err := dialSMTP(t, s.doors.smtp, alice.address).begin(stranger)
	wantReply(t, err, 530)
}
