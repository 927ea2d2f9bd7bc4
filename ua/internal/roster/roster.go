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
	"maps"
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
	// Address is the member's present one. [Tx.Seats] and [Tx.SeatOf] set it.
	Address keys.Address `cbor:"-"`
}

// compare puts a later notice of one person's after an earlier.
func (s Seat) compare(other Seat) int {
	return cmp.Or(cmp.Compare(s.Member.Identity.Generation, other.Member.Identity.Generation), cmp.Compare(s.Since, other.Since))
}

func seatKey(id target.ID, member keys.Certificate) state.Key {
	return state.Key{Row: id[:], Column: string(member.Address) + " " + member.Identity.Root.String()}
}

// Seats returns those who are in a target, by address. One who has moved is there once.
func (tx Tx) Seats(id target.ID) (all []Seat) {
	pinned := map[keys.Address]Seat{}
	for _, seat := range seats.Columns(tx.State, id[:]) {
		seat.Address = seat.Member.Address
		if pin, _ := tx.Pinned(seat.Address); pin != seat.Member.Identity.Root {
			all = append(all, seat)
			continue
		}
		if present := tx.Present(seat.Address); present != seat.Address {
			if pin, _ := tx.Pinned(present); pin != seat.Member.Identity.Root {
				continue // The user has since trusted another key of theirs.
			}
			seat.Address = present
		}
		if other, twice := pinned[seat.Address]; !twice || seat.compare(other) > 0 {
			pinned[seat.Address] = seat
		}
	}
	all = slices.DeleteFunc(slices.AppendSeq(all, maps.Values(pinned)), func(s Seat) bool { return s.Left })
	slices.SortFunc(all, func(a, b Seat) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Since, b.Since))
	})
	return all
}

// SeatOf returns the seat that someone's pinned key has, under any of their addresses.
func (tx Tx) SeatOf(id target.ID, address keys.Address) (latest Seat, seated bool) {
	all := tx.Addresses(address)
	var who keys.Certificate
	who.Identity.Root, _ = tx.Pinned(all[0])
	for _, who.Address = range all {
		if seat, ok := seats.Get(tx.State, seatKey(id, who)); ok && (!seated || seat.compare(latest) > 0) {
			latest, seated = seat, true
		}
	}
	latest.Address = all[0]
	return latest, seated && !latest.Left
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
	case known && old.compare(seat) >= 0:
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
	out := tx.KeysOf(dropped)
	for _, seat := range tx.Seats(old) {
		tx.Meet(seat.Member) // Its server may have become known since.
		if tx.TrustIn(seat) == people.Verified && !out[seat.Member.Identity.Root] {
			seats.Init(tx.State, seatKey(next, seat.Member), seat)
			carried = append(carried, seat)
		}
	}
	return carried
}

// KeysOf returns the pinned keys of some people. A kick goes by those, so that it holds
// for one who has moved, whether or not this device has heard of that.
func (tx Tx) KeysOf(addresses []keys.Address) map[keys.Public]bool {
	roots := map[keys.Public]bool{}
	for _, address := range addresses {
		if pin, pinned := tx.Pinned(address); pinned {
			roots[pin] = true
		}
	}
	return roots
}
