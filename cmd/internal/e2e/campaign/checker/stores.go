package checker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"example.org/ums/cmd/internal/e2e/rig"
)

// stampTable says, in each database of a node, how far in the cluster's log that is.
const stampTable = "log"

// ErrApart marks data directories that were stopped at different places in the log.
var ErrApart = errors.New("the nodes have not applied the same commits")

// contents has a digest of every table, by database and name.
type contents struct{ stamps, tables map[string]digest }

type digest struct {
	rows int
	sum  [sha256.Size]byte
}

// CompareNodes requires the data directories of stopped nodes to have the same databases,
// with the same rows. It returns how many rows each has.
func CompareNodes(dirs ...string) (rows int, _ error) {
	first, err := readContents(dirs[0])
	if err != nil {
		return 0, err
	}
	for _, dir := range dirs[1:] {
		other, err := readContents(dir)
		if err != nil {
			return 0, err
		}
		if names := differences(first.stamps, other.stamps); len(names) > 0 {
			return 0, fmt.Errorf("%w: %v", ErrApart, names)
		}
		if names := differences(first.tables, other.tables); len(names) > 0 {
			return 0, fmt.Errorf("%s and %s have applied the same commits, and differ in %q", dirs[0], dir, names)
		}
	}
	for _, table := range first.tables {
		rows += table.rows
	}
	return rows, nil
}

func differences(a, b map[string]digest) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return a[name] == b[name] })
}

func readContents(dir string) (contents, error) {
	c := contents{map[string]digest{}, map[string]digest{}}
	for path := range rig.FilesIn(dir) {
		name := path[len(dir)+1:]
		if strings.HasPrefix(name, "cluster/") || filepath.Ext(name) != ".db" {
			continue
		}
		if err := c.add(name, path); err != nil {
			return c, fmt.Errorf("%s: %w", path, err)
		}
	}
	return c, nil
}

func (c contents) add(name, path string) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: rig.Patience})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(table []byte, rows *bbolt.Bucket) error {
			if string(table) == stampTable {
				c.stamps[name] = digestOf(rows)
			} else {
				c.tables[name+": "+string(table)] = digestOf(rows)
			}
			return nil
		})
	})
}

// digestOf is zero for an empty table, as for one that is absent.
func digestOf(table *bbolt.Bucket) (d digest) {
	cursor := table.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		d = digest{d.rows + 1, sha256.Sum256(fmt.Appendf(d.sum[:], "%d %s%s", len(key), key, value))}
	}
	return d
}
