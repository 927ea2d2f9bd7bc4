package upkeep

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/internal/durable"
	"example.org/ums/ta/backup"
)

// output is where a backup goes: a pipe or device, or a file that gets its name when it is whole.
type output struct {
	file     *os.File
	isStdout bool
	// final is empty unless the file is a temporary one.
	final string
	size  int64
	// headroom is what to leave free, if the file is on the server's own disk.
	headroom int64
}

func openOutput(name string, stdout *os.File) (*output, error) {
	info, err := os.Stat(name)
	shown, _ := stdout.Stat()
	out := &output{file: stdout, isStdout: name == "-" || name == "/dev/stdout" || err == nil && shown != nil && os.SameFile(info, shown)}
	switch {
	case out.isStdout:
		err = nil
	case errors.Is(err, fs.ErrNotExist):
		return replacing(name)
	case err != nil:
	case info.IsDir():
		err = cli.Usagef("%s is a directory; name a file in it", name)
	case !info.Mode().IsRegular():
		out.file, err = os.OpenFile(name, os.O_WRONLY, 0)
	case !backup.IsBackup(name):
		err = fmt.Errorf("%s is not a backup, so it is not replaced; choose another name", name)
	default:
		if name, err = filepath.EvalSymlinks(name); err == nil {
			return replacing(name)
		}
	}
	if err == nil && cli.IsTerminal(out.file) {
		err = cli.Usagef("a backup is not for a terminal; name a file, or send the output to one or into a pipe")
	}
	return out, err
}

func replacing(name string) (*output, error) {
	file, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+"."+durable.TempPattern)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write in %s: %w; choose another place", filepath.Dir(name), failed.Err)
	}
	return &output{file: file, final: name}, err
}

// spare keeps the backup from taking the room that the server in dir needs.
func (o *output) spare(dir string, headroom int64) {
	data, err := os.Stat(dir)
	own, ownErr := o.file.Stat()
	if err == nil && ownErr == nil && own.Mode().IsRegular() && data.Sys().(*syscall.Stat_t).Dev == own.Sys().(*syscall.Stat_t).Dev {
		o.headroom = headroom
	}
}

func (o *output) Write(p []byte) (int, error) {
	var disk syscall.Statfs_t
	if o.headroom > 0 && syscall.Fstatfs(int(o.file.Fd()), &disk) == nil && int64(disk.Bavail*uint64(disk.Bsize))-int64(len(p)) < o.headroom {
		return 0, errors.New("the backup would fill the server's own disk, and stop mail; write it to another disk, or into a pipe")
	}
	n, err := o.file.Write(p)
	o.size += int64(n)
	return n, err
}

// keepEarlier moves aside the backup that is about to be replaced by one of a damaged
// store, as it may have the only copy of what is lost. One that was moved before stays.
func (o *output) keepEarlier(note func(string, ...any)) error {
	kept := o.final + ".before-damage"
	if _, err := os.Stat(o.final); err != nil {
		return nil //nolint:nilerr // Nothing is replaced.
	}
	if _, err := os.Lstat(kept); err != nil {
		if err := os.Rename(o.final, kept); err != nil {
			return err
		}
	}
	note("%s is from before the damage. Delete it once `umsd check` is clean.", kept)
	return nil
}

func (o *output) finish() error {
	if o.final != "" {
		return durable.Commit(o.file, o.final)
	}
	if info, err := o.file.Stat(); err == nil && info.Mode().IsRegular() {
		return o.file.Sync()
	}
	if o.isStdout {
		return nil
	}
	return o.file.Close()
}

// discard removes a temporary file that was not finished.
func (o *output) discard() {
	if o.final != "" {
		o.file.Close()
		os.Remove(o.file.Name())
	}
}
