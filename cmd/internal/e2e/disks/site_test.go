package disks

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/smtp"
	"net/textproto"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	hosted   = "carol@a.example"
	stranger = "someone@elsewhere.example"
	// small and large are sizes of mail: one that the store holds, and one with a chunk file.
	small, large = 300, 600_000
)

// site is a server on a test disk, with a hosted user and the gateways for mail.
type site struct {
	*rig.Server
	t              *testing.T
	disk           *disk.Disk
	mx, smtp, imap string
	password       string

	mu sync.Mutex // guards confirmed
	// confirmed has the subject of each mail that was offered, and whether it was taken.
	confirmed map[string]bool
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, disk: disk.New(t), Server: rig.NewServer(t, "a.example"), confirmed: map[string]bool{}}
	s.mx, s.smtp, s.imap = rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t)
	s.UseStub(discovertest.Start(t))
	s.Dir = s.disk.Adopt(s.Dir)
	t.Cleanup(func() {
		if t.Failed() && s.Process != nil {
			log := s.Stderr.String()
			t.Logf("the server's log ends:\n%s", log[max(0, len(log)-4000):])
		}
	})
	s.serve()
	s.password = s.Umsd("user", "add", "carol", "--hosted")
	return s
}

func (s *site) serve() { s.Serve("--mx", s.mx, "--smtp", s.smtp, "--imap", s.imap) }

// cutPower kills the server, has the disk forget, and starts the server again.
func (s *site) cutPower(chance *rand.Rand) {
	s.Kill()
	s.disk.Heal()
	s.disk.PowerCut(chance)
	s.serve()
}

// text returns the body of the mail with a subject, which ends with its size.
func text(subject string) string {
	var size int
	_, _ = fmt.Sscan(subject[strings.LastIndex(subject, " ")+1:], &size)
	noise := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(subject))).Read(noise)
	var lines strings.Builder
	for rest := base64.StdEncoding.EncodeToString(noise); rest != ""; rest = rest[min(76, len(rest)):] {
		lines.WriteString(rest[:min(76, len(rest))] + "\r\n")
	}
	return lines.String()
}

// way is one by which mail reaches the hosted user.
type way func(s *site, mail string) error

// offer sends a new mail, and notes whether it was confirmed.
func (s *site) offer(by way, size int) error {
	s.mu.Lock()
	subject := fmt.Sprintf("mail %d of %d", len(s.confirmed), size)
	s.confirmed[subject] = false
	s.mu.Unlock()
	err := by(s, fmt.Sprintf("To: %s\r\nSubject: %s\r\n\r\n%s", hosted, subject, text(subject)))
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 500 {
		s.t.Errorf("%s was bounced: %v", subject, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.confirmed[subject] = err == nil
	return err
}

func byMX(s *site, mail string) error { return post(s.mx, nil, stranger, mail) }

func bySubmission(s *site, mail string) error {
	return post(s.smtp, smtp.PlainAuth("", hosted, s.password, "127.0.0.1"), hosted, mail)
}

func post(address string, auth smtp.Auth, from, mail string) error {
	conn, err := rig.Dial(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	client, err := smtp.NewClient(conn, "127.0.0.1")
	if err == nil {
		err = client.Hello("client.example")
	}
	if err == nil && auth != nil {
		err = client.Auth(auth)
	}
	if err == nil {
		err = client.Mail(from)
	}
	if err == nil {
		err = client.Rcpt(hosted)
	}
	if err != nil {
		return err
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(data, "From: "+from+"\r\n"+mail); err != nil {
		return err
	}
	return data.Close()
}

func byAppend(s *site, mail string) error {
	return s.withIMAP(func(client *imapclient.Client) error {
		mail = "From: " + stranger + "\r\n" + mail
		command := client.Append("INBOX", int64(len(mail)), nil)
		_, err := io.WriteString(command, mail)
		closed := command.Close()
		_, verdict := command.Wait()
		return errors.Join(verdict, err, closed)
	})
}

func (s *site) withIMAP(use func(*imapclient.Client) error) error {
	conn, err := rig.Dial(s.imap)
	if err != nil {
		return err
	}
	client := imapclient.New(conn, nil)
	defer client.Close()
	if err := client.Login(hosted, s.password).Wait(); err != nil {
		return err
	}
	return use(client)
}

// mailbox reads the hosted user's mail, and returns how often each subject is there.
// Whatever is served must be as it was sent.
func (s *site) mailbox() (map[string]int, error) {
	counts := map[string]int{}
	return counts, s.withIMAP(func(client *imapclient.Client) error {
		for _, folder := range []string{"INBOX", "Junk"} {
			if _, err := client.Select(folder, nil).Wait(); err != nil {
				return err
			}
			fetch := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{Envelope: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}})
			for m := fetch.Next(); m != nil; m = fetch.Next() {
				subject, whole, err := readFetched(m)
				if err != nil {
					return err
				}
				if whole == nil {
					continue // It is news of a flag.
				}
				counts[subject]++
				if !strings.HasSuffix(string(whole), "\r\n\r\n"+text(subject)) {
					s.t.Errorf("%q is not as it was sent", subject)
				}
			}
			if err := fetch.Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

// readFetched stops at a message that breaks off. The client's own Collect would
// read on, in a race with the client's goroutine.
func readFetched(m *imapclient.FetchMessageData) (subject string, whole []byte, err error) {
	for item := m.Next(); item != nil; item = m.Next() {
		switch item := item.(type) {
		case imapclient.FetchItemDataEnvelope:
			subject = item.Envelope.Subject
		case imapclient.FetchItemDataBodySection:
			whole = make([]byte, item.Literal.Size())
			if _, err := io.ReadFull(item.Literal, whole); err != nil {
				return "", nil, err
			}
		}
	}
	return subject, whole, nil
}

// wantAllConfirmed requires the hosted user to get each confirmed mail, and none twice.
func (s *site) wantAllConfirmed() {
	s.t.Helper()
	var counts map[string]int
	var err error
	var missing []string
	if !rig.Poll(100*time.Millisecond, func() bool {
		counts, err = s.mailbox()
		missing = nil
		for subject, confirmed := range s.confirmed {
			if confirmed && counts[subject] == 0 {
				missing = append(missing, subject)
			}
		}
		return err == nil && len(missing) == 0
	}) {
		s.t.Fatalf("%q were confirmed, and are missing: %v", missing, err)
	}
	for subject, count := range counts {
		check.Equal(s.t, "copies of "+subject, count, 1)
	}
}
