package table

import (
	"time"

	"example.org/ums/ta/wire"
)

// Patience is how long a route waits for slow neighbours before it is confirmed
// without them, to within a tick.
const Patience = 4 * time.Second

// wait is how far a hold has come towards being confirmed. It asks one link after
// another, and so costs each link one look.
type wait[F comparable] struct {
	until tick
	next  uint64   // links to faces of a lower order have confirmed it
	on    *node[F] // what it waits for, or nil
}

// await confirms a new hold to its face once every other neighbour has confirmed
// its filter, or a cover.
func (t *Table[F]) await(h *hold[F]) {
	h.until = t.now + tick(Patience/TickEvery)
	t.unconfirmed.add(h)
	t.advance(h)
}

func (t *Table[F]) advance(h *hold[F]) {
	at, _ := h.plane.find(h.next)
	for _, l := range h.plane.links[at:] {
		if l.to == h.face {
			continue
		}
		if n := l.nodes[h.interest]; !n.confirmed {
			n.waiting.add(h)
			h.next, h.on = l.to.order, n
			return
		}
	}
	t.confirm(h)
}

func (t *Table[F]) confirm(h *hold[F]) {
	t.stopWaiting(h)
	t.send(h.face, wire.Frame{Confirm: h.number})
}

func (t *Table[F]) stopWaiting(h *hold[F]) {
	if h.on != nil {
		h.on.waiting.remove(h)
		h.on = nil
	}
	t.unconfirmed.remove(h)
}

// confirmed takes a neighbour's word for a route, which may since have been dropped.
func (t *Table[F]) confirmed(f *face[F], number wire.RouteNumber) {
	if n := f.sent[number]; n != nil {
		t.settle(n)
	}
}

// settle marks a node as confirmed, with all under it, and moves on the holds that waited.
func (t *Table[F]) settle(n *node[F]) {
	if n.confirmed {
		return
	}
	waiting := n.waiting
	n.confirmed, n.waiting = true, set[*hold[F]]{}
	for h := range waiting.all() {
		t.advance(h)
	}
	for child := range n.under().all() {
		t.settle(child)
	}
}

func (t *Table[F]) losePatience() {
	for h := range t.unconfirmed.all() {
		if h.until <= t.now {
			t.confirm(h)
		}
	}
}
