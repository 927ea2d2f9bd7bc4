package store_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
)

func TestCompactGivesBackFreePagesAndKeepsTheRest(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	r.take(alice.note(alice.Own), alice.note(alice.Own))
	const ballast kv.Table[[]byte] = "ballast"
	do(r, improvised(func(tx *tables.Tx) error { ballast.Put(tx.Tx, tables.OnlyRow, make([]byte, 4<<20)); return nil }))
	do(r, improvised(func(tx *tables.Tx) error { ballast.Delete(tx.Tx, tables.OnlyRow); return nil }))
	before, path := r.check(), filepath.Join(r.config.Dir, store.File)
	check.Is(t, "while it is open", check.Err(store.Compact(t.Context(), r.config.Dir)), store.ErrInUse)

	r.reopen(func(c *store.Config) {
		old := check.Sure(os.ReadFile(path))
		interrupted, cancel := context.WithCancel(t.Context())
		cancel()
		check.Is(t, "interrupted", check.Err(store.Compact(interrupted, c.Dir)), context.Canceled)
		check.Equal(t, "the file is as it was", bytes.Equal(check.Sure(os.ReadFile(path)), old), true)

		check.OK(t, os.WriteFile(path+store.CompactingSuffix, []byte("left by a crash"), 0o600))
		sizes := check.Must(store.Compact(t.Context(), c.Dir))(t)
		check.Equal(t, "sizes", sizes, store.Compacted{Before: int64(len(old)), After: check.Sure(os.Stat(path)).Size()})
		check.Equal(t, "it has shrunk", sizes.After < 1<<20 && sizes.Before > 4<<20, true)
		check.Same(t, "files", check.Sure(filepath.Glob(path+"*")), []string{path})
	})
	check.Equal(t, "entries", r.check().Entries, before.Entries)
	r.take(alice.note(alice.Own))
}

func TestWhoeverWaitedForACompactionGetsTheNewFile(t *testing.T) {
	r := newRig(t)
	r.reopen(func(c *store.Config) {
		path := filepath.Join(c.Dir, store.File)
		compacting, _, err := store.OpenFile(c.Dir, 0)
		check.OK(t, err)
		opened, waiting := make(chan *store.Store), *c
		waiting.Wait = time.Minute
		go func() { opened <- check.Sure(store.Open(waiting)) }()
		// The copy gives the other time to begin waiting. It must be right if it has not, too.
		size := check.Must(store.CopyRows(t.Context(), compacting, path+store.CompactingSuffix))(t)
		check.Equal(t, "copied", size > 0, true)
		check.OK(t, os.Rename(path+store.CompactingSuffix, path))
		check.OK(t, compacting.Close())
		s := <-opened
		check.Must(store.Do(s, users.AddAccount{Name: "alice", Quota: roomy}))(t)
		check.OK(t, s.Close())
	})
	check.Equal(t, "what it wrote is kept", check.Sure(users.Account(r.Store, "alice")).Quota, roomy)
}

func TestCompactRefusesDamageAndLeavesItMendable(t *testing.T) {
	const ballast kv.Table[string] = "ballast"
	text := strings.Repeat("b", 1000)
	for name, place := range map[string]func(row int) int{
		"a value":             func(row int) int { return row },
		"the count of a leaf": func(row int) int { return row - row%os.Getpagesize() + 10 },
		"a meta page":         func(int) int { return 64 },
		"the other meta page": func(int) int { return os.Getpagesize() + 64 },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			do(r, improvised(func(tx *tables.Tx) error {
				for key := range byte(3) {
					ballast.Put(tx.Tx, kv.Key{key}, text)
				}
				return nil
			}))
			r.reopen(func(c *store.Config) {
				path := filepath.Join(c.Dir, store.File)
				file := check.Sure(os.ReadFile(path))
				file[place(bytes.Index(file, []byte(text)))]--
				check.OK(t, os.WriteFile(path, file, 0o600))
				err := check.Err(store.Compact(t.Context(), c.Dir))
				check.Equal(t, fmt.Sprint("it refuses, with ", err), strings.Contains(fmt.Sprint(err), "umsd check --mend"), true)
				check.Equal(t, "the file is as it was", bytes.Equal(check.Sure(os.ReadFile(path)), file), true)
			})
			check.Must(r.Mend(t.Context(), store.Thorough))(t)
			check.Same(t, "the rows", inspect(r, func(tx *tables.Tx) []string { return ballast.Values(tx.Tx, tables.Everything) }), []string{text, text, text})
		})
	}
}

func TestCompactRefusesASmallDiskAndANewerFormat(t *testing.T) {
	r := newRig(t)
	check.Equal(t, "too little room", strings.Contains(fmt.Sprint(store.FitToCompact(r.DB(), 4096)), "the disk has 4.0 KiB free"), true)
	do(r, improvised(func(tx *tables.Tx) error {
		tables.Identities.Put(tx.Tx, tables.OnlyRow, tables.Identity{Format: store.Format + 1, Domain: here, Key: r.config.Key})
		return nil
	}))
	r.reopen(func(c *store.Config) {
		check.Equal(t, "a newer format", strings.Contains(fmt.Sprint(check.Err(store.Compact(t.Context(), c.Dir))), "use the newer umsd"), true)
		c.Dir = t.TempDir()
	})
}
