package save

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

// saved saves a file that holds its own name, and returns the name it was given.
func saved(t *testing.T, dir, name string) string {
	t.Helper()
	path, err := File(dir, name, strings.NewReader(name))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(path); err != nil || string(content) != name || filepath.Dir(path) != dir {
		t.Fatalf("%q holds %q, with error %v", path, content, err)
	}
	if info, err := os.Lstat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Fatalf("%q is %v, with error %v", path, info, err)
	}
	return filepath.Base(path)
}

func TestSaveMakesNamesSafe(t *testing.T) {
	for name, want := range map[string]string{
		"reçu été (1) & co.txt":           "reçu été (1) & co.txt",
		"../../notes":                     "notes",
		`C:\docs\a.txt`:                   "a.txt",
		"..":                              "attachment",
		"":                                "attachment",
		".profile":                        "profile",
		"\u202e -rf":                      "rf",
		"a\u202egpj.exe":                  "agpj.exe",
		"a\n\x00\x1b\u009bb\xff":          "a____b\ufffd",
		"nul.txt":                         "_nul.txt",
		"COM1":                            "_COM1",
		"console.txt":                     "console.txt",
		strings.Repeat("é", 300) + ".pdf": strings.Repeat("é", 125) + ".pdf",
	} {
		if got := saved(t, filepath.Join(t.TempDir(), "new", "dir"), name); got != want {
			t.Errorf("%q was saved as %q, want %q", name, got, want)
		}
	}
}

func TestSaveNeverOverwrites(t *testing.T) {
	dir, long := t.TempDir(), strings.Repeat("x", maxName)
	for _, c := range [][2]string{
		{"a.txt", "a.txt"}, {"a.txt", "a (2).txt"}, {"a.txt", "a (3).txt"},
		{"a.tar.gz", "a.tar.gz"}, {"a.tar.gz", "a (2).tar.gz"},
		{long, long}, {long, long[4:] + " (2)"},
	} {
		if got := saved(t, dir, c[0]); got != c[1] {
			t.Errorf("%q was saved as %q, want %q", c[0], got, c[1])
		}
	}
}

func TestSaveFollowsNoLink(t *testing.T) {
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "target")
	if err := os.Symlink(target, filepath.Join(dir, "a")); err != nil {
		t.Skip("cannot make a link:", err)
	}
	got := saved(t, dir, "a")
	if _, err := os.Stat(target); got != "a (2)" || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("saved as %q, and the link's target gives %v", got, err)
	}
}

func TestFailedSaveLeavesNothing(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("tampered")
	_, err := File(dir, "a", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(failure)))
	if left, _ := os.ReadDir(dir); !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("Save gave %v and left %v", err, left)
	}
}
