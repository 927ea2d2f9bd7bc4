package disk_test

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/internal/durable"
)

const page = 4096

// holding returns a disk with one durable file, and that file, open.
func holding(t *testing.T, content string) (*disk.Disk, *os.File) {
	d := disk.New(t)
	path := filepath.Join(d.Dir(), "file")
	check.OK(t, durable.WriteFile(path, []byte(content)))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check.OK(t, err)
	t.Cleanup(func() { file.Close() })
	return d, file
}

func write(file *os.File, text string, at int64) error {
	_, err := file.WriteAt([]byte(text), at)
	return err
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	check.Equal(t, path, string(rig.ReadFile(t, path)), want)
}

func TestAPowerCutLosesWhatWasNotSynced(t *testing.T) {
	d, file := holding(t, "old")
	check.OK(t, write(file, "synced", 0))
	check.OK(t, file.Sync())
	check.OK(t, file.Truncate(2))
	check.OK(t, write(file, "unsynced", 2))
	wantContent(t, file.Name(), "syunsynced")
	d.PowerCut(nil)
	wantContent(t, file.Name(), "synced")
	check.Is(t, "writing", write(file, "from before the cut", 0), syscall.EIO)
}

func TestANameNeedsASyncOfItsDirectory(t *testing.T) {
	d, file := holding(t, "old")
	other, err := os.Create(filepath.Join(d.Dir(), "other"))
	check.OK(t, err)
	check.OK(t, write(other, "new", 0))
	check.OK(t, other.Sync())
	check.OK(t, other.Close())
	check.OK(t, os.Rename(other.Name(), file.Name()))
	wantContent(t, file.Name(), "new")
	d.PowerCut(nil)
	wantContent(t, file.Name(), "old")
	check.Equal(t, "files", len(rig.FilesIn(d.Dir())), 1)

	check.OK(t, os.Remove(file.Name()))
	d.PowerCut(nil)
	wantContent(t, file.Name(), "old")

	check.OK(t, os.Remove(file.Name()))
	check.OK(t, durable.SyncDir(d.Dir()))
	d.PowerCut(nil)
	_, err = os.Stat(file.Name())
	check.Is(t, "the removed file", err, fs.ErrNotExist)
}

func TestAPowerCutMayKeepSomePages(t *testing.T) {
	const size = 64 * page
	d, file := holding(t, strings.Repeat("o", size))
	chance, mixed := rand.New(rand.NewPCG(1, 2)), 0
	for range 8 {
		check.OK(t, durable.WriteFile(file.Name(), bytes.Repeat([]byte("o"), size)))
		again, err := os.OpenFile(file.Name(), os.O_WRONLY, 0)
		check.OK(t, err)
		check.OK(t, write(again, strings.Repeat("n", size), 0))
		check.OK(t, again.Close())
		d.PowerCut(chance)
		content := string(rig.ReadFile(t, file.Name()))
		kept := strings.Count(content, "n")
		check.Equal(t, "part of a page", kept%page, 0)
		check.Equal(t, "bytes", kept+strings.Count(content, "o"), size)
		if 0 < kept && kept < size {
			mixed++
		}
	}
	if mixed == 0 {
		t.Error("every cut kept all or nothing")
	}
}

func TestAFailedSyncLosesItsPagesThoughALaterOneSucceeds(t *testing.T) {
	rest := strings.Repeat(".", page-1)
	d, file := holding(t, "a"+rest+"b"+rest)
	check.OK(t, write(file, "A"+rest+"B", 0))
	d.FailSyncs(1)
	check.Is(t, "syncing", file.Sync(), syscall.EIO)
	check.OK(t, write(file, ".", page+1))
	check.OK(t, file.Sync())
	wantContent(t, file.Name(), "A"+rest+"B"+rest)
	d.PowerCut(nil)
	wantContent(t, file.Name(), "a"+rest+"B"+rest)
}

func TestWritesFailInTheirTurn(t *testing.T) {
	d, file := holding(t, "...")
	d.FailWritesAfter(1, 1)
	check.OK(t, write(file, "a", 0))
	check.Is(t, "writing", write(file, "b", 1), syscall.EIO)
	check.OK(t, write(file, "c", 2))
	check.Equal(t, "failures", d.Failures(), 1)
	check.OK(t, file.Sync())
	d.PowerCut(nil)
	wantContent(t, file.Name(), "a.c")
}

func TestAFullDiskRefusesOnlyNewPages(t *testing.T) {
	d, file := holding(t, "old")
	free := func() int64 {
		var stat syscall.Statfs_t
		check.OK(t, syscall.Statfs(d.Dir(), &stat))
		return int64(stat.Bavail) * page
	}
	d.Fill(page)
	check.Equal(t, "free", free(), page)
	check.OK(t, file.Truncate(100*page))
	check.OK(t, write(file, "x", 50*page))
	check.Equal(t, "free", free(), 0)
	check.Is(t, "writing", write(file, "x", 60*page), syscall.ENOSPC)
	check.OK(t, write(file, "new", 0))
	check.OK(t, file.Close())
	check.OK(t, os.Remove(file.Name()))
	rig.Await(t, "the file's pages are free", func() bool { return free() == 2*page })
	d.Heal()
	check.OK(t, os.WriteFile(file.Name(), make([]byte, 10*page), 0o600))
}

func TestTheDiskEndsWithItsTestThoughAFileIsOpen(t *testing.T) {
	var open *os.File
	t.Run("user", func(t *testing.T) {
		var err error
		open, err = os.Create(filepath.Join(disk.New(t).Dir(), "file"))
		check.OK(t, err)
	})
	if open == nil {
		t.Skip("there was no disk")
	}
	defer open.Close()
	check.Is(t, "writing", write(open, "x", 0), syscall.ENOTCONN)
	if mounts := string(rig.ReadFile(t, "/proc/self/mounts")); strings.Contains(mounts, filepath.Dir(open.Name())) {
		t.Errorf("still mounted:\n%s", mounts)
	}
}
