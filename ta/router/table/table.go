// Package table decides where publications and queries go. It has no sockets, clock
// or goroutines: its owner joins faces, hands it their frames with [Table.Receive],
// calls [Table.Tick] every [TickEvery], and after any of these sends on what
// [Table.Flush] returns, in order.
//
// A face is a neighbour in the tree or a local client, and both speak in
// [wire.Frame]s. A client sends Route, Drop, Publication, Query and End. It is sent
// Confirm, Publication, Query and End, its own included, once however many of its
// routes fit. Nothing goes back to the neighbour that it came from.
//
// The same calls always give the same frames, in the same order.
//
// The table does not look into a trail: its owner pushes a slot before Receive.
package table

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// TickEvery is the time that one [Table.Tick] stands for.
const TickEvery = time.Second

// Role is what a face is to the table.
type Role bool

// The roles.
const (
	Client    Role = false
	Neighbour Role = true
)

// Output is a frame to send. Outputs share what they point to, so none may be changed.
type Output[F comparable] struct {
	To    F
	Frame wire.Frame
}

// Table is the routing state of one agent, whose owner names faces by values of F.
// It is not safe for concurrent use.
type Table[F comparable] struct {
	limits Limits
	faces  map[F]*face[F]
	joins  uint64 // how many faces have ever joined
	now    tick
	dice   *rand.Rand // always seeded alike

	subscriptions, offers *plane[F]
	unconfirmed           set[*hold[F]]
	standing              map[wire.FlightID]*standing[F]
	kept                  set[*standing[F]]          // the same, to be walked
	queries               filter.Index[*standing[F]] // by the claims in force
	seen                  memory

	out []Output[F]
}

type tick int64

// face is what the table knows of one neighbour or client.
type face[F comparable] struct {
	name   F
	role   Role
	order  uint64                        // later faces have higher ones
	holds  map[wire.RouteNumber]*hold[F] // the routes that it gave
	claims set[*standing[F]]             // the standing queries that it gave
	told   set[*standing[F]]             // and those that it was given
	sent   map[wire.RouteNumber]*node[F] // the routes that it was given
	last   wire.RouteNumber              // the newest of those

	subscribed, offered int // the weight of its holds
	// blind counts the queries that it was sent in the tick blindAt, and that reach none of its offers.
	blind   int
	blindAt tick
}

// New returns a table with no faces.
func New[F comparable](limits Limits) *Table[F] {
	t := &Table[F]{
		limits:   limits,
		dice:     rand.New(rand.NewPCG(0, 0)),
		faces:    map[F]*face[F]{},
		standing: map[wire.FlightID]*standing[F]{},
	}
	t.subscriptions, t.offers = newPlane(t, false), newPlane(t, true)
	return t
}

// Join adds a face. One of the same name leaves first.
func (t *Table[F]) Join(name F, role Role) {
	t.Leave(name)
	t.joins++
	f := &face[F]{name: name, role: role, order: t.joins, holds: map[wire.RouteNumber]*hold[F]{}}
	t.faces[name] = f
	if role == Neighbour {
		f.sent = map[wire.RouteNumber]*node[F]{}
		t.subscriptions.connect(f)
		t.offers.connect(f)
	}
}

// Leave forgets a face, if there is one, with its routes, its standing queries and
// the frames for it that have not been flushed.
func (t *Table[F]) Leave(name F) {
	f := t.faces[name]
	if f == nil {
		return
	}
	delete(t.faces, name)
	t.subscriptions.disconnect(f)
	t.offers.disconnect(f)
	t.release(f)
	t.forsake(f)
	t.out = slices.DeleteFunc(t.out, func(o Output[F]) bool { return o.To == name })
}

// Receive takes one frame from a face. A frame that is refused changes nothing. A
// sound neighbour's never is, so its link should then start afresh.
func (t *Table[F]) Receive(from F, frame wire.Frame) error {
	f := t.faces[from]
	if f == nil {
		return wire.NotFound.Errorf("the router has no such session or link")
	}
	if err := frame.Check(); err != nil {
		return err
	}
	switch {
	case frame.Route != nil:
		return t.add(f, *frame.Route)
	case frame.Drop != 0:
		t.drop(f, frame.Drop)
	case frame.Confirm != 0:
		t.confirmed(f, frame.Confirm)
	case frame.Publication != nil:
		t.publish(f, frame.Publication)
	case frame.Query != nil:
		return t.ask(f, frame.Query)
	case frame.End != nil:
		t.end(f, *frame.End)
	}
	return nil
}

// Publish takes a publication from a client that has no face.
func (t *Table[F]) Publish(p wire.Publication) error {
	if err := (wire.Frame{Publication: &p}).Check(); err != nil {
		return err
	}
	t.publish(nil, &p)
	return nil
}

// Tick ends the leases that have run out, and the waits for slow neighbours.
func (t *Table[F]) Tick() {
	t.now++
	t.losePatience()
	t.expire()
}

// Flush returns the frames that are due.
func (t *Table[F]) Flush() []Output[F] {
	out := t.out
	t.out = nil
	return out
}

func (t *Table[F]) send(to *face[F], frame wire.Frame) {
	t.out = append(t.out, Output[F]{to.name, frame})
}

// hears reports whether what came from a face may go to f.
func (f *face[F]) hears(from *face[F]) bool { return f != from || f.role == Client }
