package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

// step is a command on a page, and the output that the page shows for it.
type step struct{ command, shown string }

// stepsOf reads the blocks of a page that are marked as console.
func stepsOf(page string) (steps []step) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: strings.TrimSpace(command)})
			} else {
				steps[len(steps)-1].shown += line
			}
		}
	}
	return steps
}

var (
	newID = regexp.MustCompile(`^([a-z2-7]{10}) delivered`)
	date  = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
)

// matches reports whether output is as shown, but for dates and what "..." leaves out.
func (s step) matches(output string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(s.shown), `\.\.\.`, ".+")
	return regexp.MustCompile(`\A` + date.ReplaceAllLiteralString(pattern, date.String()) + `\z`).MatchString(output)
}

func TestGettingStartedGoesAsShown(t *testing.T) {
	t.Parallel()
	steps := stepsOf(string(rig.ReadFile(t, filepath.Join(rig.ModuleRoot, "docs", "getting-started.md"))))
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}
	dir, env := t.TempDir(), rig.Environment(t)
	// actual pairs each of the page's addresses and ids with this run's.
	actual := []string{"127.0.0.1:4642", rig.FreeAddress(t), "127.0.0.1:4643", rig.FreeAddress(t)}
	for _, s := range steps {
		line, keepsRunning := strings.CutSuffix(strings.NewReplacer(actual...).Replace(s.command), " &")
		if keepsRunning {
			line = "exec " + line
		}
		shell := exec.Command("sh", "-c", line)
		shell.Dir, shell.Env = dir, env
		p := rig.Start(t, shell)
		if keepsRunning {
			_, log, _ := strings.Cut(line, " 2> ")
			rig.Await(t, log+" says ready", func() bool {
				logged, _ := os.ReadFile(filepath.Join(dir, log)) // The shell may not have made it yet.
				return strings.Contains(string(logged), "ready")
			})
			continue
		}
		output := p.Exits(0)
		if shown, got := newID.FindStringSubmatch(s.shown), newID.FindStringSubmatch(output); shown != nil && got != nil {
			actual = append(actual, shown[1], got[1])
		}
		if s.shown = strings.NewReplacer(actual...).Replace(s.shown); !s.matches(output) {
			t.Fatalf("%s printed\n%s\nand the page shows\n%s", line, output, s.shown)
		}
	}
}
