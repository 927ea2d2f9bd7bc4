package mail

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// sample is a file of odd mail, and what a person should see of it.
type sample struct {
	mail        string
	Subject     string
	Word        string `json:"search_word"`
	Attachments []string
}

func readSamples(t *testing.T) map[string]*sample {
	var all map[string]*sample
	dir := filepath.Join(rig.ModuleRoot, "ua", "letter", "testdata")
	check.OK(t, json.Unmarshal(rig.ReadFile(t, filepath.Join(dir, "expected.json")), &all))
	for name, s := range all {
		// SMTP has one line end.
		s.mail = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(string(rig.ReadFile(t, filepath.Join(dir, name))))
	}
	return all
}

func (s *sample) wantByIMAP(t *testing.T, r reader, got stored) {
	wantServed(t, got.mail, s.mail)
	if got.subject != s.Subject {
		t.Errorf("ENVELOPE has the subject %q", got.subject)
	}
	var names []string
	got.structure.Walk(func(_ []int, part imap.BodyStructure) bool {
		if single, ok := part.(*imap.BodyStructureSinglePart); ok && single.Filename() != "" {
			names = append(names, single.Filename())
		}
		return true
	})
	wantSame(t, "the files in BODYSTRUCTURE", names, s.Attachments...)
	searches := []imap.SearchCriteria{{Header: []imap.SearchCriteriaHeaderField{{Key: "Subject", Value: s.Subject}}}}
	if s.Word != "" {
		searches = append(searches, imap.SearchCriteria{Body: []string{s.Word}}, imap.SearchCriteria{Text: []string{strings.ToUpper(s.Word)}})
	}
	for _, search := range searches {
		if found := r.search(search); !slices.Equal(found, []imap.UID{got.uid}) {
			t.Errorf("SEARCH finds %v, want %d, for %q", found, got.uid, []any{search.Header, search.Body, search.Text})
		}
	}
}

func (s *sample) wantByCommands(t *testing.T, d *rig.Device, got rig.Message) {
	if got.Subject != s.Subject || got.Verified {
		t.Errorf("it is listed as %+v", got)
	}
	saved := t.TempDir()
	rig.WantContains(t, d.Ums("read", got.ID, "--save", saved), s.Word)
	var names []string
	for path := range rig.FilesIn(saved) {
		names = append(names, filepath.Base(path))
	}
	wantSame(t, "the saved files", names, s.Attachments...)
	wantServed(t, d.Ums("read", got.ID, "--raw"), s.mail)
	if s.Word != "" {
		if found := rig.Only(t, rig.Decode[rig.Message](t, d.Ums("search", s.Word, "--json"))); found.ID != got.ID {
			t.Errorf("the search for %q finds %+v", s.Word, found)
		}
	}
}

func TestTheSamplesComeThroughTheMX(t *testing.T) {
	bothWays(t, func(t *testing.T, alice *account) {
		all, mx, folders := readSamples(t), alice.site.fromOutside(), alice.login()
		names := slices.Sorted(maps.Keys(all))
		for _, name := range names {
			check.OK(t, mx.post(all[name].mail, alice.address))
		}
		inbox := folders.awaitCount("INBOX", len(names))
		for i, name := range names {
			t.Run("IMAP/"+name, func(t *testing.T) { all[name].wantByIMAP(t, reader{folders.Client, t}, inbox[i]) })
		}
		if alice.device == nil {
			return
		}
		listed := alice.device.Ls()
		if len(listed) != len(names) {
			t.Fatalf("%d of %d samples are listed", len(listed), len(names))
		}
		for i, name := range names {
			t.Run("ums/"+name, func(t *testing.T) {
				d := *alice.device
				d.T = t
				all[name].wantByCommands(t, &d, listed[i])
			})
		}
	})
}
