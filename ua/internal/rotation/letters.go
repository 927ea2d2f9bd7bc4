package rotation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/state"
)

const (
	letters state.Table[letter] = "letter" // target; column: kind and address
	// counted tells a device that has merged only some of those not to stop at them.
	counted state.Table[int] = "letters" // target
	// sending has the letters that are in this device's outbox.
	sending kv.Table[outbox.Ref] = "rotation-letters" // target, blinded column
)

const (
	// leaveQueued is how long other devices leave a letter that the agent has
	// taken, which is longer than it tries.
	leaveQueued = 6 * 24 * time.Hour
	// retryAfter follows a letter that has failed, until giveUp.
	retryAfter = time.Hour
	giveUp     = 30 * 24 * time.Hour
)

type kind string

const (
	handover  kind = "handover"
	dismissal kind = "dismissal"
)

// letter is one that the owner owes a member.
type letter struct {
	Kind  kind         `cbor:"1,keyasint"`
	To    keys.Address `cbor:"2,keyasint"`
	Since tism.Time    `cbor:"3,keyasint"`
	// Next is when it is due to be sent, and never once it is delivered or given up.
	Next tism.Time `cbor:"4,keyasint,omitempty"`
}

func letterKey(id target.ID, to keys.Address, k kind) state.Key {
	return state.Key{Row: id[:], Column: string(k) + " " + string(to)}
}

func (l letter) sendingKey(tx device.Tx, id target.ID) kv.Key {
	return kv.Join(id[:], tx.Blind(letterKey(id, l.To, l.Kind).Column))
}

func owe(tx roster.Tx, id target.ID, to keys.Address, k kind) {
	if !tx.Self.Is(to) {
		letters.Init(tx.State, letterKey(id, to, k), letter{Kind: k, To: to, Since: tx.Now})
	}
}

func owed(tx device.Tx, id target.ID) (all []letter) {
	for _, l := range letters.Columns(tx.State, id[:]) {
		if l.Next != never {
			all = append(all, l)
		}
	}
	return all
}

// Unreached returns the members whose handover no agent has yet taken.
func Unreached(tx device.Tx, id target.ID) (all []keys.Address) {
	review(tx, id)
	for _, l := range owed(tx, id) {
		if l.Kind == handover && l.Next < tx.Now.Add(2*retryAfter) {
			all = append(all, l.To)
		}
	}
	slices.Sort(all)
	return all
}

func finish(tx device.Tx, id target.ID) {
	if p, _ := plans.Get(tx.State, state.Row(id[:])); !p.Over {
		p.Over = true
		plans.Set(tx.State, state.Row(id[:]), p)
	}
}

// review logs what has become of the letters in the outbox, and returns those
// that are due. The log says that one has gone only after it has, so another
// device makes up for this one if it stops.
func review(tx device.Tx, id target.ID) (due []letter) {
	for _, was := range owed(tx, id) {
		l, key := was, was.sendingKey(tx, id)
		ref, here := sending.Get(tx.DB, key)
		switch d, unsettled := tx.Delivery(ref); {
		case here && !unsettled, tx.Now.Sub(l.Since) > giveUp:
			l.Next = never
			sending.Delete(tx.DB, key)
		case here && d.Status == wire.Failed:
			l.Next = tx.Now.Add(retryAfter)
			sending.Delete(tx.DB, key)
		case here && d.Status == wire.Queued && l.Next <= tx.Now:
			l.Next = tx.Now.Add(leaveQueued)
		case !here && l.Next <= tx.Now:
			due = append(due, l)
		}
		if l != was {
			letters.Set(tx.State, letterKey(id, l.To, l.Kind), l)
		}
	}
	return due
}

// write puts the letters that are due in the outbox.
func write(ctx context.Context, d *device.Device, old replica.Held) error {
	var due []letter
	err := d.Apply(func(tx device.Tx) {
		due = review(tx, old.ID)
		if all, known := counted.Get(tx.State, state.Row(old.ID[:])); known && letters.Count(tx.State, old.ID[:]) >= all && len(owed(tx, old.ID)) == 0 {
			finish(tx, old.ID)
		}
	})
	if err != nil || len(due) == 0 {
		return err
	}
	cards, troubles := make([]target.Card, len(due)), make([]error, len(due))
	var lookups errgroup.Group
	lookups.SetLimit(16)
	for i, l := range due {
		lookups.Go(func() error {
			if cards[i], troubles[i] = d.FindCard(ctx, l.To); device.CutOff(troubles[i]) && !errors.Is(troubles[i], wire.Denied) {
				return troubles[i]
			}
			return nil
		})
	}
	if err := lookups.Wait(); err != nil {
		return err
	}
	err = d.Apply(func(tx device.Tx) {
		for i, l := range due {
			if l.Kind == dismissal && errors.Is(troubles[i], wire.NotFound) {
				l.Next, troubles[i] = never, nil // Their account has been removed.
				letters.Set(tx.State, letterKey(old.ID, l.To, l.Kind), l)
			} else if troubles[i] = send(roster.Tx{Tx: tx}, old, l, cards[i], troubles[i]); outbox.Hopeless(troubles[i]) {
				l.Next = tx.Now.Add(retryAfter)
				letters.Set(tx.State, letterKey(old.ID, l.To, l.Kind), l)
			}
		}
	})
	for i, l := range due {
		if troubles[i] != nil {
			d.Warn(fmt.Errorf("%s has not been told of the new keys of %q: %w", l.To, old.Title.Name, troubles[i]))
		}
	}
	return err
}

// send seals a handover to the key on the member's card, which may be newer than
// the one in their notice. That one serves while their agent is out of reach.
func send(tx roster.Tx, old replica.Held, l letter, card target.Card, trouble error) error {
	if trouble == nil {
		trouble = tx.TakeCard(card)
	}
	seat, seated := tx.SeatOf(old.ID, l.To)
	switch {
	case sending.Has(tx.DB, l.sendingKey(tx.Tx, old.ID)):
		return nil // Another process was quicker.
	case !seated:
		return wire.NotFound.Errorf("the key with which they joined is no longer the pinned one; invite them again")
	case trouble == nil:
		seat.Sealing = &card.Sealing
	case outbox.Hopeless(trouble), seat.Sealing == nil, tx.Trust(seat.Member) != people.Verified:
		return trouble
	}
	rulings, err := compose(tx, old, l, seat)
	var last outbox.Ref
	for _, ruling := range rulings {
		ruling.To = l.To
		decree, err := old.Decree(ruling)
		if err != nil {
			return err
		}
		last = tx.Tell(tism.Decree, codec.Encode(decree), roster.To(l.To))
	}
	if err == nil {
		sending.Put(tx.DB, l.sendingKey(tx.Tx, old.ID), last)
	}
	return err
}

// A decree travels with its entry, which bounds what it can list.
const (
	seatsAtOnce = 64
	// MaxKicks is how many one rotation can name to the members who stay.
	MaxKicks = 100
)

func compose(tx roster.Tx, old replica.Held, l letter, seat roster.Seat) (rulings []target.Ruling, _ error) {
	final, _ := tx.Final(old.ID)
	if l.Kind == dismissal || isKicked(tx.Tx, old.ID, l.To) {
		return []target.Ruling{{Dismissal: &final}}, nil
	}
	next, linked := tx.Successor(old.ID)
	if !linked {
		return nil, errors.New("the successor has yet to reach this device")
	}
	charter, known := tx.Charter(next.ID)
	if consent, given := tx.ConsentOf(old.ID, tx.Heir(old.ID)); !known && next.Owns() {
		charter = tx.OwnCharter(next.Access)
	} else if !known && given {
		charter = consent.Successor
	}
	if charter.ID() != next.ID {
		return nil, errors.New("the successor's policy has yet to reach this device")
	}
	invite, err := next.Invite(charter.Policy.Home, seat.Rights)
	if err != nil {
		return nil, err
	}
	invite.Mirrors = target.JoinDomains(charter.Policy.Mirrors)
	move := &target.Move{Final: final, Successor: charter}
	if move.Handover, err = old.HandOver(invite, *seat.Sealing); err != nil {
		return nil, err
	}
	if dropped := Kicked(tx.Tx, old.ID); seat.Rights.Read {
		move.Dropped = dropped[:min(len(dropped), MaxKicks)]
	}
	if !next.Owns() && tx.Heir(old.ID) == seat.Address {
		if move.Descent, err = old.Beget(next.ID); err != nil {
			return nil, err
		}
		for some := range slices.Chunk(tx.Seats(next.ID), seatsAtOnce) {
			var roll []target.Seat
			for _, each := range some {
				roll = append(roll, each.Seat)
			}
			rulings = append(rulings, target.Ruling{Roll: roll})
		}
	}
	return append(rulings, target.Ruling{Move: move}), nil
}
