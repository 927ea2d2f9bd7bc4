package disks

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/store"
)

// wantDamage requires a check to fail, and to name a user and a remedy.
func wantDamage(t *testing.T, s *rig.Server, whose, remedy string, flags ...string) {
	t.Helper()
	checking := s.Start(append([]string{"check"}, flags...)...)
	rig.WantContains(t, checking.Exits(1), "held for "+whose)
	rig.WantContains(t, checking.Stderr.String(), remedy)
}

func awaitClean(t *testing.T, s *rig.Server) {
	t.Helper()
	rig.Await(t, "the store is mended", func() bool {
		checking := s.Start("check")
		<-checking.Exited
		return checking.Command.ProcessState.Success()
	})
}

// ruin damages the end of a row, more than its checksums can put right.
func ruin(t *testing.T, s *rig.Server, row disk.Row) {
	for back := range int64(4) {
		disk.Flip(t, filepath.Join(s.Dir, store.File), row.At+row.Size-1-back, 0xff)
	}
}

// largest returns the row of a table that has the most bytes.
func largest(t *testing.T, s *rig.Server, table string) disk.Row {
	return slices.MaxFunc(disk.Rows(t, s.Dir, table), func(a, b disk.Row) int { return int(a.Size - b.Size) })
}

func TestADamagedChunkIsReplacedFromTheSendersServer(t *testing.T) {
	t.Parallel()
	w, chance, file := rig.NewWorld(t), rig.Seeded(t), rig.RandomFile(t, "file", rig.Large)
	w.Alice.Send(w.Bob.Address, "-s", "large", "-m", "hello", "--attach", file, "--wait")
	id := rig.Only(t, disk.Bodies(t, w.B.Dir))

	disk.FlipChunk(t, w.B.Dir, id, chance)
	wantDamage(t, w.B, "bob", "umsd check --mend")
	rig.WantContains(t, w.B.Umsd("check", "--mend"), "mended: the body of message "+id.String())

	w.B.Stop()
	check.OK(t, os.Remove(filepath.Join(w.B.Dir, "bodies", id.String())))
	rig.WantContains(t, w.B.Umsd("check", "--mend"), "clean")
	w.B.Serve()

	disk.FlipChunk(t, w.B.Dir, id, chance)
	w.Bob.WantAttachment(rig.Only(t, w.Bob.Ls()).ID, file)
	awaitClean(t, w.B)
}

func TestADamagedChunkWaitsForADeviceThatHasIt(t *testing.T) {
	s, file := newSite(t), rig.RandomFile(t, "file", rig.Large)
	alice := s.AddUser("alice")
	phone := alice.AddPhone()
	alice.Send(alice.Address, "-s", "large", "-m", "hello", "--attach", file, "--wait")
	message := rig.Only(t, alice.Ls()).ID
	alice.WantAttachment(message, file)
	disk.Flip(t, filepath.Join(s.Dir, "bodies", rig.Only(t, disk.Bodies(t, s.Dir)).String()), rig.Large/2, 1)

	reading := phone.Start("read", rig.Only(t, phone.Ls()).ID, "--save", t.TempDir())
	<-reading.Exited
	check.Equal(t, "reading succeeds", reading.Command.ProcessState.Success(), false)
	rig.WantContains(t, reading.Stderr.String(), "damaged")
	wantDamage(t, s.Server, "alice", "devices are asked", "--mend")

	s.cutPower(nil)
	alice.Ums("sync")
	s.cutPower(nil)
	s.WantClean()
	phone.WantAttachment(message, file)
}

func TestAMailClientIsNeverGivenADamagedChunk(t *testing.T) {
	s := newSite(t)
	check.OK(t, s.offer(byMX, large))
	check.OK(t, s.offer(byMX, small))
	path := filepath.Join(s.Dir, "bodies", rig.Only(t, disk.Bodies(t, s.Dir)).String())
	disk.Flip(t, path, large/2, 1)
	if _, err := s.mailbox(); err == nil {
		t.Error("all the mail was read")
	}
	wantDamage(t, s.Server, "carol", "umsd restore", "--mend")
	// The gateway remembers the message that broke off, and serves the others.
	counts, _ := s.mailbox()
	check.Equal(t, "mail that is read", fmt.Sprint(counts), fmt.Sprintf("map[mail 1 of %d:1]", small))
}

func TestARuinedMessageKeepsNoOtherBackAndIsReplaced(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Alice.Send(w.Bob.Address, "-s", "ruined", "-m", strings.Repeat("hello ", 5000), "--wait")
	w.Alice.Send(w.Bob.Address, "-s", "whole", "-m", "hello", "--wait")
	w.A.Stop()
	w.B.Stop()
	ruin(t, w.B, largest(t, w.B, "tisms"))
	w.B.Serve()
	check.Equal(t, "bob's mail", rig.Only(t, w.Bob.Ls()).Subject, "whole")
	wantDamage(t, w.B, "bob", "devices are asked", "--mend")

	w.A.Serve()
	rig.Await(t, "the sender's server has helped", func() bool {
		checking := w.B.Start("check", "--mend")
		<-checking.Exited
		return checking.Command.ProcessState.Success()
	})
	check.Equal(t, "bob's messages", len(w.Bob.Ls()), 2)
}

func TestARuinedEntryIsReplacedFromAMirrorOrADevice(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Alice.Ums("new", "group", "plans", "--mirror", "b.example")
	for range 4 {
		w.Alice.Send("plans", "-s", "hello", "-m", "hello", "--wait")
	}
	rig.Await(t, "the mirror has the posts", func() bool { return strings.Contains(w.B.Umsd("check"), "messages 4,") })
	w.B.Stop()
	post := disk.Rows(t, w.B.Dir, "entries")[0]
	ruin(t, w.B, post)
	rig.WantContains(t, w.B.Umsd("check", "--mend"), "from another server")

	w.A.Stop()
	rows := disk.Rows(t, w.A.Dir, "entries")
	ruin(t, w.A, rows[slices.IndexFunc(rows, func(row disk.Row) bool { return bytes.Equal(row.Key, post.Key) })])
	wantDamage(t, w.A, "alice", "devices are asked", "--mend")
	w.A.Serve()
	w.Alice.Ums("sync")
	w.A.WantClean()
}

func TestBytesFlippedAnywhereInTheStoreAreFoundAndMended(t *testing.T) {
	s, chance := newSite(t), rig.Seeded(t)
	for i := range 12 {
		check.OK(t, s.offer([]way{byMX, byAppend}[i%2], small<<(i%5)))
	}
	s.Stop()
	tables := []string{"accounts", "vaults", "targets", "entries", "tisms", "events", "holds", "history", "lists"}
	path := filepath.Join(s.Dir, store.File)
	for round := range 12 {
		var rows []disk.Row
		for len(rows) == 0 {
			rows = disk.Rows(t, s.Dir, tables[chance.IntN(len(tables))])
		}
		row := rows[chance.IntN(len(rows))]
		at := row.At + chance.Int64N(row.Size)
		if round%3 == 2 {
			at = structure(chance, row.At)
		}
		disk.Flip(t, path, at, disk.SomeBits(chance))
		what := fmt.Sprint("after a flip at ", at)
		checking := s.Start("check")
		<-checking.Exited
		// What would mislead bbolt is mended as the store is opened.
		if report := checking.Stdout.String(); round%3 != 2 && !strings.Contains(report, "wrong byte") {
			t.Fatalf("%s the check says:\n%s%s", what, report, &checking.Stderr)
		}
		if round%4 == 0 {
			s.serve()
			s.wantAllConfirmed()
			s.Stop()
		}
		rig.WantContains(t, what+s.Umsd("check", "--mend"), "clean")
	}
	s.serve()
	s.wantAllConfirmed()
}

// structure returns a place in a meta page, or at the start of the page that has another place.
func structure(chance *rand.Rand, near int64) int64 {
	size := int64(os.Getpagesize())
	return []int64{0, size, near / size * size}[chance.IntN(3)] + chance.Int64N(80)
}

func TestAReadMendsTheWrongByteThatItMeets(t *testing.T) {
	s, chance := newSite(t), rig.Seeded(t)
	check.OK(t, s.offer(byMX, 20*small))
	s.Stop()
	largest(t, s.Server, "tisms").FlipValue(t, s.Dir, chance)
	wantDamage(t, s.Server, "carol", "umsd check --mend")
	s.serve()
	s.wantAllConfirmed()
	rig.Await(t, "the log tells of it", func() bool { return strings.Contains(s.Stderr.String(), "damage was mended") })
	s.WantClean()
}
