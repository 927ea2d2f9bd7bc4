package archive_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/uatest"
)

func mail(subject string) string { return "Subject: " + subject + "\r\n\r\nText.\r\n" }

func mboxOf(messages ...string) (file string) {
	for _, m := range messages {
		file += "From a@a.example Mon Mar 11 09:11:00 2024\n" + m + "\n"
	}
	return file
}

// files makes a directory. A path that ends with a slash is a directory in it.
func files(t *testing.T, contents map[string]string) string {
	dir := t.TempDir()
	for path, content := range contents {
		parent, name := filepath.Split(path)
		if check.OK(t, os.MkdirAll(filepath.Join(dir, parent), 0o700)); name != "" {
			check.OK(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
		}
	}
	return dir
}

// user is an account at a real server, and a record of what it was told.
type user struct {
	*ua.Agent
	t             *testing.T
	server        *tatest.Server
	notes, failed []string
	filed         int64
}

func newUser(t *testing.T) *user {
	server := tatest.Start(t, "a.example")
	agent := uatest.Join(t, server, server.AddUser("alice")).Agent
	return &user{Agent: agent, t: t, server: server}
}

func (u *user) Progress(string, int64, int64) {}
func (u *user) Note(text string)              { u.notes = append(u.notes, text) }
func (u *user) fail(name string, why error) {
	u.failed = append(u.failed, fmt.Sprintf("%s: %v", name, why))
}

func (u *user) tryImport(source string, options archive.ImportOptions) (intake.Totals, error) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	defer cancel()
	importer := check.Must(u.Importer())(u.t)
	options.Watcher, importer.Failed = u, u.fail
	err := archive.Import(ctx, source, importer, options)
	check.OK(u.t, importer.Finish(ctx))
	check.OK(u.t, u.Sync(ctx))
	return importer.Totals(), err
}

func (u *user) imports(source string, into ua.Folder) intake.Totals {
	u.t.Helper()
	return check.Must(u.tryImport(source, archive.ImportOptions{Into: into}))(u.t)
}

// kept is a copy of a message, or else a folder of the user's that has none.
type kept struct {
	folder, mail string
	flags        []ua.Flag
	received     time.Time
}

func (k kept) String() string {
	return fmt.Sprintf("%.40q %.40q %v %v\n", k.folder, k.mail, k.flags, k.received)
}

func (u *user) everything() (all []kept) {
	u.t.Helper()
	for _, folder := range check.Must(u.Folders())(u.t) {
		if folder.Messages == 0 && !folder.Fixed {
			all = append(all, kept{folder: string(folder.Name)})
		}
		for _, c := range check.Must(u.Look(folder.ID, ua.Revision{}))(u.t).Copies {
			body := check.Must(io.ReadAll(check.Must(u.Body(u.t.Context(), c.Message))(u.t)))(u.t)
			all = append(all, kept{string(folder.Name), string(body), c.Flags, c.Received})
		}
	}
	return all
}

// has checks all of the user's mail, as lines of folder, subject and flags.
func (u *user) has(want ...string) {
	u.t.Helper()
	var got []string
	for _, k := range u.everything() {
		_, subject, _ := strings.Cut(k.mail, "Subject: ")
		subject, _, _ = strings.Cut(subject, "\r\n")
		got = append(got, strings.TrimSpace(k.folder+": "+subject+" "+strings.Trim(fmt.Sprint(k.flags), "[]")))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		u.t.Errorf("the user has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// wantLines checks that each line has its part, in order.
func wantLines(t *testing.T, lines []string, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(lines, parts, strings.Contains) {
		t.Errorf("got %q, want lines with %q", lines, parts)
	}
}
