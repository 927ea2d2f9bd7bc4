package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const samples = moduleRoot + "/ua/letter/testdata"

func TestImportedSamplesAreShownRight(t *testing.T) {
	t.Parallel()
	s := newServer(t, "a.example")
	s.serve()
	alice := s.addUser("alice")
	var expected map[string]struct {
		Subject     string
		Word        string `json:"search_word"`
		Attachments []string
	}
	must(t, json.Unmarshal(readFile(t, filepath.Join(samples, "expected.json")), &expected))
	alice.ums("import", samples)
	listed := alice.ls()
	if len(listed) != len(expected) {
		t.Fatalf("%d of %d samples are listed", len(listed), len(expected))
	}
	for name, want := range expected {
		at := slices.IndexFunc(listed, func(m message) bool { return m.Subject == want.Subject })
		if at < 0 {
			t.Fatalf("no message has the subject of %s: %+v", name, listed)
		}
		saved := t.TempDir()
		wantContains(t, alice.ums("read", listed[at].ID, "--save", saved), want.Word)
		var names []string
		for path := range filesIn(saved) {
			names = append(names, filepath.Base(path))
		}
		if slices.Sort(names); !slices.Equal(names, slices.Sorted(slices.Values(want.Attachments))) {
			t.Errorf("%s gives the files %q", name, names)
		}
		if alice.ums("read", listed[at].ID, "--raw") != string(readFile(t, filepath.Join(samples, name))) {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestAKilledImportAndExportResume(t *testing.T) {
	t.Parallel()
	const count = 1500
	s := newServer(t, "a.example")
	s.serve()
	alice := s.addUser("alice")
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, "From bob@b.example Mon Mar 11 09:11:00 2024\nSubject: %d\n\n%s\n\n", i/2, strings.Repeat("x", 4000))
	}
	source, phone := writeFile(t, "inbox.mbox", file.String()), alice.addPhone()

	used := func() int64 {
		return only(t, decode[struct{ Used int64 }](t, s.start("user", "ls", "--json").exits(0))).Used
	}
	importing := alice.start("import", source)
	await(t, "some mail has arrived", func() bool { return used() > 100_000 })
	importing.kill()
	type totals struct{ Imported, Exported, Present int }
	if got := only(t, decode[totals](t, phone.ums("import", source, "--json"))); got.Present == 0 || got.Imported+got.Present != count {
		t.Errorf("the resumed import gave %+v", got)
	}
	listed := alice.ls()
	for i, m := range listed {
		if m.Subject != fmt.Sprint(i/2) || len(listed) != count {
			t.Fatalf("message %d of %d is %+v", i, len(listed), m)
		}
	}

	dir := t.TempDir()
	in := func(part string) int {
		entries, _ := os.ReadDir(filepath.Join(dir, part))
		return len(entries)
	}
	exporting := alice.start("export", dir)
	await(t, "some mail is exported", func() bool { return in("cur") > 0 })
	exporting.kill()
	if got := only(t, decode[totals](t, phone.ums("export", dir, "--json"))); got.Present == 0 || got.Exported+got.Present != count {
		t.Errorf("the resumed export gave %+v", got)
	}
	if in("cur") != count || in("tmp") != 0 {
		t.Errorf("the export has %d messages, and %d files left over", in("cur"), in("tmp"))
	}
	s.wantClean()
}
