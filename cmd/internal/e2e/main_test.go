package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	moduleRoot = "../../.."
	// patience bounds every wait. It only turns a hang into a failure.
	patience = time.Minute
)

// binDir holds the two programs, once a test has asked for one.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "ums-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var build = sync.OnceValue(func() error {
	// go test keeps a result until something that the test itself looked at
	// changes. Listing the source directories makes that include the programs.
	err := filepath.WalkDir(moduleRoot, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	compile := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", binDir, "./cmd/ums", "./cmd/umsd")
	compile.Dir = moduleRoot
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	return nil
})

// program returns the path of ums or umsd.
func program(t testing.TB, name string) string {
	t.Helper()
	must(t, build())
	return filepath.Join(binDir, name)
}

// environment has the programs on its path, and none of the user's settings.
func environment(t testing.TB) []string {
	t.Helper()
	must(t, build())
	home := t.TempDir()
	return []string{"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// poll asks until the answer is yes, or patience runs out.
func poll(interval time.Duration, holds func() bool) bool {
	ticks, deadline := time.Tick(interval), time.After(patience)
	for !holds() {
		select {
		case <-ticks:
		case <-deadline:
			return false
		}
	}
	return true
}

// await returns once a condition holds.
func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(20*time.Millisecond, holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func wantContains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in:\n%s", part, text)
	}
}
