package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/quest"
)

// entry is one version of a file. Once it has a record, it does not change.
type entry struct {
	path   string
	info   fs.FileInfo
	record quest.Record
}

// maxTroubles bounds the warnings of one scan.
const maxTroubles = 20

// scan brings the records up to date. After the first scan, a file is hashed only
// when two scans have found it the same, so one that is being copied in is not offered.
func (f *Folder) scan(ctx context.Context) error {
	found, troubles, err := f.list(ctx)
	if err != nil {
		return err
	}
	var records []quest.Record
	byPath, byHash := map[string]*entry{}, map[[sha256.Size]byte][]*entry{}
	for _, e := range found {
		settled := f.byPath == nil
		if old := f.byPath[e.path]; old != nil && unchanged(old.info, e.info) {
			e, settled = old, true
		}
		if byPath[e.path] = e; settled && e.record.File == nil {
			if err := f.describe(ctx, e); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil && !errors.Is(err, errChanged) && !errors.Is(err, fs.ErrNotExist) {
				troubles = append(troubles, leftOut(e.path, err))
			}
		}
		if file := e.record.File; file != nil {
			records, byHash[file.SHA256] = append(records, e.record), append(byHash[file.SHA256], e)
		}
	}
	if more := len(troubles) - maxTroubles; more > 0 {
		troubles = append(troubles[:maxTroubles], fmt.Sprintf("%d more are left out", more))
	}
	f.warnings.report(troubles...)
	f.byPath = byPath
	f.byHash.Store(&byHash)
	f.replace(records)
	return nil
}

func leftOut(path string, why error) string {
	if bad, ok := errors.AsType[*fs.PathError](why); ok {
		why = bad.Err
	}
	return fmt.Sprintf("%q is left out: %v", path, why)
}

// list finds the files that may be offered, and says why others may not.
func (f *Folder) list(ctx context.Context) (found []*entry, troubles []string, err error) {
	err = fs.WalkDir(f.root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if name == "." || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		switch {
		case unmeant.MatchString(d.Name()), errors.Is(err, fs.ErrNotExist):
		case err != nil:
			troubles = append(troubles, leftOut(name, err))
		case os.SameFile(info, f.private):
			troubles = append(troubles, leftOut(name, errors.New("it is your profile")))
		case info.IsDir():
			return nil
		case !info.Mode().IsRegular():
			troubles = append(troubles, leftOut(name, errors.New("it is a link or a special file")))
		case len(found) == MaxFiles:
			return fmt.Errorf("%s has more than %d files; offer the folders in it one by one", f.root.Name(), MaxFiles)
		default:
			found = append(found, &entry{path: name, info: info})
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return found, troubles, err
}

// unmeant matches the names of what a file manager hides, or a program has left behind:
// lock files, which name their user; backups and the recycle bin, which have what was
// deleted; and downloads that are not whole.
var unmeant = regexp.MustCompile(`(?is)^(\..*|~\$.*|.*~|#.*#|.*\.(part|crdownload)|thumbs\.db|desktop\.ini|\$recycle\.bin|system volume information|lost\+found)$`)

// describe gives an entry its record.
func (f *Folder) describe(ctx context.Context, e *entry) error {
	if e.info.Size() > quest.MaxFile {
		return fmt.Errorf("it is larger than %d GiB", quest.MaxFile>>30)
	}
	hash := sha256.New()
	err := f.read(e, func(file *os.File) error {
		_, err := io.Copy(hash, ctxio.Reader(ctx, io.LimitReader(file, e.info.Size())))
		return err
	})
	if err != nil {
		return err
	}
	name, sum := filter.String(path.Base(e.path)), hash.Sum(nil)
	attrs := filter.Attrs{
		"name":   name,
		"path":   filter.String(e.path),
		"ext":    filter.String(strings.ToLower(strings.TrimPrefix(path.Ext(e.path), "."))),
		"size":   filter.Int(e.info.Size()),
		"sha256": filter.String(hex.EncodeToString(sum)),
	}
	if modified := filter.Time(e.info.ModTime().Truncate(time.Second)); modified.Kind() == filter.KindTime {
		attrs["modified"] = modified
	}
	if err := attrs.Check(); err != nil {
		return err
	}
	e.record = quest.Record{Attrs: attrs, File: &quest.File{Name: name.String(), Size: e.info.Size(), SHA256: [sha256.Size]byte(sum)}}
	return nil
}
