package volume

import (
	"context"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// node is an inode as one mount sees it. Its methods answer the kernel.
type node struct {
	fs.Inode
	v    *volume
	at   *inode
	boot int
}

// handle stands for any open file. Without one, go-fuse would report no release.
type handle struct{}

// do runs a request, unless the power has been cut since the mount.
func (n *node) do(request func() error) syscall.Errno {
	n.v.mu.Lock()
	defer n.v.mu.Unlock()
	if n.boot != n.v.boot {
		return syscall.EIO
	}
	return fs.ToErrno(request())
}

func (i *inode) describe(out *fuse.Attr) {
	out.Ino, out.Mode, out.Nlink = i.number, i.mode, uint32(i.links)
	out.SetTimes(&i.modified, &i.modified, &i.modified)
	if i.content != nil {
		out.Size, out.Blksize, out.Blocks = uint64(i.size), pageSize, uint64(len(i.allocated))*pageSize/512
	}
}

func (n *node) child(ctx context.Context, i *inode, out *fuse.EntryOut) *fs.Inode {
	i.describe(&out.Attr)
	return n.NewInode(ctx, &node{v: n.v, at: i, boot: n.boot}, fs.StableAttr{Mode: i.mode & syscall.S_IFMT, Ino: i.number})
}

func (n *node) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (found *fs.Inode, errno syscall.Errno) {
	errno = n.do(func() error {
		if n.at.names[name] == nil {
			return syscall.ENOENT
		}
		found = n.child(ctx, n.at.names[name], out)
		return nil
	})
	return found, errno
}

func (n *node) Readdir(context.Context) (fs.DirStream, syscall.Errno) {
	var list []fuse.DirEntry
	errno := n.do(func() error {
		for _, name := range slices.Sorted(maps.Keys(n.at.names)) {
			list = append(list, fuse.DirEntry{Name: name, Mode: n.at.names[name].mode, Ino: n.at.names[name].number})
		}
		return nil
	})
	return fs.NewListDirStream(list), errno
}

func (n *node) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	return n.do(func() error {
		n.at.describe(&out.Attr)
		return nil
	})
}

func (n *node) Setattr(_ context.Context, _ fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	return n.do(func() (err error) {
		if mode, set := in.GetMode(); set {
			n.at.mode = n.at.mode&syscall.S_IFMT | mode
		}
		if size, set := in.GetSize(); set {
			err, n.at.modified = n.v.truncate(n.at.content, int64(size)), time.Now()
		}
		if modified, set := in.GetMTime(); set {
			n.at.modified = modified
		}
		n.at.describe(&out.Attr)
		return err
	})
}

func (n *node) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	return n.do(func() error {
		free := uint64(n.v.free)
		*out = fuse.StatfsOut{Blocks: 2 * roomy, Bfree: free, Bavail: free, Bsize: pageSize, Frsize: pageSize, NameLen: 255}
		return nil
	})
}

// add gives a new name to the inode that get returns. The kernel has made sure
// that the name is not taken.
func (n *node) add(ctx context.Context, name string, out *fuse.EntryOut, get func() *inode) (added *fs.Inode, errno syscall.Errno) {
	errno = n.do(func() error {
		i := get()
		n.v.apply(edit{dir: n.at, name: name, is: i})
		added = n.child(ctx, i, out)
		return nil
	})
	return added, errno
}

func (n *node) Mknod(ctx context.Context, name string, mode, _ uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func() *inode { return n.v.newInode(mode) })
}

func (n *node) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.Mknod(ctx, name, mode|syscall.S_IFDIR, 0, out)
}

func (n *node) Link(ctx context.Context, target fs.InodeEmbedder, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func() *inode { return target.(*node).at })
}

func (n *node) Create(ctx context.Context, name string, _, mode uint32, out *fuse.EntryOut) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	made, errno := n.add(ctx, name, out, func() *inode {
		i := n.v.newInode(mode | syscall.S_IFREG)
		i.handles++
		return i
	})
	return made, handle{}, openFlags, errno
}

func (n *node) Unlink(_ context.Context, name string) syscall.Errno {
	return n.do(func() error {
		if gone := n.at.names[name]; gone != nil && len(gone.names) > 0 {
			return syscall.ENOTEMPTY
		}
		n.v.apply(edit{dir: n.at, name: name})
		return nil
	})
}

func (n *node) Rmdir(ctx context.Context, name string) syscall.Errno { return n.Unlink(ctx, name) }

func (n *node) Rename(_ context.Context, name string, parent fs.InodeEmbedder, newName string, flags uint32) syscall.Errno {
	return n.do(func() error {
		to := parent.(*node).at
		if flags&fs.RENAME_EXCHANGE != 0 {
			return syscall.EINVAL
		}
		if replaced := to.names[newName]; replaced != nil && len(replaced.names) > 0 {
			return syscall.ENOTEMPTY
		}
		n.v.apply(edit{dir: to, name: newName, is: n.at.names[name]}, edit{dir: n.at, name: name})
		return nil
	})
}

const openFlags = fuse.FOPEN_KEEP_CACHE | fuse.FOPEN_NOFLUSH

func (n *node) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return handle{}, openFlags, n.do(func() error {
		n.at.handles++
		return nil
	})
}

func (n *node) Release(_ context.Context, file fs.FileHandle) syscall.Errno {
	return n.do(func() error {
		if _, opened := file.(handle); opened {
			n.at.handles--
			n.v.release(n.at)
		}
		return nil
	})
}

func (n *node) Read(_ context.Context, _ fs.FileHandle, into []byte, at int64) (fuse.ReadResult, syscall.Errno) {
	var count int
	errno := n.do(func() (err error) {
		count, err = n.at.read(into, at)
		return err
	})
	return fuse.ReadResultData(into[:count]), errno
}

func (n *node) Write(_ context.Context, _ fs.FileHandle, data []byte, at int64) (uint32, syscall.Errno) {
	var count int
	errno := n.do(func() (err error) {
		n.at.modified = time.Now()
		count, err = n.v.write(n.at.content, data, at)
		return err
	})
	return uint32(count), errno
}

func (n *node) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	return n.do(func() error {
		if !n.v.strikes(&n.v.syncs) {
			n.v.sync(n.at)
			return nil
		}
		if n.at.content != nil {
			n.at.failSync()
		}
		return syscall.EIO
	})
}

// Allocate knows only how to take room and keep the size.
func (n *node) Allocate(_ context.Context, _ fs.FileHandle, at, size uint64, mode uint32) syscall.Errno {
	return n.do(func() error {
		const keepSize = 0x01
		if mode != keepSize {
			return syscall.EOPNOTSUPP
		}
		for page := int64(at / pageSize); page*pageSize < int64(at+size); page++ {
			if !n.at.allocated[page] && !n.v.allocate(n.at.content, page) {
				n.v.failures++
				return syscall.ENOSPC
			}
		}
		return nil
	})
}
