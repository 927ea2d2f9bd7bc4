package roster

import (
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// obey acts on a ruling that the target's owner key has signed. Any of the user's
// devices may, any number of times.
func (tx Tx) obey(t replica.Held, r target.Ruling) {
	switch {
	case r.Move != nil:
		tx.move(t, r.Move)
	case r.Dismissal != nil:
		tx.Dismiss(t, *r.Dismissal)
	case r.Final != nil:
		tx.keepPart(t.ID, r.Final)
	case r.Offer:
		offered.Init(tx.State, state.Row(t.ID[:]), true)
	default:
		tx.takeRoll(t, r.Roll)
	}
}

// move takes the user on to a target's successor, under the same name.
func (tx Tx) move(old replica.Held, m *target.Move) {
	invite, err := m.Handover.Open(&old.Descriptor, tx.Self.Account.Opener())
	// It may have been sealed before the user replaced their keys.
	for _, account := range tx.Self.Share.Former {
		if err != nil {
			invite, err = m.Handover.Open(&old.Descriptor, account.Opener())
		}
	}
	if err != nil {
		return
	}
	access, err := target.Route{Invite: invite, Descriptor: m.Successor.Descriptor}.Unlock()
	if err != nil {
		return
	}
	next := replica.Held{Access: access, Home: m.Successor.Policy.Home, Title: old.Title}
	if linked, ok := tx.Successor(old.ID); ok {
		if linked.ID == next.ID {
			tx.Hold(next) // An invite came first, and may have given less.
		}
		return
	}
	if had, held := tx.Held(next.ID); held {
		// An owner must not be able to lead the name to another of the user's targets.
		if from, dormant := tx.Dormant(had.ID); !dormant || from != old.ID {
			return
		}
		tx.inherit(old, had, m)
	}
	tx.Admit(next, m.Successor)
	tx.Link(old, m.Final, next.ID)
	next, _ = tx.Held(next.ID)
	if tx.HasLeft(old.ID) {
		// The notice of that has missed the close.
		tx.notify(next, true)
		tx.Leave(next.ID)
		return
	}
	_, seated := tx.SeatOf(old.ID, tx.Self.Address())
	// An heir goes by the roll alone: a seat that the old owner does not have would
	// get keys in the next rotation.
	if !next.Owns() {
		tx.Carry(old.ID, next.ID, m.Dropped)
	}
	if seated {
		tx.GiveNotice(next) // Each link has a roster of its own.
	}
}

// Admit holds a successor that someone else has made.
func (tx Tx) Admit(next replica.Held, charter target.Charter) {
	tx.KeepCharter(charter)
	tx.Hold(next)
	tx.LogHomes(charter)
}

// Rejoin takes the user on to a successor by an invite that does not let them read
// back, and reports whether the target is one: of a link that they hold, by its owner's word.
func (tx Tx) Rejoin(next replica.Held, charter target.Charter) bool {
	title, _ := next.OpenTitle(charter.Policy.Title)
	old, held := tx.Held(title.Follows.From)
	if !held || tx.Replaced(old.ID) || tx.HasLeft(old.ID) || old.Title.Name == "" || title.Follows.Verify(&old.Descriptor, next.ID) != nil {
		return false
	}
	tx.GoOn(old, next.Access, charter)
	return true
}

// GoOn links a target to a successor whose keys did not come by a handover.
func (tx Tx) GoOn(old replica.Held, next *target.Access, charter target.Charter) {
	tx.Admit(replica.Held{Access: next, Home: charter.Policy.Home, Title: old.Title}, charter)
	final, _ := tx.Final(old.ID)
	tx.Link(old, final, next.ID)
}

// takeRoll seats, in the successor that the user has made for a target, those
// whom the old owner has carried over.
func (tx Tx) takeRoll(old replica.Held, roll []target.Seat) {
	for _, next := range tx.Reserved(old.ID) {
		for _, seat := range roll {
			if seat.Member.Verify() == nil && tx.Trust(seat.Member) != people.Forged && seats.Count(tx.State, next.ID[:]) < MaxSeats {
				tx.Meet(seat.Member)
				seats.Init(tx.State, seatKey(next.ID, seat.Member), Seat{Seat: seat})
			}
		}
	}
}
