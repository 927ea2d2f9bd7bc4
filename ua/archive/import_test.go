package archive_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
	"example.org/ums/ua/intake"
)

func TestLayouts(t *testing.T) {
	t.Parallel()
	maildir := map[string]string{
		"cur/1.a:2,Sa": mail("a"), "new/2.b": mail("b"), "tmp/3.c": mail("unfinished"), "dovecot-keywords": "0 work\n", "dovecot.index": "\x07",
		".Sent Items/cur/4:2,RS": mail("c"), ".Work.Entw&APw-rfe/new/5.x": mail("d"), ".Empty/cur/": "", ".Trash/cur/": "",
		".Requests/cur/6": mail("e"), `.v1\2e0/cur/7`: mail("f"), ".notmuch/x": mail("index"),
	}
	takeout := map[string]string{"All mail.mbox": mboxOf(
		"X-Gmail-Labels: Inbox,Unread,Category Updates,Tax return\n"+mail("a"), "X-Gmail-Labels: Sent,Starred\n"+mail("b"),
		"X-Gmail-Labels: Archived,Opened,Work/2024\n"+mail("c"), "X-Gmail-Labels: Archived\n"+mail("d"), "X-Gmail-Labels: Inbox,Trash\n"+mail("e"),
	)}
	for name, c := range map[string]struct {
		files map[string]string
		path  string
		into  ua.Folder
		want  []string
	}{
		"Maildir++": {files: maildir, want: []string{
			`inbox: a \Seen work`, "inbox: b", `sent: c \Answered \Seen`, "Work/Entwürfe: d", "Empty:", "Requests (imported): e", "v1.0: f",
		}},
		"Maildir++ into": {files: maildir, into: "old", want: []string{
			`old: a \Seen work`, "old: b", `old/Sent Items: c \Answered \Seen`, "old/Work/Entwürfe: d", "old/Empty:", "old/Trash:", "old/Requests: e", "old/v1.0: f",
		}},
		"nested": {
			files: map[string]string{"INBOX/cur/1;2,F": mail("a"), "A/cur/2": mail("b"), "A/B.c/cur/3": mail("c"), "[Gmail]/Spam/cur/4": mail("d"), "new/x.mbox": mboxOf(mail("e"))},
			want:  []string{`inbox: a \Flagged`, "A: b", "A/B.c: c", "junk: d", "new/x: e"},
		},
		"Thunderbird": {
			files: map[string]string{
				"prefs.js": "", "cert9.db": "SQLite", "Mail/Local Folders/Work": "", "Mail/Local Folders/Work.msf": "// <!-- <mdb:mork:z",
				"Mail/Local Folders/Work.sbd/2024": mboxOf("X-Mozilla-Status: 0001\n"+mail("a"), "X-Mozilla-Status: 0009\n"+mail("deleted")),
				"ImapMail/host/INBOX":              mboxOf(mail("b")), "ImapMail/host.msf": "", "ImapMail/host/msgFilterRules.dat": "version=9",
			},
			want: []string{"Work:", `Work/2024: a \Seen`, "inbox: b"},
		},
		"Thunderbird's home": {files: map[string]string{"x.default/prefs.js": "", "x.default/Mail/host/Sent": mboxOf(mail("a"))}, want: []string{"sent: a"}},
		"Apple Mail": {
			files: map[string]string{"A.mbox/mbox": mboxOf(mail("a")), "A.mbox/table_of_contents": "\x00", "A/B.mbox/mbox": mboxOf(mail("b")), "._A.mbox": "\x00\x05"},
			want:  []string{"A: a", "A/B: b"},
		},
		"one of Apple's": {files: map[string]string{"A.mbox/mbox": mboxOf(mail("a"))}, path: "A.mbox", want: []string{"A: a"}},
		"loose":          {files: map[string]string{"a.eml": mail("a"), "B/b.EML": "\ufeff" + mail("b"), "B/12": mail("c")}, want: []string{"inbox: a", "B: b", "B: c"}},
		"one mbox":       {files: map[string]string{"2019.mbox": mboxOf(mail("a"), mail("a"))}, path: "2019.mbox", want: []string{"2019: a", "2019: a"}},
		"one mbox into":  {files: map[string]string{"x": mboxOf(mail("a"))}, path: "x", into: "A/B", want: []string{"A/B: a"}},
		"one message":    {files: map[string]string{"a.eml": mboxOf(mail("a"))}, path: "a.eml", want: []string{"inbox: a"}},
		"Takeout":        {files: takeout, path: "All mail.mbox", want: []string{"inbox: a Tax_return", `sent: b \Flagged \Seen`, `Work/2024: c \Seen`, `archive: d \Seen`, `trash: e \Seen`}},
		"Takeout into":   {files: takeout, path: "All mail.mbox", into: "g", want: []string{"g: a Tax_return", `g: b \Flagged \Seen`, `g: c Work/2024 \Seen`, `g: d \Seen`, `g: e \Seen`}},
		"odd names": {
			files: map[string]string{"a\x1bb": mboxOf(mail("a")), ".a..b/cur/1": mail("b"), "\x7f.mbox": mboxOf("X-Keywords: été\n" + mail("c"))},
			want:  []string{"a_b: a", "a/_/b: b", "_: c &AOk-t&AOk-"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, source := newUser(t), filepath.Join(files(t, c.files), c.path)
			first := u.imports(source, c.into)
			if again := u.imports(source, c.into); again != (intake.Totals{Present: first.Imported}) {
				t.Errorf("the import gave %+v, and its repeat %+v", first, again)
			}
			u.has(c.want...)
			wantLines(t, append(u.notes, u.failed...))
		})
	}
}

func TestDatesAndOrder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir := files(t, map[string]string{
		"cur/1": mail("later"), "cur/2": mail("earlier"), "x.mbox": mboxOf(mail("mbox")), "y/z.eml": "Date: 1 Feb 2003 04:05 +0000\r\n" + mail("eml"),
	})
	earlier, later := time.Unix(1e9, 0), time.Unix(11e8, 0)
	check.OK(t, os.Chtimes(filepath.Join(dir, "cur/1"), later, later))
	check.OK(t, os.Chtimes(filepath.Join(dir, "cur/2"), earlier, earlier))
	u.imports(dir, "")
	all := u.everything()
	for i, want := range []time.Time{earlier, later, time.Date(2024, 3, 11, 9, 11, 0, 0, time.UTC), time.Date(2003, 2, 1, 4, 5, 0, 0, time.UTC)} {
		if !all[i].received.Equal(want) {
			t.Errorf("%q was received at %v, want %v", all[i].mail, all[i].received, want)
		}
	}
}

func TestALongNameIsShortened(t *testing.T) {
	t.Parallel()
	u, deep := newUser(t), strings.Repeat(strings.Repeat("é", 100)+"/", 3)
	u.imports(files(t, map[string]string{deep + "a": mboxOf(mail("a")), deep + "b": mboxOf(mail("b"))}), "")
	if all := u.everything(); len(all) != 2 || all[0].folder == all[1].folder || !strings.HasPrefix(all[0].folder, "éé") {
		t.Errorf("the user has %+v", all)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	bad := map[string]string{
		"a.gz": "\x1f\x8b\x08", "b.pst": "!BDN", "c.eml": "\x89PNG\r\n", "d.eml": "", "e.emlx": "12   \nSubject: x\n", "f.mbox": "hello\n",
		"g.eml": "\xff\xfeS\x00", "m.1": "2 M1e C5f3a\n\x01\x02N",
	}
	causes := []string{"unpack it", "readpst", "not mail", "empty", "Export Mailbox", "not mail", "UTF-16", "dbox"}
	dir := files(t, bad)
	var refusals []string
	for _, entry := range check.Must(os.ReadDir(dir))(t) {
		_, err := u.tryImport(filepath.Join(dir, entry.Name()), archive.ImportOptions{})
		if err == nil {
			t.Fatalf("%s was imported", entry.Name())
		}
		refusals = append(refusals, err.Error())
	}
	wantLines(t, refusals, causes...)

	bad["notes.txt"], bad["z/cur/1"], bad["z/cur/2"] = "Dear diary", "\x1f\x8b", mail("good")
	dir = files(t, bad)
	outside := filepath.Join(files(t, map[string]string{"secret": mail("another user's")}), "secret")
	check.OK(t, os.Symlink(outside, filepath.Join(dir, "z/cur/3")))
	check.OK(t, os.Symlink("..", filepath.Join(dir, "z/loop")))
	if totals := u.imports(dir, ""); totals != (intake.Totals{Imported: 1, Failed: len(causes) + 2}) {
		t.Errorf("the totals are %+v", totals)
	}
	wantLines(t, u.failed, append(causes, "z/cur/3: path escapes", "z/cur/1: it is compressed")...)
	wantLines(t, u.notes, "notes.txt is passed over", "loop is passed over")
	u.has("z: good")

	if _, err := u.tryImport(files(t, map[string]string{"a.txt": "text"}), archive.ImportOptions{}); err == nil || !strings.Contains(err.Error(), "no mail") {
		t.Errorf("a directory without mail gives %v", err)
	}
}
