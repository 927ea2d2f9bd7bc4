package doctor

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/backup"
)

// The ages at which the last backup is a finding. A daily one may be late, or miss one night.
const (
	BackupWarning = 50 * time.Hour
	backupFailure = 8 * 24 * time.Hour
)

func (e *examination) room(context.Context) Finding {
	const mend = "enlarge the disk, or have users delete mail and run `umsd compact`"
	c := check{Disk, "room"}
	switch s := e.State; {
	case s == nil:
		return c.found(Skipped, "the store is not open").mend("see to the server first")
	case s.Crowded:
		return c.found(Failure, "%s free, which is less than the headroom: new mail waits", cli.Bytes(s.Free)).mend(mend)
	case s.Free < 2*e.Headroom+(s.Used+s.Cached)/10:
		return c.found(Warning, "%s free, and new mail waits at %s", cli.Bytes(s.Free), cli.Bytes(e.Headroom)).mend(mend)
	}
	return c.found(OK, "%s free", cli.Bytes(e.State.Free))
}

// permissions takes this process for the server's user.
func (e *examination) permissions(ctx context.Context) (findings []Finding) {
	if shut := e.unusable(ctx); len(shut) > 0 {
		findings = append(findings, check{Disk, "access"}.found(Failure, "the server's user cannot use %s", strings.Join(shut, ", ")).
			mend("as root: chown -R --reference=%[1]s %[1]s && chmod -R u+rwX %[1]s", e.Dir))
	}
	for _, path := range e.Secrets {
		if exposed(path) {
			findings = append(findings, check{Disk, "secret " + path}.found(Failure, "every user of this machine can read it").mend("chmod o= %s", path))
		}
	}
	if len(findings) == 0 {
		return []Finding{check{Disk, "access"}.found(OK, "the server's user can use its files, and others cannot read its keys")}
	}
	return findings
}

// unusable returns a few of the paths that are shut to this process. It stays near the top
// of the directory, below which there is a file for each large message.
func (e *examination) unusable(ctx context.Context) (paths []string) {
	const depth, most = 2, 5
	_ = fs.WalkDir(os.DirFS(e.Dir), ".", func(name string, entry fs.DirEntry, err error) error { // It returns no error.
		path, need := filepath.Join(e.Dir, name), uint32(unix.R_OK)
		switch {
		case ctx.Err() != nil || len(paths) == most:
			return fs.SkipAll
		case err != nil:
			return fs.SkipDir // It has gone meanwhile.
		case name == "lost+found":
			return fs.SkipDir
		case entry.IsDir():
			need |= unix.W_OK | unix.X_OK
		}
		shut := os.IsPermission(unix.Access(path, need))
		if shut {
			paths = append(paths, path)
		}
		if entry.IsDir() && (shut || strings.Count(name, "/")+1 >= depth) {
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// exposed reports whether anyone may read a file, and pass every directory above it.
func exposed(path string) bool {
	allows := func(path string, bit fs.FileMode) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode()&bit != 0
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil || !allows(path, 0o004) {
		return false
	}
	for dir := filepath.Dir(path); allows(dir, 0o001); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return true
		}
	}
	return false
}

func (e *examination) backup(context.Context) Finding {
	const mend = "run `umsd backup FILE` every day, and keep the file on another machine"
	c := check{Backup, "last"}
	last, err := backup.Last(e.Dir)
	switch age := e.now.Sub(last); {
	case err != nil:
		return c.found(Warning, "its time cannot be read: %v", err).mend(mend)
	case last.IsZero():
		return c.found(Warning, "there has been none").mend(mend)
	case age >= backupFailure:
		return c.found(Failure, "%s ago", span(age)).mend(mend)
	case age >= BackupWarning:
		return c.found(Warning, "%s ago", span(age)).mend(mend)
	default:
		return c.found(OK, "%s ago", span(age))
	}
}
