package main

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
	check.OK(t, new(founding).writeSettings(dir, "a.example"))
	written := string(check.Must(os.ReadFile(filepath.Join(dir, settingsFile)))(t))
	full := values(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(written, "$1"))
	if same := differences(full, values(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(written, "$1"))); len(same) > 0 {
		t.Errorf("%v differ from themselves", same)
	}
	// The template has zero for these.
	full.TLS.ACME, full.Web.Plain, full.LogFormat.json, full.LogLevel.level = true, true, true, 4
	full.Replicas.Model++
	full.Replicas.Preset++
	var names []string
	for _, name := range differences(settings{}, full) {
		names = append(names, name[strings.Index(name, ".")+1:])
	}
	for name := range examples {
		if !slices.Contains(names, name) {
			t.Errorf("a change of %s goes unseen", name)
		}
	}
}
