package volume

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// inode is a file, which has content, or a directory, which has names.
type inode struct {
	number   uint64
	mode     uint32
	modified time.Time
	// links counts its names, handles its open files, and ghosts the names that
	// it has lost and that a power cut could bring back.
	links, handles, ghosts int

	*content
	names map[string]*inode
	// pending has a directory's changes since its last sync.
	pending []*change
}

// change is a creation, removal or renaming. It survives whole or not at all.
type change struct {
	serial  uint64
	edits   []edit
	durable bool
}

// edit makes a name stand for another inode. Nil stands for none.
type edit struct {
	dir     *inode
	name    string
	was, is *inode
}

func (v *volume) newInode(mode uint32) *inode {
	v.serial++
	made := &inode{number: v.serial, mode: mode, modified: time.Now()}
	if mode&syscall.S_IFMT == syscall.S_IFDIR {
		made.names = map[string]*inode{}
	} else {
		made.content = newContent(filepath.Join(v.backing, strconv.FormatUint(made.number, 10)))
	}
	v.inodes[made.number] = made
	return made
}

func (i *inode) set(name string, to *inode) {
	if i.names[name] = to; to == nil {
		delete(i.names, name)
	}
}

// apply makes a change. An inode must get its new name before it loses its old one.
func (v *volume) apply(edits ...edit) {
	v.serial++
	c := &change{serial: v.serial, edits: edits}
	for i := range edits {
		e := &edits[i]
		e.was = e.dir.names[e.name]
		e.dir.set(e.name, e.is)
		e.dir.pending, e.dir.modified = append(e.dir.pending, c), time.Now()
		if e.is != nil {
			e.is.links++
		}
		if e.was != nil {
			e.was.links--
			e.was.ghosts++
			v.release(e.was)
		}
	}
}

// release gives back the room of a file that no program can reach, and forgets
// it once no power cut can bring it back.
func (v *volume) release(i *inode) {
	if i.content == nil || i.handles > 0 {
		return
	}
	if i.close(); i.links > 0 {
		return
	}
	if !i.refunded {
		v.free, i.refunded = v.free+int64(len(i.allocated)), true
	}
	if i.ghosts == 0 {
		os.Remove(i.path)
		delete(v.inodes, i.number)
	}
}

// sync makes an inode durable. A renaming takes its other directory along.
func (v *volume) sync(i *inode) {
	if i.content != nil {
		i.sync()
		return
	}
	pending := i.pending
	i.pending = nil
	for _, c := range pending {
		if c.durable {
			continue
		}
		c.durable = true
		for _, e := range c.edits {
			if v.sync(e.dir); e.was != nil {
				e.was.ghosts--
				v.release(e.was)
			}
		}
	}
}

// cut undoes all that is not durable, but for what survives.
func (v *volume) cut(survives func() bool) (err error) {
	v.boot++
	changes := map[uint64]*change{}
	for _, i := range v.inodes {
		for _, c := range i.pending {
			changes[c.serial] = c
		}
		i.pending, i.links, i.handles, i.ghosts = nil, 0, 0, 0
	}
	order := slices.Sorted(maps.Keys(changes))
	for _, serial := range slices.Backward(order) {
		for _, e := range changes[serial].edits {
			e.dir.set(e.name, e.was)
		}
	}
	for _, serial := range order {
		if survives() {
			for _, e := range changes[serial].edits {
				e.dir.set(e.name, e.is)
			}
		}
	}
	v.root.count()
	for _, number := range slices.Sorted(maps.Keys(v.inodes)) {
		i := v.inodes[number]
		if i.content != nil && i.links > 0 {
			if !i.refunded {
				v.free += int64(len(i.allocated))
			}
			err = errors.Join(err, i.cut(survives))
			v.free, i.refunded = v.free-int64(len(i.allocated)), false
		}
		v.release(i)
	}
	v.free = max(v.free, 0)
	return err
}

// count notes a link to an inode, and to all below it.
func (i *inode) count() {
	if i.links++; i.links == 1 {
		for _, below := range i.names {
			below.count()
		}
	}
}
