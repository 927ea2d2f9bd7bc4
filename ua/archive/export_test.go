package archive_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
	"example.org/ums/ua/intake"
)

func eachFormat(t *testing.T, test func(*testing.T, archive.Format)) {
	t.Parallel()
	for _, format := range []archive.Format{archive.Maildir, archive.Mbox} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			test(t, format)
		})
	}
}

func (u *user) tryExport(dir string, format archive.Format, folders ...ua.Folder) (archive.Exported, error) {
	return archive.Export(u.t.Context(), u.Agent, dir, archive.ExportOptions{Format: format, Folders: folders, Watcher: u, Failed: u.fail})
}

func (u *user) exports(dir string, format archive.Format, want archive.Exported, folders ...ua.Folder) {
	u.t.Helper()
	if got := check.Must(u.tryExport(dir, format, folders...))(u.t); got != want {
		u.t.Errorf("the export gave %+v, want %+v", got, want)
	}
}

func (u *user) file(folder, text string, flags ...string) {
	u.t.Helper()
	importer := check.Must(u.Importer())(u.t)
	u.filed++
	received := time.Unix(1e9+u.filed, 123000)
	check.OK(u.t, importer.Add(u.t.Context(), intake.Message{Folder: folder, Flags: flags, Received: received, Key: fmt.Sprint(u.filed), Mail: strings.NewReader(text)}))
	check.OK(u.t, importer.Finish(u.t.Context()))
	check.OK(u.t, u.Sync(u.t.Context()))
}

func TestExportAndImportChangeNothing(t *testing.T) {
	eachFormat(t, func(t *testing.T, format archive.Format) {
		u, outer := newUser(t), t.TempDir()
		for _, text := range []string{
			mail("twice"), mail("twice"), "", "no header, and no end", "\x1f\x8b", "Status: RO\nX-Mozilla-Status: 0008\n\n\n" + mboxOf(mail("x")) + ">From y\r",
			mail("large") + strings.Repeat("From here\n", 50_000),
		} {
			u.file("inbox", text)
		}
		u.file("sent", mail("flags"), `\Seen`, `\Answered`, `\Flagged`, `\Draft`, `\Deleted`, "$Forwarded", "Work")
		for _, folder := range []string{
			"Spam", "requests", "inbox/sub", "a.b", "a_b", "a/b", "../../up", ".", "cur", "cur/new", "x", "x.mbox/y", "~root", `c:\d?`, "R&D/Entwürfe",
			"ums-export", "Local Folders", "prefs.js/a", strings.Repeat("я", 200), strings.Repeat("я", 201),
		} {
			u.file(folder, mail(folder), "other")
		}
		check.OK(t, u.CreateFolder("Empty"))
		before, dir := u.everything(), filepath.Join(outer, "a", "b", "export")
		u.exports(dir, format, archive.Exported{Exported: len(before) - 1})
		u.exports(dir, "", archive.Exported{Present: len(before) - 1})

		other := newUser(t)
		other.imports(dir, "")
		same := func(a, b kept) bool {
			return a.folder == b.folder && a.mail == b.mail && slices.Equal(a.flags, b.flags) && a.received.Equal(b.received)
		}
		if after := other.everything(); !slices.EqualFunc(before, after, same) {
			t.Errorf("before:\n%v\nafter:\n%v", before, after)
		}
		wantLines(t, slices.Concat(u.notes, u.failed, other.notes, other.failed))
		check.OK(t, filepath.Walk(outer, func(path string, info fs.FileInfo, err error) error {
			if path != outer && (info.Mode().Perm()&0o077 != 0 || !info.IsDir() && !strings.HasPrefix(path, dir)) {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		}))
	})
}

func TestARepeatBringsAnExportUpToDate(t *testing.T) {
	eachFormat(t, func(t *testing.T, format archive.Format) {
		u, dir := newUser(t), t.TempDir()
		ids := map[string]tism.ID{}
		for _, subject := range []string{"read", "moved", "deleted", "same"} {
			u.file("inbox", mail(subject), "old")
		}
		for m, err := range u.List(ua.Inbox, 0) {
			check.OK(t, err)
			ids[m.Subject] = m.ID
		}
		u.exports(dir, format, archive.Exported{Exported: 4})
		check.OK(t, u.SetFlag(ua.Seen, true, ids["read"]))
		check.OK(t, u.SetFlag("old", false, ids["read"]))
		check.OK(t, u.Move("A/B", ids["moved"]))
		check.OK(t, u.Remove(ids["deleted"]))
		u.file("inbox", mail("new"), "fresh")
		// The old file of a message stays until the new one is there.
		u.exports(dir, format, archive.Exported{Exported: 1, Present: 2, Updated: 1}, "INBOX")
		partial := newUser(t)
		partial.imports(dir, "")
		partial.has(`inbox: read \Seen`, "inbox: moved old", "inbox: deleted old", "inbox: same old", "inbox: new fresh")

		u.exports(dir, format, archive.Exported{Exported: 1, Present: 3})
		whole := newUser(t)
		whole.imports(dir, "")
		whole.has(`inbox: read \Seen`, "A/B: moved old", "inbox: deleted old", "inbox: same old", "inbox: new fresh")
	})
}

func TestExportRefusals(t *testing.T) {
	t.Parallel()
	u, dir := newUser(t), t.TempDir()
	var many []string
	for i := range 27 {
		many = append(many, fmt.Sprint("k", i))
	}
	u.file("inbox", mail("a"), many...)
	u.exports(dir, "", archive.Exported{Exported: 1})
	wantLines(t, u.notes, "more than the 26 keywords")

	refusal := func(_ archive.Exported, err error) string { return fmt.Sprint(err) }
	occupied := files(t, map[string]string{"INBOX.mbox": "mine"})
	wantLines(t, []string{
		refusal(u.tryExport(dir, archive.Mbox)),
		refusal(u.tryExport(occupied, archive.Mbox)),
		refusal(u.tryExport(t.TempDir(), "", "absent")),
		refusal(u.tryExport(files(t, map[string]string{".ums-export": `{"account":"bob@a.example","format":"maildir","folders":{}}`}), "")),
		refusal(u.tryExport(files(t, map[string]string{".ums-export": `{"folders":{"../x":"inbox"}}`}), "")),
	}, "as maildir; use another", "has other files", `no folder "absent"`, "of bob@a.example", "leads elsewhere")
	if entries := check.Must(os.ReadDir(occupied))(t); len(entries) != 1 {
		t.Errorf("a refused directory has %v", entries)
	}
}
