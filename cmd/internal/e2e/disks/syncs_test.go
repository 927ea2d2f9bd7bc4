package disks

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/internal/check"
	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
)

// The second sync of a commit is that of its meta page. Whoever then reads the
// row may confirm it, so a power cut must not take it away.
func TestWhatIsReadAfterAFailedSyncIsOnDisk(t *testing.T) {
	t.Parallel()
	const rows kv.Table[kv.Mark] = "rows"
	d := disk.New(t)
	var db *bbolt.DB
	var runway *kv.Runway
	open := func() {
		var err error
		db, runway, err = kv.OpenWithRunway(filepath.Join(d.Dir(), "db"), bbolt.Options{NoGrowSync: true})
		check.OK(t, err)
	}
	put := func(key string, failures int) error {
		bolt := check.Must(db.Begin(true))(t)
		check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error { rows.Put(tx, kv.Key(key), kv.Mark{}); return nil }))
		d.FailSyncsAfter(1, failures)
		defer d.Heal()
		return runway.Commit(bolt)
	}
	wantAfterACut := func(key string) {
		check.OK(t, db.Close())
		d.PowerCut(nil)
		open()
		check.OK(t, db.View(func(bolt *bbolt.Tx) error {
			return kv.Run(bolt, nil, func(tx *kv.Tx) error {
				check.Equal(t, "the row "+key, rows.Has(tx, kv.Key(key)), true)
				return nil
			})
		}))
	}
	open()
	defer func() { db.Close() }()
	d.Sync()

	check.OK(t, put("settled at once", 1))
	wantAfterACut("settled at once")

	check.Is(t, "committing", put("settled later", disk.Always), syscall.EIO)
	check.OK(t, runway.Settle(db))
	wantAfterACut("settled later")

	check.Is(t, "committing", put("settled by the next process", disk.Always), syscall.EIO)
	check.OK(t, db.Close())
	open()
	wantAfterACut("settled by the next process")
}

func TestWhatFailedToSyncIsNotLeftToBeTakenUpAgain(t *testing.T) {
	t.Parallel()
	d := disk.New(t)
	file := check.Must(os.Create(filepath.Join(d.Dir(), "body.part")))(t)
	d.FailSyncs(2)
	check.Is(t, "committing", durable.Commit(file, filepath.Join(d.Dir(), "body")), syscall.EIO)
	check.Is(t, "the file", check.Err(os.Stat(file.Name())), fs.ErrNotExist)
	dir := filepath.Join(d.Dir(), "dir")
	check.Is(t, "making a directory", durable.MkdirAll(dir), syscall.EIO)
	check.OK(t, durable.MkdirAll(dir))
	d.PowerCut(nil)
	check.OK(t, check.Err(os.Stat(dir)))
}

func TestAFirstLoginThatTheDiskFailsLocksNobodyOut(t *testing.T) {
	s := newSite(t)
	for pass := range 4 {
		s.disk.FailSyncsAfter(pass, disk.Always)
		_, _ = s.mailbox()
		s.Kill()
		s.disk.Heal()
		s.disk.Sync() // The file's name and size reach the disk, and its lost pages do not.
		s.cutPower(nil)
	}
	check.OK(t, s.offer(byAppend, small))
	s.wantAllConfirmed()
}
