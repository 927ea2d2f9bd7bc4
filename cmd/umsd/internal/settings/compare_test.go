package settings

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

// A setting that the comparison missed would neither be applied nor be named in the log.
func TestEverySettingIsCompared(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, new(Founding).Write(dir, "a.example"))
	written := string(check.Must(os.ReadFile(filepath.Join(dir, File)))(t))
	full := values(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(written, "$1"))
	if same := Differences(full, values(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(written, "$1"))); len(same) > 0 {
		t.Errorf("%v differ from themselves", same)
	}
	// The template has zero for these.
	full.TLS.ACME, full.Web.Plain, full.LogFormat.json, full.LogLevel.level = true, true, true, 4
	full.Replicas.Model++
	full.Replicas.Preset++
	var names []string
	for _, name := range Differences(Settings{}, full) {
		names = append(names, name[strings.Index(name, ".")+1:])
	}
	for name := range examples {
		if !slices.Contains(names, name) {
			t.Errorf("a change of %s goes unseen", name)
		}
	}
}
