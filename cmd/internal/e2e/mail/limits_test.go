package mail

import (
	"fmt"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestOversizeMailGets552(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		mx, submission, body := alice.site.fromOutside(), alice.submission(), filler("text", rig.Large)
		check.OK(t, mx.Text.PrintfLine("MAIL FROM:<%s> SIZE=%d", stranger, len(body)))
		_, _, err := mx.Text.ReadResponse(250)
		wantReply(t, err, 552)
		wantReply(t, mx.post(compose(stranger, alice.address, "too large", body), alice.address), 552)
		wantReply(t, submission.post(compose(alice.address, stranger, "too large", body), stranger), 552)

		check.OK(t, mx.post(compose(stranger, alice.address, "small", "text"), alice.address))
		folders := alice.login()
		wantSame(t, "the inbox", subjectsOf(folders.awaitCount("INBOX", 1)), "small")
		wantSame(t, "Sent", subjectsOf(folders.list("Sent")))
	}, [2]string{`#max_size = "50 MiB"`, `max_size = "1 MiB"`})
}

// storage returns what GETQUOTAROOT says, in KiB.
func (r reader) storage() imapclient.QuotaResourceData {
	r.t.Helper()
	roots, err := r.GetQuotaRoot("INBOX").Wait()
	check.OK(r.t, err)
	return rig.Only(r.t, roots).Resources[imap.QuotaResourceStorage]
}

func TestAFullAccountGets452UntilMailIsExpunged(t *testing.T) {
	const quotaKiB, mailKiB = 2048, 300
	bothWays(t, func(t *testing.T, alice *account) {
		mx, folders, body := alice.site.fromOutside(), alice.login(), filler("text", mailKiB<<10)
		taken := 0
		arrive := func() error { return mx.post(compose(stranger, alice.address, fmt.Sprint(taken), body), alice.address) }
		err := arrive()
		for ; err == nil && taken <= quotaKiB/mailKiB; err = arrive() {
			taken++
		}
		wantReply(t, err, 452)
		tooMuch := compose(alice.address, alice.address, "too much", filler("text", quotaKiB<<10))
		wantReply(t, alice.submission().post(tooMuch, alice.address), 452)
		_, err = folders.put("INBOX", tooMuch)
		rig.WantContains(t, fmt.Sprint(err), "OVERQUOTA")

		inbox, full := folders.awaitCount("INBOX", taken), folders.storage()
		if full.Limit != quotaKiB || full.Usage < int64(taken*mailKiB) || full.Usage > quotaKiB {
			t.Fatalf("%d mails take %+v", taken, full)
		}
		folders.expunge(inbox[0].uid)
		folders.expunge(inbox[1].uid)
		if after := folders.storage(); full.Usage-after.Usage < 2*mailKiB-10 {
			t.Errorf("expunging two mails went from %+v to %+v", full, after)
		}
		check.OK(t, arrive())
	}, [2]string{`#quota = "10 GiB"`, fmt.Sprintf(`quota = "%d KiB"`, quotaKiB)})
}

func TestResettingAPasswordEndsItsSessionsAndKeepsTheMail(t *testing.T) {
	t.Parallel()
	s := newSite(t).open()
	alice, bob := s.hosted("alice"), s.hosted("bob")
	idling, submission, bystander := alice.login(), alice.submission(), bob.login()
	idling.mustPut("INBOX", compose(stranger, alice.address, "kept", "text"))
	before := rig.Only(t, idling.list("INBOX"))
	_, err := idling.Idle()
	check.OK(t, err)

	password := strings.TrimSpace(s.Feed(strings.NewReader(s.Phrase), "user", "password", "alice").Exits(0))
	rig.Await(t, "the session ends", func() bool { return idling.State() == imap.ConnStateLogout })
	if submission.post(compose(alice.address, bob.address, "late", "text"), bob.address) == nil {
		t.Error("a session of the old password still sends")
	}
	rig.WantContains(t, fmt.Sprint(dialIMAP(t, s.doors.imap).Login(alice.address, alice.password).Wait()), "AUTHENTICATIONFAILED")
	wantSame(t, "bob's inbox", subjectsOf(bystander.list("INBOX")))

	alice.password = password
	if after := rig.Only(t, alice.login().list("INBOX")); after.validity != before.validity || after.uid != before.uid || after.mail != before.mail {
		t.Errorf("the mail was %+v, and is now %+v", before, after)
	}
}
