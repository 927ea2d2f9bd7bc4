package mail

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// place is where IMAP has said that a message is, for good.
type place struct {
	folder   string
	validity uint32
	uid      imap.UID
}

// ledger is all that clients have sent and been told, by subject.
type ledger struct {
	mu        sync.Mutex
	mails     map[string]string
	confirmed map[string]bool
	places    map[place]string
}

// load sends a bounded number of mails one way, and stops at the first failure.
func (l *ledger) load(name, from, to string, send func(subject, mail string) error) {
	const most = 200
	for i := range most {
		subject, size := fmt.Sprint(name, ".", i), 100
		if i%4 == 3 {
			size = 300_000 // More than one chunk.
		}
		mail := compose(from, to, subject, filler(subject, size))
		l.mu.Lock()
		l.mails[subject] = mail
		l.mu.Unlock()
		if send(subject, mail) != nil {
			return
		}
		l.mu.Lock()
		l.confirmed[subject] = true
		l.mu.Unlock()
	}
}

// count returns how many of the confirmed mails have subjects with a prefix.
func (l *ledger) count(prefix string) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for subject := range l.confirmed {
		if strings.HasPrefix(subject, prefix) {
			n++
		}
	}
	return n
}

func (l *ledger) note(t *testing.T, at place, subject string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if before, given := l.places[at]; given && before != subject {
		t.Errorf("%+v was %q, and is now %q", at, before, subject)
	}
	l.places[at] = subject
}

// watch notes where the messages of a folder are. It is quick, as the load goes on.
func (l *ledger) watch(r reader, folder string) {
	r.t.Helper()
	selected, err := r.Select(folder, nil).Wait()
	check.OK(r.t, err)
	messages, err := r.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{UID: true, Envelope: true}).Collect()
	check.OK(r.t, err)
	for _, m := range messages {
		if m.Envelope != nil {
			l.note(r.t, place{folder, selected.UIDValidity, m.UID}, m.Envelope.Subject)
		}
	}
}

// wantKept requires a folder to have every confirmed mail of one way, none of
// them twice, each whole, and each where it was said to be.
func (l *ledger) wantKept(t *testing.T, folder string, all []stored, way string) {
	t.Helper()
	places := map[string]place{}
	for _, m := range all {
		if _, twice := places[m.subject]; twice {
			t.Errorf("%s has %q twice", folder, m.subject)
		}
		places[m.subject] = place{folder, m.validity, m.uid}
		if sent, ok := l.mails[m.subject]; !ok || way == "append" && m.mail != sent {
			t.Errorf("%s has what was not sent: %.300q", folder, m.mail)
		}
		wantServed(t, m.mail, l.mails[m.subject])
	}
	for subject := range l.confirmed {
		if _, kept := places[subject]; !kept && strings.HasPrefix(subject, way) {
			t.Errorf("%q was confirmed, and is not in %s", subject, folder)
		}
	}
	for at, subject := range l.places {
		if at.folder == folder && places[subject] != at {
			t.Errorf("%q was at %+v, and is now at %+v", subject, at, places[subject])
		}
	}
}

func TestKillingAGatewayLosesRepeatsAndRenumbersNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		const rounds = 4
		s, random := alice.site, rig.Seeded(t)
		bob := s.hosted("bob")
		l := ledger{mails: map[string]string{}, confirmed: map[string]bool{}, places: map[place]string{}}
		check.OK(t, alice.login().Create("Kept", nil).Wait())
		for round := range rounds {
			mx, submission, appending, watching := s.fromOutside(), alice.submission(), alice.login(), alice.login()
			named := func(way string) string { return fmt.Sprint(way, round) }
			var clients sync.WaitGroup
			clients.Go(func() {
				l.load(named("mx"), stranger, alice.address, func(_, mail string) error { return mx.post(mail, alice.address) })
			})
			clients.Go(func() {
				l.load(named("smtp"), alice.address, bob.address, func(_, mail string) error { return submission.post(mail, bob.address) })
			})
			clients.Go(func() {
				l.load(named("append"), stranger, alice.address, func(subject, mail string) error {
					data, err := appending.put("Kept", mail)
					if err == nil {
						l.note(t, place{"Kept", data.UIDValidity, data.UID}, subject)
					}
					return err
				})
			})
			least := 1 + random.IntN(4)
			rig.Await(t, "each way has taken mail", func() bool {
				return min(l.count(named("mx")), l.count(named("smtp")), l.count(named("append"))) >= least
			})
			l.watch(watching, "Sent")
			l.watch(watching, "INBOX")
			alice.gateway().Kill()
			if round%2 == 1 && alice.device != nil {
				s.Kill() // As when one machine has both, and loses power.
				s.open()
			}
			mx.Close()
			clients.Wait()
			alice.reopen()
		}

		folders := alice.login()
		s.AwaitEmptyQueue()
		l.wantKept(t, "INBOX", folders.list("INBOX"), "mx")
		l.wantKept(t, "Kept", folders.list("Kept"), "append")
		l.wantKept(t, "Sent", folders.list("Sent"), "smtp")
		l.wantKept(t, "bob's inbox", bob.login().list("INBOX"), "smtp")
		t.Logf("%d of %d mails were confirmed", l.count(""), len(l.mails))
		s.WantClean()
	})
}
