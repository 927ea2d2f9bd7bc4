package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// large is a size that takes several chunks, and ends within one.
const large = 1<<20 + 12345

// randomFile makes a file of noise, and returns its path.
func randomFile(t testing.TB, name string, size int64) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	must(t, err)
	_, err = io.CopyN(file, rand.Reader, size)
	must(t, err)
	must(t, file.Close())
	return file.Name()
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func wantSameFile(t testing.TB, got, want string) {
	t.Helper()
	if digest(t, got) != digest(t, want) {
		t.Errorf("%s differs from %s", got, want)
	}
}

func digest(t testing.TB, path string) string {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	must(t, err)
	return string(hash.Sum(nil))
}

// filesIn describes the files below a directory, by path. It leaves out any
// that a running program removes meanwhile.
func filesIn(dir string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			files[path] = info
		}
		return nil
	})
	return files
}

// writeFile makes a file in a directory of its own, and returns its path.
func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
