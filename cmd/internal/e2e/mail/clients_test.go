package mail

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/smtp"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/rig"
)

// stranger writes from the internet.
const stranger = "sam@b.example"

// compose returns a mail as a client would write it. No two have one subject.
func compose(from, to, subject, body string) string {
	id := base64.RawURLEncoding.EncodeToString([]byte(subject))
	return fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: %s\r\nDate: Mon, 11 Mar 2024 09:11:00 +0000\r\nMessage-ID: <%s@client.example>\r\n\r\n%s\r\n",
		from, to, subject, id, body)
}

// filler returns lines of text, of about a size in all.
func filler(word string, size int) string {
	line := strings.Repeat(word+" ", 3) + "end\r\n"
	return strings.Repeat(line, size/len(line))
}

// connect returns a connection that fails, where it would otherwise hang.
func connect(address string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(rig.Patience))
}

// sender is an SMTP client without TLS, for tests that watch each step.
type sender struct {
	*smtp.Client
	from string
}

func dialSMTP(t *testing.T, address, from string) sender {
	t.Helper()
	conn, err := connect(address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	client, err := smtp.NewClient(conn, "127.0.0.1")
	must(t, err)
	must(t, client.Hello("client.example"))
	return sender{client, from}
}

// fromOutside connects to the MX as the stranger.
func (s *site) fromOutside() sender {
	s.t.Helper()
	return dialSMTP(s.t, s.mx, stranger)
}

func (a *account) credentials() smtp.Auth {
	return smtp.PlainAuth("", a.address, a.password, "127.0.0.1")
}

// submission logs in to send.
func (a *account) submission() sender {
	a.t.Helper()
	s := dialSMTP(a.t, a.doors.smtp, a.address)
	must(a.t, s.Auth(a.credentials()))
	return s
}

// begin returns where to write a mail. Closing that waits for the verdict.
func (s sender) begin(to ...string) (io.WriteCloser, error) {
	if err := errors.Join(s.Reset(), s.Mail(s.from)); err != nil {
		return nil, err
	}
	for _, address := range to {
		if err := s.Rcpt(address); err != nil {
			return nil, err
		}
	}
	return s.Data()
}

func (s sender) post(mail string, to ...string) error {
	data, err := s.begin(to...)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(data, mail); err != nil {
		return err
	}
	return data.Close()
}

func wantReply(t *testing.T, err error, code int) {
	t.Helper()
	if reply, ok := errors.AsType[*textproto.Error](err); !ok || reply.Code != code {
		t.Errorf("got %v, want %d", err, code)
	}
}

// reader is an IMAP client without TLS.
type reader struct {
	*imapclient.Client
	t *testing.T
}

func dialIMAP(t *testing.T, address string) reader {
	t.Helper()
	conn, err := connect(address)
	must(t, err)
	client := imapclient.New(conn, nil)
	t.Cleanup(func() { client.Close() })
	must(t, client.WaitGreeting())
	return reader{client, t}
}

// login logs in to read.
func (a *account) login() reader {
	a.t.Helper()
	r := dialIMAP(a.t, a.doors.imap)
	must(a.t, r.Login(a.address, a.password).Wait())
	return r
}

func (r reader) put(folder, mail string) (*imap.AppendData, error) {
	command := r.Append(folder, int64(len(mail)), nil)
	_, err := io.WriteString(command, mail)
	closed := command.Close()
	data, verdict := command.Wait()
	return data, errors.Join(verdict, err, closed)
}

func (r reader) mustPut(folder, mail string) imap.UID {
	r.t.Helper()
	data, err := r.put(folder, mail)
	must(r.t, err)
	return data.UID
}

// stored is a message in a folder.
type stored struct {
	validity      uint32
	uid           imap.UID
	subject, mail string
	flags         []imap.Flag
	structure     imap.BodyStructure
}

// list selects a folder and fetches all of it.
func (r reader) list(folder string) (all []stored) {
	r.t.Helper()
	selected, err := r.Select(folder, nil).Wait()
	must(r.t, err)
	whole := &imap.FetchItemBodySection{Peek: true}
	messages, err := r.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{
		UID: true, Flags: true, Envelope: true, RFC822Size: true,
		BodyStructure: &imap.FetchItemBodyStructure{Extended: true}, BodySection: []*imap.FetchItemBodySection{whole},
	}).Collect()
	must(r.t, err)
	for _, m := range messages {
		if m.Envelope == nil {
			continue // It is news of a flag, which may come at any time.
		}
		mail := string(m.FindBodySection(whole))
		if m.RFC822Size != int64(len(mail)) {
			r.t.Errorf("%q has %d bytes, and the size %d", m.Envelope.Subject, len(mail), m.RFC822Size)
		}
		all = append(all, stored{selected.UIDValidity, m.UID, m.Envelope.Subject, mail, m.Flags, m.BodyStructure})
	}
	return all
}

// awaitCount lists a folder once it has a number of messages, and requires no more.
func (r reader) awaitCount(folder string, count int) (all []stored) {
	r.t.Helper()
	rig.Await(r.t, fmt.Sprintf("%s has %d messages", folder, count), func() bool {
		all = r.list(folder)
		return len(all) >= count
	})
	if len(all) > count {
		r.t.Fatalf("%s has %q, want %d messages", folder, subjectsOf(all), count)
	}
	return all
}

// expunge removes a message from the selected folder.
func (r reader) expunge(uid imap.UID) {
	r.t.Helper()
	r.flag(uid, imap.FlagDeleted)
	must(r.t, r.Expunge().Close())
}

func (r reader) flag(uid imap.UID, flags ...imap.Flag) {
	r.t.Helper()
	must(r.t, r.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: flags}, nil).Close())
}

func (r reader) search(criteria imap.SearchCriteria) []imap.UID {
	r.t.Helper()
	found, err := r.UIDSearch(&criteria, nil).Wait()
	must(r.t, err)
	return found.AllUIDs()
}

func subjectsOf(all []stored) (subjects []string) {
	for _, m := range all {
		subjects = append(subjects, m.subject)
	}
	return subjects
}

// wantSame compares two lists, in any order.
func wantSame(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

var traceFields = regexp.MustCompile(`\A((Delivered-To|Return-Path|Received|Authentication-Results|X-UMS-Signer|X-UMS-ID): .*\r\n([ \t].*\r\n)*)*\z`)

// wantServed requires a mail to be as it was sent, but for trace fields in front.
func wantServed(t *testing.T, got, sent string) {
	t.Helper()
	trace, ok := strings.CutSuffix(got, sent)
	if !ok {
		t.Errorf("got\n%.2000q\nwant it to end with\n%.2000q", got, sent)
		return
	}
	if !traceFields.MatchString(trace) {
		t.Errorf("this was put in front of the mail:\n%s", trace)
	}
}
