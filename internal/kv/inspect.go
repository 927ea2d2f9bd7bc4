package kv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// Flaw is damage in a database whose values have checksums.
type Flaw struct {
	// Table is empty for what belongs to the file as a whole. Key is set if the
	// damage is to one row, and it is known which.
	Table string
	Key   Key
	// At is a place in the file.
	At   int64
	What string

	// patch is what should stand at that place, if that is known.
	patch []byte
	// misleads is set for a row whose key has the damage.
	misleads bool
}

// Mendable reports whether the file itself shows what was written.
func (f Flaw) Mendable() bool { return f.patch != nil }

// Structural reports whether it may keep other rows from being found.
func (f Flaw) Structural() bool { return f.Key == nil || f.misleads }

// Dangerous reports whether a commit could then overwrite pages that are in use.
func (f Flaw) Dangerous() bool {
	return f.What == wrongLink || f.What == wrongFreelist || f.What == twoPlaces
}

func (f Flaw) String() string {
	if f.Table == "" {
		return fmt.Sprintf("%s, at byte %d", f.What, f.At)
	}
	return fmt.Sprintf("%s, in table %.40q at byte %d", f.What, f.Table, f.At)
}

// Inspector finds and mends damage in a database whose values have checksums. It
// is safe for concurrent use, and beside writers.
type Inspector struct {
	db   *bbolt.DB
	file *os.File
}

// Inspector returns one for the runway's database.
func (r *Runway) Inspector(db *bbolt.DB) Inspector { return Inspector{db, r.file} }

// Inspect reads every page that is in use.
func (i Inspector) Inspect(ctx context.Context) (flaws []Flaw, err error) {
	err = i.walk(ctx, math.MaxInt, func(found []Flaw) error { flaws = found; return nil })
	return flaws, err
}

// Mend puts right, in place, every flaw that is [Flaw.Mendable]. It returns those,
// and the others.
func (i Inspector) Mend(ctx context.Context) (mended, left []Flaw, err error) {
	// One flaw can hide another, and a commit can copy a page before it is mended.
	const passes = 8
	for pass, again := 1, true; again && err == nil; pass++ {
		err = i.walk(ctx, math.MaxInt, func(found []Flaw) error {
			if left, again = found, pass < passes && slices.ContainsFunc(found, Flaw.Mendable); !again {
				return nil
			}
			found = slices.DeleteFunc(slices.Clone(found), func(f Flaw) bool { return !f.Mendable() })
			mended = append(mended, found...)
			return i.alone(func() error { return i.patch(found) })
		})
	}
	return mended, left, err
}

// patch leaves every byte as it is, or as it was first written, so readers and a
// crash may see any part of it.
func (i Inspector) patch(flaws []Flaw) error {
	for _, f := range flaws {
		// A meta page is the only one that a snapshot does not keep from being reused.
		if f.At < int64(metaPages*i.db.Info().PageSize) {
			if _, _, now := i.metas(); !slices.ContainsFunc(now, func(g Flaw) bool { return g.At == f.At && bytes.Equal(g.patch, f.patch) }) {
				continue
			}
		}
		if _, err := i.file.WriteAt(f.patch, f.At); err != nil {
			return err
		}
	}
	return i.file.Sync()
}

// alone runs f while no commit is under way. A sync beside one could take the
// report of its failure from it.
func (i Inspector) alone(f func() error) error {
	if i.db.IsReadOnly() {
		return f()
	}
	writer, err := i.db.Begin(true)
	if err != nil {
		return err
	}
	return errors.Join(f(), writer.Rollback())
}

// metas returns the latest meta page. bbolt passes over one that is damaged without
// a word, and with it the last commit; so whole is false if that may have happened.
func (i Inspector) metas() (latest page, whole bool, flaws []Flaw) {
	whole = true
	for id := range int64(metaPages) {
		const metaKind = 0x04
		meta, at := make(page, metaSize), id*int64(i.db.Info().PageSize)
		_, _ = i.file.ReadAt(meta, at) // What cannot be read is not sound.
		header := binary.NativeEndian.AppendUint16(binary.NativeEndian.AppendUint64(nil, uint64(id)), metaKind)
		sound := meta.soundMeta() || guess(meta[headerSize:], meta.soundMeta) >= 0
		right, was := slices.Concat(header, meta[len(header):]), make([]byte, metaSize)
		if _, _ = i.file.ReadAt(was, at); !sound {
			whole = false
			continue
		} else if !bytes.Equal(right, was) {
			flaws = append(flaws, Flaw{At: at, What: "the record of a commit has a wrong byte", patch: right})
		}
		if latest == nil || meta.u64(commitAt) > latest.u64(commitAt) {
			latest = meta
		}
	}
	return latest, whole, flaws
}

// walk calls found while the pages of the flaws cannot be reused.
func (i Inspector) walk(ctx context.Context, leaves int, found func([]Flaw) error) error {
	var snapshot *bbolt.Tx
	var meta page
	var flaws []Flaw
	err := i.alone(func() (err error) {
		if meta, _, flaws = i.metas(); meta == nil {
			return ErrDamaged
		}
		snapshot, err = i.db.Begin(false)
		return err
	})
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // It fails only if it has ended already.
	pages := meta.u64(pagesAt)
	w := &walk{ctx: ctx, file: i.file, pageSize: i.db.Info().PageSize, pages: pages, leaves: leaves, used: newPageSet(pages), free: newPageSet(pages), flaws: flaws}
	if w.run(meta); w.err != nil {
		return w.err
	}
	return found(w.flaws)
}

func (w *walk) run(meta page) {
	list, whole := w.readFreelist(meta.u64(freelistAt)), &tree{}
	w.follow(link{tree: whole, to: meta.u64(rootAt)})
	before := len(w.flaws)
	if w.resolve(); w.accounted(list) {
		return
	}
	// Which page a link was meant for is sure only if that accounts for them all.
	for index := before; index < len(w.flaws); index++ {
		if f := &w.flaws[index]; f.What == wrongLink {
			f.patch = nil
		}
	}
	if !slices.ContainsFunc(w.flaws, func(f Flaw) bool { return f.Key == nil && !f.Mendable() }) {
		w.mendable(whole, w.place(list.id), wrongFreelist, w.rewritten(list))
	}
}

const (
	wrongLink     = "a link between pages is wrong"
	twoPlaces     = "a page is in two places"
	wrongFreelist = "the list of free pages is wrong"
)

// Survey is [Inspector.Inspect] for a database that is not open, to which it writes
// nothing. It waits so long for a writer to close.
func Survey(ctx context.Context, path string, wait time.Duration) ([]Flaw, error) {
	db, err := Open(path, &bbolt.Options{ReadOnly: true, Timeout: wait})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Inspector{db, file}.Inspect(ctx)
}

// glance is how many leaves of each table are read before a database is opened.
const glance = 256

// Prepare looks at a database whose values have checksums, before it is opened for
// writing: at its meta pages, branches and list of free pages, and at the leaves of
// all but large tables. If that shows damage which would mislead bbolt, it mends the
// whole file. What is left, it returns too. It waits so long for a writer to close.
func Prepare(path string, wait time.Duration) (mended, left []Flaw, err error) {
	if info, absent := os.Stat(path); absent != nil || info.Size() == 0 {
		return nil, nil, nil // Opening makes the file, or says what is wrong.
	}
	db, err := Open(path, &bbolt.Options{ReadOnly: true, Timeout: wait})
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	i, misled := Inspector{db, file}, false
	err = i.walk(context.Background(), glance, func(found []Flaw) error {
		misled = slices.ContainsFunc(found, Flaw.Structural)
		return nil
	})
	if err == nil && misled {
		mended, left, err = i.Mend(context.Background())
	}
	if _, whole, _ := i.metas(); !whole {
		left = append(left, Flaw{What: "the record of a commit is damaged, so the last commit may be lost"})
	}
	return mended, left, err
}
