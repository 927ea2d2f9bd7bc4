package backup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/backup"
)

// elsewhere returns the same server in a directory that does not exist yet.
func elsewhere(s *rig.Server) *rig.Server {
	other := *s
	other.Dir = filepath.Join(s.T.TempDir(), "data")
	return &other
}

func TestAStoppedServerGoesThroughAPipeWithAllItsFiles(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	secret := rig.WriteFile(t, "password", "a smarthost's password\n")
	s.Configure("[smarthost]", "[smarthost]", `address = "127.0.0.1:1"`, `user = "a"`, fmt.Sprintf("password_file = %q", secret))
	check.OK(t, os.MkdirAll(filepath.Join(s.Dir, "acme", "authority"), 0o700))
	check.OK(t, os.Symlink(rig.WriteFile(t, "renewed", "a certificate"), filepath.Join(s.Dir, "acme", "authority", "a.example")))
	s.Umsd("backup", filepath.Join(s.Dir, "earlier"))
	check.Equal(t, "its time is noted", check.Must(backup.Last(s.Dir))(t).IsZero(), false)

	data := s.Start("backup", "-").Exits(0)
	check.Equal(t, "it is sealed", strings.Contains(data, "a.example") || strings.Contains(data, "PRIVATE KEY"), false)
	check.OK(t, os.Remove(secret))
	again := elsewhere(s)
	again.Feed(strings.NewReader(data), "restore", "-").Fails(2, "--phrase-file")
	saved := rig.WriteFile(t, "phrase.txt", "\ufeff"+strings.ReplaceAll(s.Phrase, " ", "\r\n"))
	restore := again.Feed(strings.NewReader(data), "restore", "-", "--phrase-file", saved)
	restore.Exits(0)

	kept := filepath.Join(again.Dir, "outside", secret)
	rig.WantContains(t, restore.Stderr.String(), "Copy "+kept)
	check.Equal(t, "the password", string(rig.ReadFile(t, kept)), "a smarthost's password\n")
	check.Is(t, "nothing is written outside", check.Err(os.Stat(secret)), os.ErrNotExist)
	check.Is(t, "no backup is in a backup", check.Err(os.Stat(filepath.Join(again.Dir, "earlier"))), os.ErrNotExist)
	for _, name := range []string{"umsd.toml", "umsd.key", "dkim.pem", "acme/authority/a.example"} {
		rig.WantSameFile(t, filepath.Join(again.Dir, name), filepath.Join(s.Dir, name))
	}
	for path, info := range rig.FilesIn(again.Dir) {
		check.Equal(t, "the mode of "+path, info.Mode(), 0o600)
	}
	again.WantClean()
}

func TestWhatIsRefusedChangesNothing(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	file, again := backUp(s), elsewhere(s)
	good := rig.ReadFile(t, file)
	restore := func(into *rig.Server, content []byte, phrase string, flags ...string) *rig.Process {
		return into.Feed(strings.NewReader(phrase), append([]string{"restore", rig.WriteFile(t, "backup", string(content))}, flags...)...)
	}
	changed := bytes.Clone(good)
	changed[len(changed)-100]++
	for _, flags := range [][]string{nil, {"--verify"}} {
		restore(again, good, keys.NewPhrase().Words(), flags...).Fails(1, "not the recovery phrase")
		restore(again, good[:len(good)-1], s.Phrase, flags...).Fails(1, "cut short")
		restore(again, changed, s.Phrase, flags...).Fails(1, "damaged")
	}
	rig.WantContains(t, restore(again, good, s.Phrase, "--verify").Exits(0), "whole: the backup of a.example")
	check.Equal(t, "files made", len(rig.FilesIn(again.Dir)), 0)
	restore(s, good, s.Phrase).Fails(1, "is not empty")

	s.Start("backup", filepath.Join(s.Dir, "umsd.key")).Fails(1, "is not a backup")
	s.Start("backup", t.TempDir()).Fails(2, "is a directory")
	s.Configure(`#headroom = "256 MiB"`, `headroom = "1000TiB"`)
	s.Start("backup", file).Fails(1, "would fill the server's own disk")
	check.Equal(t, "the earlier backup stays", bytes.Equal(rig.ReadFile(t, file), good), true)
	check.Equal(t, "files beside it", len(rig.FilesIn(filepath.Dir(file))), 1)
	// The server takes its disk for full, and a pipe is still open to it.
	restore(again, []byte(s.Start("backup", "-").Exits(0)), s.Phrase).Exits(0)
}

func TestCompactNeedsAStoppedServer(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	s.Serve()
	alice := s.AddUser("alice")
	alice.Send(alice.Address, "-s", "kept", "-m", "hello", "--wait")
	s.Start("compact").Fails(1, "stop the server")
	s.Stop()
	sizes := rig.Only(t, rig.Decode[struct{ Before, After int64 }](t, s.Umsd("compact", "--json")+"\n"))
	check.Equal(t, "it has shrunk", 0 < sizes.After && sizes.After < sizes.Before, true)
	s.Serve()
	check.Same(t, "the inbox", subjects(alice.Recovered().Ls()), []string{"kept"})
	s.WantClean()
}

func TestABackupOfADamagedStoreFailsAndKeepsTheEarlierOne(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	s.Umsd("user", "add", "zachariah")
	file := backUp(s)
	good, path := rig.ReadFile(t, file), filepath.Join(s.Dir, "store.db")
	// This is in the account's record, beyond what its checksums can correct.
	damaged := bytes.ReplaceAll(rig.ReadFile(t, path), []byte("izachariah"), []byte("izaCHARiah"))
	check.OK(t, os.WriteFile(path, damaged, 0o600))
	for range 2 {
		s.Start("backup", file).Fails(1, "rows of the store are damaged")
		check.Equal(t, "the earlier backup stays", bytes.Equal(rig.ReadFile(t, file+".before-damage"), good), true)
	}
	s.Feed(strings.NewReader(s.Phrase), "restore", file, "--verify").Exits(0)
}
