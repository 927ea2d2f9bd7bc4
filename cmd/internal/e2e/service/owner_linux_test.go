package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// The server's user owns the settings and the backup, so root's nightly one must not
// fetch for that user what it could not read itself.
func TestRootBacksUpOnlyWhatTheServerCanRead(t *testing.T) {
	if os.Geteuid() != 0 {
		rig.Lack(t, "root, to run as another user")
	}
	const nobody = 65534
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	private, vault := rig.WriteFile(t, "private", "only root may read this"), t.TempDir()
	s.Configure("[tls]", "[tls]", "cert_file = '"+private+"'", "key_file = '"+private+"'")
	check.OK(t, filepath.WalkDir(s.Dir, func(path string, _ os.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	check.OK(t, os.Chmod(filepath.Dir(s.Dir), 0o755))
	check.OK(t, os.Chmod(filepath.Dir(vault), 0o755))
	check.OK(t, os.Chmod(vault, 0o700))

	file := filepath.Join(vault, "backup")
	backup := s.Start("backup", file)
	backup.Fails(0, private+": permission denied")
	restored := rig.Server{T: t, Dir: filepath.Join(vault, "restored")}
	restored.Feed(strings.NewReader(s.Phrase), "restore", file).Exits(0)
	for path := range rig.FilesIn(restored.Dir) {
		if filepath.Base(path) == "private" {
			t.Errorf("the backup has %s", path)
		}
	}

	check.OK(t, os.Symlink(private, filepath.Join(s.Dir, "link")))
	backup = s.Start("backup", file)
	rig.Await(t, "the backup has ended", func() bool { return !backup.Running() })
	rig.WantContains(t, backup.Stderr.String(), "link: permission denied")
	check.Equal(t, "the files in the vault", len(check.Must(os.ReadDir(vault))(t)), 2)
}
