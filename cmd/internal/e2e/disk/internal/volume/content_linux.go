package volume

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"syscall"
)

const pageSize = 4096

// content is a file's bytes. The backing file has them as programs see them.
type content struct {
	path    string
	backing *os.File // nil while it is not needed

	size, durableSize int64
	// allocated has the pages that take room. The others are holes.
	allocated map[int64]bool
	// refunded is set once that room has been given back.
	refunded bool
	// dirty has what the disk holds of each page that the next sync will write,
	// and lost of each that a failed sync gave up. A hole is nil.
	dirty, lost map[int64][]byte
}

func newContent(path string) *content {
	return &content{path: path, allocated: map[int64]bool{}, dirty: map[int64][]byte{}, lost: map[int64][]byte{}}
}

// file panics if the real disk fails, which no test could tell from its own faults.
func (c *content) file() *os.File {
	if c.backing == nil {
		var err error
		if c.backing, err = os.OpenFile(c.path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
			panic(err)
		}
	}
	return c.backing
}

func (c *content) close() {
	if c.backing != nil {
		c.backing.Close()
		c.backing = nil
	}
}

func (c *content) read(into []byte, at int64) (int, error) {
	n, err := c.file().ReadAt(into, at)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// soil notes what the disk holds of a page that is about to change.
func (c *content) soil(page int64) error {
	if _, dirty := c.dirty[page]; dirty {
		return nil
	}
	old, lost := c.lost[page]
	if !lost && c.allocated[page] {
		old = make([]byte, pageSize)
		if _, err := c.read(old, page*pageSize); err != nil {
			return err
		}
	}
	delete(c.lost, page)
	c.dirty[page] = old
	return nil
}

func (v *volume) allocate(c *content, page int64) bool {
	if v.free == 0 {
		return false
	}
	c.allocated[page] = true
	v.free--
	return true
}

// write stops short at the first page for which there is no room.
func (v *volume) write(c *content, data []byte, at int64) (int, error) {
	if v.strikes(&v.writes) {
		return 0, syscall.EIO
	}
	for page := at / pageSize; page*pageSize < at+int64(len(data)); page++ {
		if !c.allocated[page] && v.free == 0 {
			if data = data[:max(0, page*pageSize-at)]; len(data) == 0 {
				v.failures++
				return 0, syscall.ENOSPC
			}
			break
		}
		if err := c.soil(page); err != nil {
			return 0, err
		}
		if !c.allocated[page] {
			v.allocate(c, page)
		}
	}
	c.size = max(c.size, at+int64(len(data)))
	return c.file().WriteAt(data, at)
}

func (v *volume) truncate(c *content, size int64) error {
	for page := size / pageSize; size < c.size && page*pageSize < c.size; page++ {
		if !c.allocated[page] {
			continue
		}
		if err := c.soil(page); err != nil {
			return err
		}
		if page*pageSize >= size {
			delete(c.allocated, page)
			v.free++
		}
	}
	c.size = size
	return c.file().Truncate(size)
}

func (c *content) sync() { c.dirty, c.durableSize = map[int64][]byte{}, c.size }

func (c *content) failSync() {
	maps.Copy(c.lost, c.dirty)
	clear(c.dirty)
}

// cut leaves what the disk holds, and those other changes that survive.
func (c *content) cut(survives func() bool) (err error) {
	defer c.close()
	if c.failSync(); len(c.lost) == 0 && c.size == c.durableSize {
		return nil
	}
	if !survives() {
		c.size = c.durableSize
	}
	for _, page := range slices.Sorted(maps.Keys(c.lost)) {
		if survives() {
			continue
		}
		old := c.lost[page]
		if c.allocated[page] = old != nil; old == nil {
			old = make([]byte, pageSize)
		}
		_, failure := c.file().WriteAt(old, page*pageSize)
		err = errors.Join(err, failure)
	}
	maps.DeleteFunc(c.allocated, func(page int64, taken bool) bool { return !taken || page*pageSize >= c.size })
	clear(c.lost)
	c.sync()
	return errors.Join(err, c.file().Truncate(c.size))
}
