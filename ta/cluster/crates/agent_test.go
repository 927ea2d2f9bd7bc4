package crates

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/cluster/mesh/meshtest"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/uatest"
)

// newWorld has Bob's server keep its bodies in crates.
func newWorld(t *testing.T) (*uatest.World, *watched) {
	c := newWatched(t)
	return uatest.NewWorld(t, func(config *ta.Config) { config.Crates = c }), c
}

func TestANewLeaderServesAndDeletesBodies(t *testing.T) {
	w, c := newWorld(t)
	id, raw := sendLarge(w.Alice, w.Bob)
	check.Equal(t, "chunks", c.chunks(), chunksEach)
	check.Equal(t, "files", files(t, w.B.Config.Dir), 0)

	failOver(t, w.B)
	w.Peering.Cut()
	reads(t, w.Bob, id, raw)
	check.Equal(t, "faults", faults(w.B), 0)

	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Remove(id))
	w.Bob.MustSync()
	failOver(t, w.B)
	c.awaitChunks(0)
}

func TestABodyIsSentFromItsCrate(t *testing.T) {
	w, _ := newWorld(t)
	id, raw := sendLarge(w.Bob, w.Alice)
	w.Peering.Cut()
	reads(t, w.Alice, id, raw)
}

func TestAnUploadBeginsAgainAfterAFailover(t *testing.T) {
	w, c := newWorld(t)
	raw := uatest.Noise(24 * tism.ChunkSize)
	w.Peering.Forth.CutAfter(12 * tism.ChunkSize)
	sent, err := w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw))
	check.Eventually(t, "the link is cut", w.Peering.Forth.IsCut)
	check.Equal(t, "chunks of a part", c.chunks(), 0)
	deposed := w.B.Config.Dir
	failOver(t, w.B)
	check.Equal(t, "files at the former leader", files(t, deposed), 0)
	w.Peering.Heal()
	id := w.Alice.Delivered(sent, err)
	w.Peering.Cut()
	reads(t, w.Bob, id, raw)
}

func TestCratesOutOfReachAreNotDamage(t *testing.T) {
	w, c := newWorld(t)
	id, raw := sendLarge(w.Alice, w.Bob)
	w.A.Stop()
	c.away.Store(1)
	check.Equal(t, "reading", sample.KindOf(check.Err(w.Bob.Recovered().Body(t.Context(), id))), wire.Unavailable)
	for _, op := range []wire.Op[wire.Nothing, wire.Findings]{wire.Check, wire.Mend} {
		check.Equal(t, op.Name, sample.KindOf(check.Err(op.Call(t.Context(), w.B, wire.Nothing{}))), wire.Unavailable)
	}
	_, _, err := takeBackup(t, w.B)
	check.Equal(t, "a backup", sample.KindOf(err), wire.Unavailable)
	c.away.Store(0)
	reads(t, w.Bob, id, raw)
}

func TestALostChunkIsFoundAndMended(t *testing.T) {
	w, c := newWorld(t)
	id, raw := sendLarge(w.Bob, w.Alice)
	w.Peering.Cut()
	crate, _ := c.latest()
	check.OK(t, c.Replace(t.Context(), crate, 1, []byte("rot")))
	check.Equal(t, "faults", faults(w.B), 1)

	data, warnings, err := takeBackup(t, w.B)
	check.OK(t, err)
	check.Is(t, "the backup's warning", warnings, backup.ErrFlawed)
	_, found := restore(t, w.B, data)
	check.Equal(t, "faults after a restore", found.Faults, 1)

	tatest.Operate(w.B, wire.Mend, wire.Nothing{})
	check.Eventually(t, "a device has brought its copy", func() bool {
		w.Bob.MustSync()
		return faults(w.B) == 0
	})
	c.awaitChunks(chunksEach)
	reads(t, w.Bob, id, raw)
}

func takeBackup(t *testing.T, s *tatest.Server) (data []byte, warnings, err error) {
	var out bytes.Buffer
	err = backup.Write(t.Context(), &out, backup.Job{
		Manifest: backup.Manifest{Domain: s.Config.Domain, Taken: s.Now()},
		Dir:      s.Config.Dir, Keys: check.Must(datadir.BackupKeys(s.Config.Dir))(t), Agent: s,
		Warn: func(err error) { warnings = errors.Join(warnings, err) },
	})
	return out.Bytes(), warnings, err
}

func restore(t *testing.T, s *tatest.Server, data []byte) (dir string, found wire.Findings) {
	dir = t.TempDir()
	r := check.Must(backup.NewReader(t.Context(), bytes.NewReader(data), s.Phrase))(t)
	check.OK(t, r.Restore(dir, func(staged string) (err error) {
		_, found, err = ta.Rewind(t.Context(), staged, r.Manifest)
		return err
	}))
	return dir, found
}

func TestABackupIsRestoredAsOneMachineWhichCanBecomeACluster(t *testing.T) {
	w, c := newWorld(t)
	raw := uatest.Noise(17*tism.ChunkSize + 5)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))
	w.A.Stop()
	check.OK(t, os.Mkdir(filepath.Join(w.B.Config.Dir, "cluster"), 0o700))
	ofNodes := []string{"cluster/member", "nodes"}
	for _, name := range ofNodes {
		check.OK(t, os.WriteFile(filepath.Join(w.B.Config.Dir, name), []byte("x"), 0o600))
	}
	data, warnings, err := takeBackup(t, w.B)
	check.OK(t, errors.Join(warnings, err))
	w.B.Stop()

	dir, found := restore(t, w.B, data)
	check.Equal(t, "bodies and damage", fmt.Sprint(found.Bodies, strings.Join(found.Damage, "; ")), "1")
	for _, name := range ofNodes {
		check.Is(t, name, check.Err(os.Stat(filepath.Join(dir, name))), os.ErrNotExist)
	}
	w.B.Config.Dir, w.B.Config.Crates = dir, nil
	w.B.Restart()
	reads(t, w.Bob, id, raw)

	w.B.Stop()
	crate, _ := c.latest()
	check.OK(t, c.Remove(t.Context(), crate))
	check.OK(t, c.Import(t.Context(), dir))
	w.B.Config.Crates = c
	w.B.Restart()
	reads(t, w.Bob, id, raw)
}

func TestImportKeepsTheFilesUntilAllAreIn(t *testing.T) {
	c := &watched{Crates: Open(meshtest.Single(t)()), t: t}
	w := uatest.NewWorld(t)
	sent := map[tism.ID][]byte{}
	var last tism.ID
	for range 3 {
		id, raw := sendLarge(w.Alice, w.Bob)
		sent[id], last = raw, id
	}
	w.A.Stop()
	dir := w.B.Config.Dir
	check.Is(t, "beside a running server", c.Import(t.Context(), dir), store.ErrInUse)
	w.B.Stop()

	// A link to itself cannot be opened.
	path, aside := filepath.Join(string(store.BodiesIn(dir)), last.String()), filepath.Join(t.TempDir(), "body")
	check.OK(t, errors.Join(os.Rename(path, aside), os.Symlink(path, path)))
	check.Equal(t, "it fails", c.Import(t.Context(), dir) != nil, true)
	check.Equal(t, "files after a failure", files(t, dir), len(sent))
	check.OK(t, os.Rename(aside, path))

	for id := range sent {
		check.OK(t, c.importBody(t.Context(), store.BodiesIn(dir), bodies.Crate{Body: id}))
	}
	// All are in now, so none is sent again.
	before := c.chunks()
	for range 2 {
		check.OK(t, c.Import(t.Context(), dir))
		check.Equal(t, "files and chunks", [2]int{files(t, dir), c.chunks()}, [2]int{0, before})
	}
	w.B.Config.Crates = c
	w.B.Restart()
	for id, raw := range sent {
		reads(t, w.Bob, id, raw)
	}
}
