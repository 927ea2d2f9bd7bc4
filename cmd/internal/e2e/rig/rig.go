// Package rig runs ums and umsd for tests: built once, and started as real
// processes on loopback. No server that it starts asks real DNS.
//
// Call [Main] from TestMain, and start with [NewWorld] or [NewServer]. Every
// process and file ends with its test, and whatever goes wrong fails the test.
package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// Patience bounds every wait. It only turns a hang into a failure.
const Patience = time.Minute

// ModuleRoot is the directory that has go.mod.
var ModuleRoot string

// binDir holds the two programs, once a test has asked for one.
var binDir string

// Main runs a package's tests, and then removes the programs.
func Main(m *testing.M) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if ModuleRoot = strings.TrimSpace(string(root)); err == nil {
		binDir, err = os.MkdirTemp("", "ums-e2e-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// Build compiles the programs, the first time that it is called.
var Build = sync.OnceValue(func() error { return Compile(binDir) })

// Compile puts the programs in a directory, built with some further flags.
func Compile(dir string, flags ...string) error {
	// go test keeps a result until something that the test itself looked at
	// changes. Listing the source directories makes that include the programs.
	err := filepath.WalkDir(ModuleRoot, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	compile := exec.Command("go", slices.Concat([]string{"build", "-race=false", "-buildvcs=false", "-o", dir}, flags, []string{"./cmd/ums", "./cmd/umsd"})...)
	compile.Dir = ModuleRoot
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	return nil
}

// Program returns the path of ums or umsd.
func Program(t testing.TB, name string) string {
	t.Helper()
	check.OK(t, Build())
	return filepath.Join(binDir, name)
}

// Environment has the programs on its path, and none of the user's settings.
func Environment(t testing.TB) []string {
	t.Helper()
	check.OK(t, Build())
	home := t.TempDir()
	return []string{"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home}
}

// Poll asks until the answer is yes, or patience runs out.
func Poll(interval time.Duration, holds func() bool) bool {
	ticks, deadline := time.Tick(interval), time.After(Patience)
	for !holds() {
		select {
		case <-ticks:
		case <-deadline:
			return false
		}
	}
	return true
}

// Await returns once a condition holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !Poll(20*time.Millisecond, holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// WantContains requires a text to have a part.
func WantContains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in:\n%s", part, text)
	}
}
