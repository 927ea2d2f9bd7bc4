package mail

import (
	"fmt"
	"io/fs"
	"maps"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// A certificate that is itself in CertificateFile is trusted under any name.
const mbsyncSettings = `IMAPStore far
Host 127.0.0.1
Port %s
User %s
Pass %s
AuthMechs LOGIN
SSLType STARTTLS
SystemCertificates no
CertificateFile %s

MaildirStore near
Path %[5]s/
Inbox %[5]s/INBOX
SubFolders Verbatim

Channel all
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
`

// mirror is a tree of Maildirs that mbsync keeps in step with an account.
type mirror struct {
	t                     *testing.T
	mbsync, settings, dir string
}

func newMirror(a *account) mirror {
	m := mirror{t: a.t, mbsync: rig.Need(a.t, "mbsync", "isync"), dir: a.t.TempDir()}
	m.settings = rig.WriteFile(a.t, "mbsyncrc", fmt.Sprintf(mbsyncSettings, portOf(a.doors.imap), a.address, a.password, a.doors.certFile, m.dir))
	return m
}

func (m mirror) sync() {
	m.t.Helper()
	// mbsync sleeps for a second at each directory that has just changed.
	check.OK(m.t, filepath.WalkDir(m.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))
	}))
	command := exec.Command(m.mbsync, "--config", m.settings, "--all")
	command.Env = []string{"HOME=" + m.dir}
	p := rig.Start(m.t, command)
	p.Exits(0)
	if said := strings.ToLower(p.Stderr.String()); strings.Contains(said, "warning") || strings.Contains(said, "error") {
		m.t.Errorf("mbsync complains:\n%s", &p.Stderr)
	}
}

// write files a new message, with flags in Maildir's letters.
func (m mirror) write(folder, subject, flags string) {
	m.t.Helper()
	for _, part := range []string{"cur", "new", "tmp"} {
		check.OK(m.t, os.MkdirAll(filepath.Join(m.dir, folder, part), 0o700))
	}
	content := strings.ReplaceAll(compose(stranger, "alice@a.example", subject, "text"), "\r", "")
	check.OK(m.t, os.WriteFile(filepath.Join(m.dir, folder, "cur", subject+":2,"+flags), []byte(content), 0o600))
}

// files returns the subject of each message, by path.
func (m mirror) files() map[string]string {
	m.t.Helper()
	subjects := map[string]string{}
	for path := range rig.FilesIn(m.dir) {
		if strings.Contains(path, ":2,") {
			message, err := mail.ReadMessage(strings.NewReader(string(rig.ReadFile(m.t, path))))
			check.OK(m.t, err)
			subjects[path] = message.Header.Get("Subject")
		}
	}
	return subjects
}

// mark replaces a message's flags.
func (m mirror) mark(subject, flags string) {
	m.t.Helper()
	for path, its := range m.files() {
		if name, _, _ := strings.Cut(filepath.Base(path), ":2,"); its == subject {
			check.OK(m.t, os.Rename(path, filepath.Join(path, "..", "..", "cur", name+":2,"+flags)))
		}
	}
}

// filing spells where a message is and how it is flagged, whoever tells of it.
func filing(folder, subject, flags string) string {
	return strings.TrimSpace(strings.ToLower(folder) + " " + subject + " " + flags)
}

// letters returns flags, as IMAP or ums names them, in Maildir's letters.
func letters[F ~string](flags []F) string {
	var all []string
	for _, flag := range flags {
		all = append(all, map[string]string{"flagged": "F", "answered": "R", "seen": "S", "deleted": "T"}[strings.ToLower(strings.TrimPrefix(string(flag), `\`))])
	}
	slices.Sort(all)
	return strings.Join(all, "")
}

func (m mirror) filings() (all []string) {
	for path, subject := range m.files() {
		_, flags, _ := strings.Cut(path, ":2,")
		all = append(all, filing(strings.TrimPrefix(filepath.Dir(filepath.Dir(path)), m.dir+"/"), subject, flags))
	}
	return all
}

func (r reader) filings() (all []string) {
	folders, err := r.List("", "*", nil).Collect()
	check.OK(r.t, err)
	for _, folder := range folders {
		if !slices.Contains(folder.Attrs, imap.MailboxAttrNoSelect) {
			for _, m := range r.list(folder.Mailbox) {
				all = append(all, filing(folder.Mailbox, m.subject, letters(m.flags)))
			}
		}
	}
	return all
}

func filingsOn(t *testing.T, d *rig.Device) (all []string) {
	for _, folder := range rig.Decode[struct{ Name string }](t, d.Ums("folders", "--json")) {
		for _, m := range d.Ls(folder.Name) {
			all = append(all, filing(m.Folder, m.Subject, letters(m.Flags)))
		}
	}
	return all
}

func TestMbsyncSyncsBothWaysTwice(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		near, far, mx := newMirror(alice), alice.login(), alice.site.fromOutside()
		arrive := func(subject string) {
			check.OK(t, mx.post(compose(stranger, alice.address, subject, "text"), alice.address))
		}
		var phone *rig.Device
		if alice.device != nil {
			phone = alice.device.AddPhone()
		}
		wantEverywhere := func(want ...string) {
			t.Helper()
			for range 2 { // The second run must find nothing to do.
				near.sync()
				wantSame(t, "the Maildir", near.filings(), want...)
				wantSame(t, "IMAP", far.filings(), want...)
			}
			if phone != nil {
				wantSame(t, "another device", filingsOn(t, phone), want...)
			}
		}

		for _, subject := range []string{"far1", "far2", "far3"} {
			arrive(subject)
		}
		inbox := far.awaitCount("INBOX", 3)
		near.write("INBOX", "near1", "S")
		near.write("Taxes", "near2", "FS")
		wantEverywhere("inbox far1", "inbox far2", "inbox far3", "inbox near1 S", "taxes near2 FS")

		near.mark("far1", "RS")
		near.mark("far2", "T")
		near.mark("near2", "S")
		near.write("Taxes/2024", "near3", "")
		arrive("far4")
		for _, m := range far.awaitCount("INBOX", 5) {
			if m.subject == "near1" {
				far.expunge(m.uid)
			}
		}
		far.flag(inbox[2].uid, imap.FlagFlagged)
		check.OK(t, far.Create("Travel", nil).Wait())
		far.mustPut("Travel", compose(stranger, alice.address, "far5", "text"))
		rest := []string{"inbox far1 RS", "inbox far3 F", "taxes near2 S", "taxes/2024 near3", "travel far5"}
		wantEverywhere(append(rest, "inbox far4")...)

		if phone != nil {
			id := rig.Only(t, phone.Ls("-n", "1")).ID
			phone.Ums("flag", id)
			phone.Ums("mv", id, "Travel")
			far.awaitCount("Travel", 2)
			wantEverywhere(append(rest, "travel far4 F")...)
		}
	})
}

func TestSyncingOrImportingIntoARoomPublishesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).open()
	alice, bob := s.bridged("alice"), s.AddUser("bob")
	bob.Ums("new", "room", "ops")
	alice.device.Ums("accept", strings.TrimSpace(bob.Ums("invite", "ops")))
	bob.Ums("send", "ops", "-s", "post", "-m", "text", "--wait")
	near, far := newMirror(alice), alice.login()
	rig.Await(t, "the bridge has the post", func() bool { return len(far.filings()) == 1 })

	near.sync()
	near.mark("post", "T")
	near.write("ops", "synced", "S")
	letter := rig.WriteFile(t, "old.eml", compose(alice.address, "ops@ums.invalid", "imported", "text"))
	alice.device.Ums("import", letter, "--into", "ops")
	far.awaitCount("ops", 2)
	near.sync()
	near.sync()
	subjects := slices.Collect(maps.Values(near.files()))
	wantSame(t, "the Maildir", subjects, "synced", "imported")

	// Whatever she had posted would be there before this.
	alice.device.Ums("send", "ops", "-s", "last", "-m", "text", "--wait")
	subjects = nil
	for _, m := range bob.Ls("ops") {
		subjects = append(subjects, m.Subject)
	}
	wantSame(t, "the room", subjects, "post", "last")
}
