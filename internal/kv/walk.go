package kv

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
)

// walk goes through one commit of a file whose values have checksums. It reads
// the file by itself and trusts none of it, where bbolt would panic or never end.
type walk struct {
	ctx      context.Context
	file     *os.File
	pageSize int
	pages    int64
	// leaves is how many to read of each table. Of the rest only the numbers are seen.
	leaves int

	used, free pageSet
	// doubts are the links that are followed last.
	doubts []link
	flaws  []Flaw
	// skipped is set once a leaf has been left unread.
	skipped bool
	err     error
	// spare has the memory of nodes that are done with. A start reads every branch.
	spare []page
}

// tree is a table, or with no name the root, which has the tables.
type tree struct {
	name   []byte
	nameAt int64
	leaves int // read so far
	empty  bool
}

// link leads to a page: from a branch, which repeats the page's first key, or from
// the root or a meta page. At and keyAt are places in the file.
type link struct {
	*tree
	to, at int64
	key    []byte
	keyAt  int64
}

// node is a branch or a leaf, at a place in the file.
type node struct {
	page
	at       int64
	elements []element
}

func (n node) row(t *tree, index int) stored {
	e := n.elements[index]
	return stored{t.name, n.page[e.key:e.value], n.page[e.value:e.end]}
}

func (w *walk) read(at int64, size int) page {
	var data page
	if last := len(w.spare) - 1; last >= 0 && size == w.pageSize && w.err == nil {
		data, w.spare = w.spare[last][:size], w.spare[:last]
	} else {
		data = make(page, size)
	}
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err == nil {
		if _, err := w.file.ReadAt(data, at); err != nil {
			w.err = fmt.Errorf("reading at byte %d: %w", at, err)
		}
	}
	return data
}

func (w *walk) place(id int64) int64 { return id * int64(w.pageSize) }

func (w *walk) inRange(id int64) bool { return metaPages <= id && id < w.pages }

// span returns how many pages so many bytes take.
func (w *walk) span(size int) int { return (size + w.pageSize - 1) / w.pageSize }

// load returns the node that starts with a page, if it has the shape of one.
func (w *walk) load(t *tree, id int64, first page) (node, bool) {
	elements, whole := first.elements(t.name == nil)
	n, span := node{first, w.place(id), elements}, w.span(length(elements))
	if !whole || first.u64(0) != id || first.u32(overflowAt) != span-1 || !w.inRange(id+int64(span)-1) {
		return n, false
	}
	if span > 1 {
		n.page = slices.Concat(first, w.read(w.place(id+1), length(elements)-w.pageSize))
	}
	return n, true
}

// fetch returns the node at a page that nothing else has claimed.
func (w *walk) fetch(t *tree, id int64) (node, bool) {
	if !w.inRange(id) || w.used.has(id) {
		return node{}, false
	}
	return w.load(t, id, w.read(w.place(id), w.pageSize))
}

// agrees reports whether a node looks like the one that a link is meant for.
func (l link) agrees(n node) bool {
	if len(n.elements) == 0 {
		return l.key == nil
	}
	if l.key == nil {
		return l.name == nil || !n.isLeaf() || n.row(l.tree, 0).keySound()
	}
	return bytes.Equal(n.row(l.tree, 0).key, l.key)
}

// follow walks all below a link that is beyond doubt, and reports whether it led to a leaf.
func (w *walk) follow(l link) (leaf bool) {
	n, ok := w.fetch(l.tree, l.to)
	if !ok || !l.agrees(n) || w.free.has(l.to) {
		w.doubts = append(w.doubts, l)
		return false
	}
	// Doubts, flaws and the names of tables point into their pages.
	if w.enter(l, n); l.name != nil && len(w.doubts)+len(w.flaws) == 0 {
		w.spare = append(w.spare, n.page)
	}
	return n.isLeaf()
}

func (w *walk) enter(l link, n node) {
	if n.isLeaf() {
		l.leaves++
		n = w.checkLeaf(l.tree, n, func(first page) (node, bool) { return w.load(l.tree, l.to, first) })
	}
	for more := range w.span(length(n.elements)) {
		w.claim(l.tree, l.to+int64(more))
	}
	if n.isLeaf() {
		return
	}
	leaves := false
	for index, e := range n.elements {
		child := elementAt(index) + childAt
		if to := n.u64(child); leaves && l.leaves >= w.leaves && w.inRange(to) {
			w.skipped = true
			w.claim(l.tree, to)
		} else if w.err == nil {
			leaves = w.follow(link{l.tree, to, n.at + int64(child), n.page[e.key:e.value], n.at + int64(e.key)}) || leaves
		}
	}
}

func (w *walk) claim(t *tree, id int64) {
	if w.used.has(id) {
		w.broken(t, w.place(id), twoPlaces)
	}
	w.used.add(id)
}

// loader makes a node of the start of a page, if it has the shape of one.
type loader func(first page) (node, bool)

// intact reports whether an element is as it was written.
func (w *walk) intact(t *tree, n node, index int) bool {
	row := n.row(t, index)
	if !n.isLeaf() {
		below, ok := w.fetch(t, n.u64(elementAt(index)+childAt))
		return ok && link{tree: t, key: row.key}.agrees(below)
	}
	if t.name != nil {
		return row.sound()
	}
	if len(row.value) == tableSize {
		table := &tree{name: row.key}
		top, ok := w.fetch(table, page(row.value).u64(0))
		if ok {
			_, ok = w.height(table, top)
		}
		return ok
	}
	_, ok := inline(0)(row.value[min(tableSize, len(row.value)):])
	return ok && page(row.value).u64(0) == 0
}

// inline loads the leaf of a small table, which lies at a place in the root.
func inline(at int64) loader {
	return func(all page) (node, bool) {
		if len(all) < headerSize {
			return node{}, false
		}
		elements, whole := all.elements(false)
		return node{all, at, elements}, whole && all.isLeaf() && length(elements) == len(all)
	}
}

// checkLeaf returns the leaf as it should be.
func (w *walk) checkLeaf(t *tree, n node, load loader) node {
	// The shape of a leaf does not show wrong sizes in its last element.
	if last := len(n.elements) - 1; last >= 0 && !w.intact(t, n, last) {
		if _, correctable := n.row(t, last).corrected(); !correctable {
			if mended, ok := w.reshape(t, n, load); ok {
				n = mended
			}
		}
	}
	if t.name == nil {
		w.checkTables(n)
		return n
	}
	var previous []byte
	for index := range n.elements {
		if key := w.checkRow(t, n, index); key != nil {
			if bytes.Compare(previous, key) >= 0 {
				w.broken(t, n.at, "keys are out of order")
			}
			previous = key
		}
	}
	return n
}

// checkRow returns the row's key, if that is known.
func (w *walk) checkRow(t *tree, n node, index int) []byte {
	row, e := n.row(t, index), n.elements[index]
	if row.sound() {
		return row.key
	}
	fixed, ok := row.corrected()
	flaw := Flaw{Table: string(fixed.table), Key: bytes.Clone(fixed.key), At: n.at + int64(e.key), What: "a record has a wrong byte"}
	switch {
	case !ok && row.keySound():
		flaw.What = "a record is damaged"
	case !ok:
		flaw.What, flaw.Key = "a record and its key are damaged", nil
	case !bytes.Equal(fixed.table, row.table):
		flaw.What, flaw.Key, flaw.At, flaw.patch, t.name = "the table's name has a wrong byte", nil, t.nameAt, fixed.table, fixed.table
	default:
		flaw.patch, flaw.misleads = slices.Concat(fixed.key, fixed.value), !bytes.Equal(fixed.key, row.key)
	}
	w.flaws = append(w.flaws, flaw)
	return flaw.Key
}

// checkTables walks those that a leaf of the root has.
func (w *walk) checkTables(n node) {
	tables := make([]*tree, len(n.elements))
	for index, e := range n.elements {
		value, at := n.page[e.value:e.end], n.at+int64(e.value)
		t := &tree{name: n.page[e.key:e.value], nameAt: n.at + int64(e.key)}
		tables[index] = t
		if len(value) == tableSize {
			w.follow(link{tree: t, to: value.u64(0), at: at})
			continue
		}
		if len(value) < tableSize+headerSize {
			w.broken(t, at, "the table cannot be read")
			continue
		}
		if value.u64(0) != 0 {
			w.mendable(t, at, wrongLink, make([]byte, 8))
		}
		load := inline(at + tableSize)
		leaf, ok := load(value[tableSize:])
		if !ok {
			leaf, ok = w.reshape(t, leaf, load)
		}
		if !ok {
			w.broken(t, at, "a page cannot be read")
		} else if w.checkLeaf(t, leaf, load); len(leaf.elements) == 0 {
			t.empty = true
		}
	}
	w.checkNames(tables)
}
