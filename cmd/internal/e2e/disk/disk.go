// Package disk is a disk for tests, which loses power, fails and fills up.
//
// It is a FUSE file system, so the programs under test need no hook, and bbolt's
// own file is reached like any other. It promises only what POSIX does: a write
// is durable once its file is synced, and a name once its directory is.
//
// A process of its own serves each disk, so that the test may fork and die
// freely. That process unmounts the disk and ends when the test's does, however
// that comes about.
package disk

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/disk/internal/volume"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// Always is a number of failures that lasts until [Disk.Heal].
const Always = math.MaxInt

// serverName is the name under which a test's program serves a disk instead.
const serverName = "ums-test-disk"

func init() {
	if os.Args[0] == serverName {
		if err := volume.Serve(os.Args[1], os.Args[2], os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		syscall.Exit(0) // The race detector would make os.Exit linger.
	}
}

// Disk is safe for concurrent use.
type Disk struct {
	t   testing.TB
	dir string

	mu      sync.Mutex // guards the exchange of an order for its answer
	orders  *json.Encoder
	answers *json.Decoder
}

// New mounts an empty disk, which lasts as long as the test.
func New(t testing.TB) *Disk {
	t.Helper()
	program, err := os.Executable()
	check.OK(t, err)
	d := &Disk{t: t, dir: t.TempDir()}
	server := &exec.Cmd{
		Path: program, Args: []string{serverName, d.dir, t.TempDir()}, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}, // Ctrl-C must leave it to unmount.
	}
	orders, err := server.StdinPipe()
	check.OK(t, err)
	answers, err := server.StdoutPipe()
	check.OK(t, err)
	check.OK(t, server.Start())
	t.Cleanup(func() {
		orders.Close()
		if err := server.Wait(); err != nil {
			t.Errorf("the disk's server: %v (unmounting: %v)", err, volume.Unmount(d.dir))
		}
	})
	d.orders, d.answers = json.NewEncoder(orders), json.NewDecoder(answers)
	var mounted volume.Answer
	if check.OK(t, d.answers.Decode(&mounted)); mounted.Error != "" {
		rig.Lack(t, "Linux, and root to mount a FUSE file system: "+mounted.Error)
	}
	return d
}

func (d *Disk) order(order volume.Order) (answer volume.Answer) {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	check.OK(d.t, d.orders.Encode(order))
	if check.OK(d.t, d.answers.Decode(&answer)); answer.Error != "" {
		d.t.Fatalf("the disk: %s", answer.Error)
	}
	return answer
}

// Dir is where the disk is mounted.
func (d *Disk) Dir() string { return d.dir }

// Adopt moves a directory that is not in use to the disk, durably, and returns
// its new path:
//
//	server.Dir = d.Adopt(server.Dir)
func (d *Disk) Adopt(dir string) string {
	d.t.Helper()
	moved := filepath.Join(d.dir, filepath.Base(dir))
	check.OK(d.t, os.CopyFS(moved, os.DirFS(dir)))
	check.OK(d.t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(moved, path), info.Mode())
	}))
	check.OK(d.t, os.RemoveAll(dir))
	d.Sync()
	return moved
}

// Sync makes everything durable, but for what failed syncs have lost.
func (d *Disk) Sync() { d.order(volume.Order{Verb: volume.Sync}) }

// PowerCut drops pages, sizes and names that no sync has covered, and the
// kernel's cache. Without chance it drops them all; with it, all or a random
// part. Kill whatever uses the disk first: files still open give EIO afterwards.
func (d *Disk) PowerCut(chance *rand.Rand) {
	order := volume.Order{Verb: volume.PowerCut}
	if chance != nil {
		order.Seed, order.Survival = chance.Uint64(), []float64{0, 0.1, 0.5, 0.9}[chance.IntN(4)]
	}
	d.order(order)
}

// FailWrites makes the next n writes fail with EIO.
func (d *Disk) FailWrites(n int) { d.FailWritesAfter(0, n) }

// FailWritesAfter lets some writes pass, and then makes n fail.
func (d *Disk) FailWritesAfter(pass, n int) {
	d.order(volume.Order{Verb: volume.FailWrites, Outage: volume.Outage{Pass: pass, Fail: n}})
}

// FailSyncs makes the next n syncs, of files or directories, fail with EIO. As on
// Linux, the pages of a file then count as clean: they can still be read, no later
// sync writes them unless they are written again, and a power cut loses them.
func (d *Disk) FailSyncs(n int) { d.FailSyncsAfter(0, n) }

// FailSyncsAfter lets some syncs pass, and then makes n fail.
func (d *Disk) FailSyncsAfter(pass, n int) {
	d.order(volume.Order{Verb: volume.FailSyncs, Outage: volume.Outage{Pass: pass, Fail: n}})
}

// Fill leaves so many bytes free. Writes to new pages use them up, and then
// fail with ENOSPC; deleting gives them back.
func (d *Disk) Fill(free int64) { d.order(volume.Order{Verb: volume.Fill, Free: free}) }

// Heal ends failures and makes room. It brings back nothing that was lost.
func (d *Disk) Heal() { d.order(volume.Order{Verb: volume.Heal}) }

// Failures counts the calls that have failed so far, with EIO or ENOSPC.
func (d *Disk) Failures() int { return d.order(volume.Order{Verb: volume.Report}).Failures }
