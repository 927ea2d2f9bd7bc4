package checker

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
)

func TestUIDsMayOnlyBeAdded(t *testing.T) {
	type uids = map[imap.UID]string
	was := Numbers{"inbox": {7, uids{2: "a", 4: "b"}}}
	check.OK(t, Numbers{"inbox": {7, uids{2: "a", 4: "b", 9: "c"}}}.Extend(was))
	for change, now := range map[string]numbering{
		"another UIDVALIDITY": {8, uids{2: "a", 4: "b"}},
		"two swapped":         {7, uids{2: "b", 4: "a"}},
		"one renumbered":      {7, uids{2: "a", 5: "b"}},
		"one slipped between": {7, uids{2: "a", 3: "c", 4: "b"}},
	} {
		if (Numbers{"inbox": now}).Extend(was) == nil {
			t.Errorf("%s passes", change)
		}
	}
}

// node makes a data directory whose store has some rows, each as TABLE/KEY/VALUE.
func node(t *testing.T, rows ...string) string {
	dir := t.TempDir()
	db := check.Must(bbolt.Open(filepath.Join(dir, "store.db"), 0o600, &bbolt.Options{NoSync: true}))(t)
	defer db.Close()
	check.OK(t, db.Update(func(tx *bbolt.Tx) error {
		for _, row := range rows {
			parts := strings.Split(row, "/")
			check.OK(t, check.Must(tx.CreateBucketIfNotExists([]byte(parts[0])))(t).Put([]byte(parts[1]), []byte(parts[2])))
		}
		return nil
	}))
	return dir
}

func TestNodesMustHaveTheSameRows(t *testing.T) {
	first := node(t, "log/0/5", "a/k/v", "a/l/w")
	if rows, err := CompareNodes(first, node(t, "log/0/5", "a/k/v", "a/l/w")); rows != 2 || err != nil {
		t.Errorf("equal nodes: %d rows, %v", rows, err)
	}
	check.Is(t, "a node that is ahead", check.Err(CompareNodes(first, node(t, "log/0/6", "a/k/v"))), ErrApart)
	for _, rows := range [][]string{{"a/k/v"}, {"a/k/x", "a/l/w"}, {"a/kv/", "a/l/w"}, {"a/k/v", "a/l/w", "b/k/v"}} {
		if _, err := CompareNodes(first, first, node(t, append(rows, "log/0/5")...)); err == nil || errors.Is(err, ErrApart) {
			t.Errorf("a node with %q: %v", rows, err)
		}
	}
}
