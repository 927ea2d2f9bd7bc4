package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// The tables of accounts that move, each with its key.
const (
	itineraries kv.Table[itinerary]     = "itineraries" // name of an account that has moved here, or away
	departures  kv.Table[departure]     = "departures"  // name of one that is to move away, or has
	rehomings   kv.Table[wire.Rehoming] = "rehomings"   // name, target, until the departure
	newcomers   kv.Table[Newcomer]      = "newcomers"   // name of one that is moving here
)

type itinerary struct {
	Moves target.Moves `cbor:"1,keyasint"`
	// Since is as in [wire.Whereabouts].
	Since wire.Cursor `cbor:"2,keyasint,omitzero"`
}

func movedTo(address keys.Address) error {
	return wire.Moved.Errorf("this account has moved to %s", address)
}

// resident refuses an account that has moved away. Every command that adds to an
// account asks this in its own commit, so nothing is confirmed after a departure.
func (tx *tx) resident(name keys.Name) error {
	if to := tx.account(name).Moved; to != "" {
		return movedTo(to)
	}
	return nil
}

func (tx *tx) noteMoves(name keys.Name, moves target.Moves) {
	if a := tx.account(name); len(moves) > 0 {
		a.Moves = len(moves)
		accounts.Put(tx.Tx, kv.Word(name), a)
		itineraries.Put(tx.Tx, kv.Word(name), itinerary{Moves: moves})
	}
}

// cameAlone reports whether an account has moved here without its old agent, which
// therefore hands nothing over and tells nobody.
func (tx *tx) cameAlone(name keys.Name) bool {
	i, _ := itineraries.Get(tx.Tx, kv.Word(name))
	return i.Moves.Last().ByRoot
}

// Moves returns those of the account that has or had a name.
func (s *Store) Moves(name keys.Name) (target.Moves, error) {
	return read(s, func(tx *tx) (target.Moves, error) {
		i, _ := itineraries.Get(tx.Tx, kv.Word(name))
		return i.Moves, nil
	})
}

// Found is where a device's account is. Its certificate is yet to be made.
type Found struct {
	wire.Whereabouts
	// Card is set if the device is to have one.
	Card *target.Card
}

// Find says where the account of a device is.
func (s *Store) Find(key keys.Public) (Found, error) {
	return read(s, func(tx *tx) (found Found, _ error) {
		device, known := devices.Get(tx.Tx, key[:])
		if !known {
			return found, tx.noDevice()
		} else if device.Revoked != 0 || device.Disabled {
			return found, device.standing()
		}
		i, _ := itineraries.Get(tx.Tx, kv.Word(device.Account))
		found.Moves, found.Since = i.Moves, i.Since
		if device.Moved != "" {
			d, _ := departures.Get(tx.Tx, kv.Word(device.Account))
			found.Endpoints = d.Endpoints
		} else if card, _ := cards.Get(tx.Tx, kv.Word(device.Account)); !device.Outdated {
			found.Card = &card
		}
		return found, nil
	})
}

// Guarded reports whether the target takes policies only from its owner's devices and
// its [Target.Sources], since a revoked device may know its owner key.
func (t *Target) Guarded() bool { return t.Owner != "" || t.Disowned }

// reassign changes who pays for a target.
func (tx *tx) reassign(t *Target, change func()) {
	tx.charge(t.charterPayer(), -t.charterWeight())
	change()
	tx.charge(t.charterPayer(), t.charterWeight())
	t.Away = t.awayFrom(tx.domain)
	tx.recharge(t)
	tx.publish(t)
}

// disownNext takes one target that fits out of an account, or else one follow, and
// reports whether there was any after a place. This agent is then a former home of that
// target at its own expense, and so keeps each entry until the homes have signed for it.
func (tx *tx) disownNext(name keys.Name, after *target.ID, fits func(*Target) bool) bool {
	next := follows.Values(tx.Tx, kv.Range{Prefix: kv.Word(name), After: followKey(name, *after), Limit: 1})
	if len(next) == 0 {
		return false
	}
	f := next[0]
	if *after = f.Target; f.Grant != nil {
		tx.unfollow(name, f)
	} else if t, err := tx.target(f.Target); err == nil && fits(t) {
		tx.reassign(t, func() {
			t.Owner, t.Role, t.Sponsor, t.Shed, t.Awaited, t.Disowned = "", plainRole, tx.domain, HandingOver, false, true
		})
		tx.dropFollow(name, f)
	}
	return true
}

func (a *audit) moves() {
	for _, acc := range accounts.Values(a.tx.Tx, everything) {
		i, _ := itineraries.Get(a.tx.Tx, kv.Word(acc.Name))
		card, _ := cards.Get(a.tx.Tx, kv.Word(acc.Name))
		d, _ := departures.Get(a.tx.Tx, kv.Word(acc.Name))
		if len(i.Moves) != acc.Moves || i.Moves.Verify(card.Identity.Root) != nil ||
			acc.Moved != "" && (i.Moves.Last().To.Address != acc.Moved || d.Notice.To.Address != acc.Moved) {
			a.fault("the moves of %s are wrongly recorded", acc.Name)
		}
		for _, device := range a.tx.devicesOf(acc.Name) {
			if device.Account != acc.Name || device.Moved != acc.Moved || device.Disabled != (acc.Disabled != 0) {
				a.fault("device %s is not where the account of %s is", device.Key, acc.Name)
			}
		}
	}
}
