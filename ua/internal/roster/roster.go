// Package roster is who is in a shared target, and what a member's device does
// when the target is rotated: it takes the handover, and keeps to the final list.
//
// It is a layer over the outbox, and uses no network. [Tx.Take] is given each
// post that is not mail, and [Tx.Settle] then acts on them. Package rotation has
// the owner's side.
package roster

import (
	"cmp"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// seats is in the state log, so that it outlasts notices that expire.
const seats state.Table[Seat] = "member" // target; column: address and root key

const (
	// MaxSeats bounds a roster.
	MaxSeats = 5000
	// maxDoubtful is how full a roster may be and still take a key that is not
	// verified. Anyone with an invite can make those up.
	maxDoubtful = 500
)

// Tx adds rosters to a transaction.
type Tx struct{ outbox.Tx }

// Seat is the latest notice that one key has given for one address. A key that
// is not the pinned one has a seat of its own, and never the person's.
type Seat struct {
	target.Seat `cbor:"1,keyasint"`
	Since       tism.Time `cbor:"2,keyasint,omitempty"`
	Left        bool      `cbor:"3,keyasint,omitempty"`
	// Sealing is kept by the owner alone.
	Sealing *keys.Recipient `cbor:"4,keyasint,omitempty"`
}

func seatKey(id target.ID, member keys.Certificate) state.Key {
	return state.Key{Row: id[:], Column: string(member.Address) + " " + member.Identity.Root.String()}
}

// Seats returns those who are in a target, by address.
func (tx Tx) Seats(id target.ID) (all []Seat) {
	for _, seat := range seats.Columns(tx.State, id[:]) {
		if !seat.Left {
			all = append(all, seat)
		}
	}
	slices.SortFunc(all, func(a, b Seat) int {
		return cmp.Or(cmp.Compare(a.Member.Address, b.Member.Address), cmp.Compare(a.Since, b.Since))
	})
	return all
}

// SeatOf returns the seat that someone's pinned key has.
func (tx Tx) SeatOf(id target.ID, address keys.Address) (Seat, bool) {
	who := keys.Certificate{Binding: keys.Binding{Address: address}}
	who.Identity.Root, _ = tx.Pinned(address)
	seat, ok := seats.Get(tx.State, seatKey(id, who))
	return seat, ok && !seat.Left
}

// TrustIn judges a seat by its root key alone, so that a member who replaces
// their identity keeps it.
func (tx Tx) TrustIn(seat Seat) people.Trust {
	if pin, _ := tx.Pinned(seat.Member.Address); pin == seat.Member.Identity.Root {
		return people.Verified
	}
	return tx.Trust(seat.Member)
}

// seat takes a notice from the person who signed the post that brought it.
func (tx Tx) seat(t replica.Held, n target.JoinNotice, sender keys.Certificate) error {
	if err := n.Verify(&t.Descriptor); err != nil {
		return err
	}
	if n.Member != sender || n.Rights == (target.Rights{}) || tx.Trust(sender) == people.Forged {
		return errors.New("a join notice that is not its sender's own")
	}
	seat := Seat{Seat: target.Seat{Member: n.Member, Rights: n.Rights}, Since: n.Time, Left: n.Left}
	if t.Owns() && !n.Left {
		seat.Sealing = &n.Sealing
	}
	return tx.put(t.ID, seat)
}

func (tx Tx) put(id target.ID, seat Seat) error {
	key, room := seatKey(id, seat.Member), MaxSeats
	if tx.Trust(seat.Member) != people.Verified {
		room = maxDoubtful
	}
	switch old, known := seats.Get(tx.State, key); {
	case known && cmp.Or(cmp.Compare(old.Member.Identity.Generation, seat.Member.Identity.Generation), cmp.Compare(old.Since, seat.Since)) >= 0:
		return nil
	case !known && seats.Count(tx.State, id[:]) >= room:
		return errors.New("a join notice for a roster that is full")
	}
	tx.Meet(seat.Member)
	seats.Set(tx.State, key, seat)
	return nil
}

// Carry seats in a successor the verified members of a target, but for those who
// were dropped, and returns them. They keep their places while they are away.
func (tx Tx) Carry(old, next target.ID, dropped []keys.Address) (carried []Seat) {
	for _, seat := range tx.Seats(old) {
		tx.Meet(seat.Member) // Its server may have become known since.
		if tx.TrustIn(seat) == people.Verified && !slices.Contains(dropped, seat.Member.Address) {
			seats.Init(tx.State, seatKey(next, seat.Member), seat)
			carried = append(carried, seat)
		}
	}
	return carried
}
