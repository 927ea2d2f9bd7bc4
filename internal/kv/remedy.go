package kv

import (
	"bytes"
	"encoding/binary"
)

// broken notes damage to the file's structure for which there is no remedy.
func (w *walk) broken(t *tree, at int64, what string) { w.mendable(t, at, what, nil) }

// mendable notes damage to the file's structure, and what should stand there.
func (w *walk) mendable(t *tree, at int64, what string, right []byte) {
	w.flaws = append(w.flaws, Flaw{Table: string(t.name), At: at, What: what, patch: right})
}

// reshape looks for the one byte of a node's header, or of the elements where they
// stop fitting together, whose change gives it a shape and makes those rows intact.
func (w *walk) reshape(t *tree, bad node, load loader) (n node, ok bool) {
	first := bytes.Clone(bad.page)
	if len(first) > w.pageSize && bad.at%int64(w.pageSize) == 0 {
		first = first[:w.pageSize]
	}
	stop := len(bad.elements)
	fits := func() bool {
		if n, ok = load(first); !ok {
			return false
		}
		for index := max(stop-1, 0); index < min(stop+1, len(n.elements)); index++ {
			if !w.intact(t, n, index) {
				return false
			}
		}
		return true
	}
	for _, part := range [][2]int{{0, headerSize}, {elementAt(max(stop-1, 0)), elementAt(stop + 1)}} {
		from := min(part[0], len(first))
		if at := guess(first[from:min(part[1], len(first))], fits); at >= 0 {
			w.mendable(t, bad.at+int64(from+at), "a page has a wrong byte", []byte{first[from+at]})
			return n, true
		}
	}
	return bad, false
}

// checkNames checks the order of tables. No row vouches for the name of an empty
// one, and any name will do for it that does not mislead the search for others.
func (w *walk) checkNames(tables []*tree) {
	ordered := func() bool {
		for index := 1; index < len(tables); index++ {
			if bytes.Compare(tables[index-1].name, tables[index].name) >= 0 {
				return false
			}
		}
		return true
	}
	// A link that is in doubt may yet put a name right.
	if ordered() || len(w.doubts) > 0 {
		return
	}
	for _, t := range tables {
		if t.empty && guess(t.name, ordered) >= 0 {
			w.mendable(t, t.nameAt, "the name of an empty table has a wrong byte", t.name)
			return
		}
	}
	w.broken(&tree{}, tables[0].nameAt, "tables are out of order")
}

// resolve follows the links that were in doubt, now that all else is claimed. Either
// the link has a wrong byte, or its key has, or the page that it leads to.
func (w *walk) resolve() {
	for len(w.doubts) > 0 && w.err == nil {
		l := w.doubts[0]
		w.doubts = w.doubts[1:]
		candidate := w.inRange(l.to) && !w.used.has(l.to)
		n, shaped := w.fetch(l.tree, l.to)
		if candidate && !shaped && !w.free.has(l.to) {
			n, shaped = w.reshape(l.tree, n, func(first page) (node, bool) { return w.load(l.tree, l.to, first) })
		}
		// The first page below a branch has the same first key, and so may seem to be meant.
		least := 0
		if shaped && !w.free.has(l.to) {
			least, _ = w.height(l.tree, n)
		}
		switch other, found := w.meant(l, least); {
		case found && (!shaped || !l.agrees(n) || w.free.has(l.to)):
			l.to = other.at / int64(w.pageSize)
			w.mendable(l.tree, l.at, wrongLink, binary.NativeEndian.AppendUint64(nil, uint64(l.to)))
			w.enter(l, other)
		case shaped && (l.agrees(n) || !w.free.has(l.to)):
			w.salvage(l, n)
		case candidate && !w.free.has(l.to):
			w.claim(l.tree, l.to)
			w.broken(l.tree, w.place(l.to), "a page cannot be read")
		default:
			w.broken(l.tree, l.at, wrongLink)
		}
	}
}

// meant returns the highest node that fits a link, belongs nowhere else, has at least
// so many levels below it, and has a number that differs from the link's in one byte.
func (w *walk) meant(l link, least int) (best node, found bool) {
	height := least - 1
	for shift := 0; shift < 64; shift += 8 {
		for bits := range int64(255) {
			id := l.to ^ (bits+1)<<shift
			if w.free.has(id) {
				continue
			}
			if n, ok := w.fetch(l.tree, id); ok && l.agrees(n) {
				if levels, ok := w.height(l.tree, n); ok && levels > height {
					best, found, height = n, true, levels
				}
			}
		}
	}
	return best, found
}

// height counts the levels below a node, if its first row is one of the table's.
func (w *walk) height(t *tree, n node) (levels int, ok bool) {
	const most = 32
	for ok = true; ok && !n.isLeaf() && levels < most; levels++ {
		n, ok = w.fetch(t, n.u64(elementAt(0)+childAt))
	}
	return levels, ok && n.isLeaf() && (len(n.elements) == 0 || t.name == nil || n.row(t, 0).keySound())
}

// salvage follows a link that is right, to a page that may disagree with it.
func (w *walk) salvage(l link, n node) {
	flaws, doubts := len(w.flaws), len(w.doubts)
	if w.enter(l, n); l.key == nil || l.agrees(n) || len(w.flaws) > flaws || len(w.doubts) > doubts {
		return
	}
	// All below is sound, so the branch is wrong: in the key, or in its size.
	var right []byte
	if len(n.elements) > 0 {
		right = n.row(l.tree, 0).key
	}
	switch sizeAt := l.at - 4; {
	case len(right) == len(l.key):
		w.mendable(l.tree, l.keyAt, "a key in a branch is wrong", right)
	case right != nil && bytes.Equal(w.read(l.keyAt, len(right)), right):
		w.mendable(l.tree, sizeAt, "a key in a branch is wrong", binary.NativeEndian.AppendUint32(nil, uint32(len(right))))
	default:
		w.broken(l.tree, l.keyAt, "a key in a branch is wrong")
	}
}
