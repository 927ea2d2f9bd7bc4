package durable_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"example.org/ums/internal/durable"
	ft "example.org/ums/internal/formattest"
)

func TestFilesAreReplacedWholeAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	path := filepath.Join(dir, "file")
	for _, text := range []string{"the first text", "second"} {
		ft.Is(t, "MkdirAll", durable.MkdirAll(dir), nil)
		ft.Is(t, "WriteFile", durable.WriteFile(path, []byte(text)), nil)
		ft.Equal(t, "content", string(ft.Must(os.ReadFile(path))), text)
		ft.Equal(t, "files", len(ft.Must(os.ReadDir(dir))), 1)
	}
	if runtime.GOOS != "windows" {
		ft.Equal(t, "file mode", ft.Must(os.Stat(path)).Mode().Perm(), 0o600)
		ft.Equal(t, "directory mode", ft.Must(os.Stat(dir)).Mode().Perm(), 0o700)
	}
	ft.Equal(t, "a file is refused as a directory", durable.MkdirAll(path) != nil, true)
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	ft.Is(t, "no directory", durable.WriteFile(filepath.Join(dir, "absent", "file"), nil), fs.ErrNotExist)
	taken := filepath.Join(dir, "taken")
	ft.Is(t, "MkdirAll", durable.MkdirAll(taken), nil)
	ft.Equal(t, "a directory is not replaced", durable.WriteFile(taken, nil) != nil, true)
	ft.Equal(t, "files", len(ft.Must(os.ReadDir(dir))), 1)
}
