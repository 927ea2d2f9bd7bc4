package mail

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// reader is an IMAP client without TLS.
type reader struct {
	*imapclient.Client
	t *testing.T
}

func dialIMAP(t *testing.T, address string) reader {
	t.Helper()
	conn, err := rig.Dial(address)
	check.OK(t, err)
	client := imapclient.New(conn, nil)
	t.Cleanup(func() { client.Close() })
	check.OK(t, client.WaitGreeting())
	return reader{client, t}
}

// login logs in to read.
func (a *account) login() reader {
	a.t.Helper()
	r := dialIMAP(a.t, a.doors.imap)
	check.OK(a.t, r.Login(a.address, a.password).Wait())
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
	check.OK(r.t, err)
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
	check.OK(r.t, err)
	whole := &imap.FetchItemBodySection{Peek: true}
	messages, err := r.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{
		UID: true, Flags: true, Envelope: true, RFC822Size: true,
		BodyStructure: &imap.FetchItemBodyStructure{Extended: true}, BodySection: []*imap.FetchItemBodySection{whole},
	}).Collect()
	check.OK(r.t, err)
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
	check.OK(r.t, r.Expunge().Close())
}

func (r reader) flag(uid imap.UID, flags ...imap.Flag) {
	r.t.Helper()
	check.OK(r.t, r.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: flags}, nil).Close())
}

func (r reader) search(criteria imap.SearchCriteria) []imap.UID {
	r.t.Helper()
	found, err := r.UIDSearch(&criteria, nil).Wait()
	check.OK(r.t, err)
	return found.AllUIDs()
}

func subjectsOf(all []stored) (subjects []string) {
	for _, m := range all {
		subjects = append(subjects, m.subject)
	}
	return subjects
}
