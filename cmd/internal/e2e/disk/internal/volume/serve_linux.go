package volume

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// roomy is the free space of a disk that has not been filled, in pages.
const roomy = 1 << 40 / pageSize

type volume struct {
	mountPoint, backing string

	mu   sync.Mutex // guards the rest, and every inode
	root *inode
	// inodes has all that a name, durable or not, or an open file may refer to.
	inodes map[uint64]*inode
	// serial numbers inodes and changes of names.
	serial uint64
	// boot counts the power cuts. A mount from before the latest is dead.
	boot          int
	free          int64 // pages
	writes, syncs Outage
	failures      int
}

// Serve mounts an empty volume, whose content goes in the directory backing, and
// obeys orders until they end. The process should then exit, which releases
// whoever still waits for the volume.
func Serve(mountPoint, backing string, orders io.Reader, answers io.Writer) error {
	signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGTERM)
	v := &volume{mountPoint: mountPoint, backing: backing, inodes: map[uint64]*inode{}, free: roomy}
	v.root = v.newInode(syscall.S_IFDIR | 0o700)
	v.root.links = 1
	in, out := json.NewDecoder(orders), json.NewEncoder(answers)
	if err := v.mount(); err != nil {
		return out.Encode(Answer{Error: err.Error()})
	}
	for answer := (Answer{}); ; {
		var order Order
		if out.Encode(answer) != nil || in.Decode(&order) != nil {
			return Unmount(mountPoint)
		}
		answer = v.obey(order)
		if order.Verb == PowerCut {
			// A new mount has nothing in the kernel's cache.
			if err := errors.Join(Unmount(mountPoint), v.mount()); err != nil {
				answer.Error = err.Error()
			}
		}
	}
}

// Unmount takes a volume away at once, even while it is in use.
func Unmount(mountPoint string) error { return syscall.Unmount(mountPoint, syscall.MNT_DETACH) }

func (v *volume) mount() error {
	// Nothing changes behind the kernel's back, so it may cache everything.
	long := time.Hour
	_, err := fs.Mount(v.mountPoint, &node{v: v, at: v.root, boot: v.boot}, &fs.Options{
		EntryTimeout: &long, AttrTimeout: &long,
		MountOptions: fuse.MountOptions{
			Name: "testdisk", DirectMountStrict: true, DisableXAttrs: true, DisableSplice: true,
			ExplicitDataCacheControl: true, MaxWrite: 1 << 20,
		},
	})
	return err
}

func (v *volume) obey(order Order) Answer {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch order.Verb {
	case Sync:
		for _, each := range v.inodes {
			v.sync(each)
		}
	case PowerCut:
		chance := rand.New(rand.NewPCG(order.Seed, 0))
		if err := v.cut(func() bool { return chance.Float64() < order.Survival }); err != nil {
			return Answer{Error: err.Error()}
		}
	case FailWrites:
		v.writes = order.Outage
	case FailSyncs:
		v.syncs = order.Outage
	case Fill:
		v.free = order.Free / pageSize
	case Heal:
		v.writes, v.syncs, v.free = Outage{}, Outage{}, roomy
	}
	return Answer{Failures: v.failures}
}

// strikes counts a call against an outage, and reports whether it fails.
func (v *volume) strikes(o *Outage) bool {
	switch {
	case o.Pass > 0:
		o.Pass--
	case o.Fail > 0:
		o.Fail--
		v.failures++
		return true
	}
	return false
}
