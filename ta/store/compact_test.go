package store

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
)

func TestCompactGivesBackFreePagesAndKeepsTheRest(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	r.take(alice.note(alice.Own), alice.note(alice.Own))
	const ballast kv.Table[[]byte] = "ballast"
	do(r, improvised(func(tx *tx) error { ballast.Put(tx.Tx, only, make([]byte, 4<<20)); return nil }))
	do(r, improvised(func(tx *tx) error { ballast.Delete(tx.Tx, only); return nil }))
	before, path := r.check(), filepath.Join(r.config.Dir, File)
	check.Is(t, "while it is open", check.Err(Compact(t.Context(), r.config.Dir)), ErrInUse)

	r.reopen(func(c *Config) {
		old := check.Sure(os.ReadFile(path))
		interrupted, cancel := context.WithCancel(t.Context())
		cancel()
		check.Is(t, "interrupted", check.Err(Compact(interrupted, c.Dir)), context.Canceled)
		check.Equal(t, "the file is as it was", bytes.Equal(check.Sure(os.ReadFile(path)), old), true)

		check.OK(t, os.WriteFile(path+compactingSuffix, []byte("left by a crash"), 0o600))
		sizes := check.Must(Compact(t.Context(), c.Dir))(t)
		check.Equal(t, "sizes", sizes, Compacted{int64(len(old)), check.Sure(os.Stat(path)).Size()})
		check.Equal(t, "it has shrunk", sizes.After < 1<<20 && sizes.Before > 4<<20, true)
		check.Same(t, "files", check.Sure(filepath.Glob(path+"*")), []string{path})
	})
	check.Equal(t, "entries", r.check().Entries, before.Entries)
	r.take(alice.note(alice.Own))
}

func TestWhoeverWaitedForACompactionGetsTheNewFile(t *testing.T) {
	r := newRig(t)
	r.reopen(func(c *Config) {
		path := filepath.Join(c.Dir, File)
		compacting, _, err := openFile(c.Dir, 0)
		check.OK(t, err)
		opened, waiting := make(chan *Store), *c
		waiting.Wait = time.Minute
		go func() { opened <- check.Sure(Open(waiting)) }()
		// The copy gives the other time to begin waiting. It must be right if it has not, too.
		size := check.Must(copyRows(t.Context(), compacting, path+compactingSuffix))(t)
		check.Equal(t, "copied", size > 0, true)
		check.OK(t, os.Rename(path+compactingSuffix, path))
		check.OK(t, compacting.Close())
		s := <-opened
		check.Must(Do(s, AddAccount{Name: "alice", Quota: roomy}))(t)
		check.OK(t, s.Close())
	})
	check.Equal(t, "what it wrote is kept", check.Sure(r.Account("alice")).Quota, roomy)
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
			do(r, improvised(func(tx *tx) error {
				for key := range byte(3) {
					ballast.Put(tx.Tx, kv.Key{key}, text)
				}
				return nil
			}))
			r.reopen(func(c *Config) {
				path := filepath.Join(c.Dir, File)
				file := check.Sure(os.ReadFile(path))
				file[place(bytes.Index(file, []byte(text)))]--
				check.OK(t, os.WriteFile(path, file, 0o600))
				err := check.Err(Compact(t.Context(), c.Dir))
				check.Equal(t, fmt.Sprint("it refuses, with ", err), strings.Contains(fmt.Sprint(err), "umsd check --mend"), true)
				check.Equal(t, "the file is as it was", bytes.Equal(check.Sure(os.ReadFile(path)), file), true)
			})
			check.Must(r.Mend(t.Context(), Thorough))(t)
			check.Same(t, "the rows", inspect(r, func(tx *tx) []string { return ballast.Values(tx.Tx, everything) }), []string{text, text, text})
		})
	}
}

func TestCompactRefusesASmallDiskAndANewerFormat(t *testing.T) {
	r := newRig(t)
	check.Equal(t, "too little room", strings.Contains(fmt.Sprint(fitToCompact(r.db, 4096)), "the disk has 4.0 KiB free"), true)
	do(r, improvised(func(tx *tx) error {
		identities.Put(tx.Tx, only, identity{Format + 1, here, r.config.Key})
		return nil
	}))
	r.reopen(func(c *Config) {
		check.Equal(t, "a newer format", strings.Contains(fmt.Sprint(check.Err(Compact(t.Context(), c.Dir))), "use the newer umsd"), true)
		c.Dir = t.TempDir()
	})
}
