package durable_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/durable"
)

func TestFilesAreReplacedWholeAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	path := filepath.Join(dir, "file")
	for _, text := range []string{"the first text", "second"} {
		check.Is(t, "MkdirAll", durable.MkdirAll(dir), nil)
		check.Is(t, "WriteFile", durable.WriteFile(path, []byte(text)), nil)
		check.Equal(t, "content", string(check.Sure(os.ReadFile(path))), text)
		check.Equal(t, "files", len(check.Sure(os.ReadDir(dir))), 1)
	}
	if runtime.GOOS != "windows" {
		check.Equal(t, "file mode", check.Sure(os.Stat(path)).Mode().Perm(), 0o600)
		check.Equal(t, "directory mode", check.Sure(os.Stat(dir)).Mode().Perm(), 0o700)
	}
	check.Equal(t, "a file is refused as a directory", durable.MkdirAll(path) != nil, true)
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	check.Is(t, "no directory", durable.WriteFile(filepath.Join(dir, "absent", "file"), nil), fs.ErrNotExist)
	taken := filepath.Join(dir, "taken")
	check.Is(t, "MkdirAll", durable.MkdirAll(taken), nil)
	check.Equal(t, "a directory is not replaced", durable.WriteFile(taken, nil) != nil, true)
	check.Equal(t, "files", len(check.Sure(os.ReadDir(dir))), 1)
}
