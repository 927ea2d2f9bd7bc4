package rig

import (
	"crypto/rand"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"example.org/ums/internal/check"
)

// Large is a size that takes several chunks, and ends within one.
const Large = 1<<20 + 12345

// RandomFile makes a file of noise, and returns its path.
func RandomFile(t testing.TB, name string, size int64) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	check.OK(t, err)
	_, err = io.CopyN(file, rand.Reader, size)
	check.OK(t, err)
	check.OK(t, file.Close())
	return file.Name()
}

// ReadFile returns the content of a file that must exist.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check.OK(t, err)
	return content
}

// WantSameFile requires two files to have one content.
func WantSameFile(t testing.TB, got, want string) {
	t.Helper()
	if digest(t, got) != digest(t, want) {
		t.Errorf("%s differs from %s", got, want)
	}
}

func digest(t testing.TB, path string) string {
	t.Helper()
	file, err := os.Open(path)
	check.OK(t, err)
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	check.OK(t, err)
	return string(hash.Sum(nil))
}

// FilesIn describes the files below a directory, by path. It leaves out any
// that a running program removes meanwhile.
func FilesIn(dir string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			files[path] = info
		}
		return nil
	})
	return files
}

// WriteFile makes a file in a directory of its own, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
