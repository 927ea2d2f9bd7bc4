package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestImportedSamplesAreShownRight(t *testing.T) {
	t.Parallel()
	samples := filepath.Join(rig.ModuleRoot, "ua", "letter", "testdata")
	s := rig.NewServer(t, "a.example")
	s.Serve()
	alice := s.AddUser("alice")
	var expected map[string]struct {
		Subject     string
		Word        string `json:"search_word"`
		Attachments []string
	}
	check.OK(t, json.Unmarshal(rig.ReadFile(t, filepath.Join(samples, "expected.json")), &expected))
	alice.Ums("import", samples)
	listed := alice.Ls()
	if len(listed) != len(expected) {
		t.Fatalf("%d of %d samples are listed", len(listed), len(expected))
	}
	for name, want := range expected {
		at := slices.IndexFunc(listed, func(m rig.Message) bool { return m.Subject == want.Subject })
		if at < 0 {
			t.Fatalf("no message has the subject of %s: %+v", name, listed)
		}
		saved := t.TempDir()
		rig.WantContains(t, alice.Ums("read", listed[at].ID, "--save", saved), want.Word)
		var names []string
		for path := range rig.FilesIn(saved) {
			names = append(names, filepath.Base(path))
		}
		if slices.Sort(names); !slices.Equal(names, slices.Sorted(slices.Values(want.Attachments))) {
			t.Errorf("%s gives the files %q", name, names)
		}
		if alice.Ums("read", listed[at].ID, "--raw") != string(rig.ReadFile(t, filepath.Join(samples, name))) {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestAKilledImportAndExportResume(t *testing.T) {
	t.Parallel()
	const count = 1500
	s := rig.NewServer(t, "a.example")
	s.Serve()
	alice := s.AddUser("alice")
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, "From bob@b.example Mon Mar 11 09:11:00 2024\nSubject: %d\n\n%s\n\n", i/2, strings.Repeat("x", 4000))
	}
	source, phone := rig.WriteFile(t, "inbox.mbox", file.String()), alice.AddPhone()

	used := func() int64 {
		return rig.Only(t, rig.Decode[struct{ Used int64 }](t, s.Start("user", "ls", "--json").Exits(0))).Used
	}
	importing := alice.Start("import", source)
	rig.Await(t, "some mail has arrived", func() bool { return used() > 100_000 })
	importing.Kill()
	type totals struct{ Imported, Exported, Present int }
	if got := rig.Only(t, rig.Decode[totals](t, phone.Ums("import", source, "--json"))); got.Present == 0 || got.Imported+got.Present != count {
		t.Errorf("the resumed import gave %+v", got)
	}
	listed := alice.Ls()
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
	exporting := alice.Start("export", dir)
	rig.Await(t, "some mail is exported", func() bool { return in("cur") > 0 })
	exporting.Kill()
	if got := rig.Only(t, rig.Decode[totals](t, phone.Ums("export", dir, "--json"))); got.Present == 0 || got.Exported+got.Present != count {
		t.Errorf("the resumed export gave %+v", got)
	}
	if in("cur") != count || in("tmp") != 0 {
		t.Errorf("the export has %d messages, and %d files left over", in("cur"), in("tmp"))
	}
	s.WantClean()
}
