package moves

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Of returns those of the account that has or had a name.
func Of(s *store.Store, name keys.Name) (target.Moves, error) {
	return store.Read(s, func(tx *tables.Tx) (target.Moves, error) {
		i, _ := tables.Itineraries.Get(tx.Tx, kv.Word(name))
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
func Find(s *store.Store, key keys.Public) (Found, error) {
	return store.Read(s, func(tx *tables.Tx) (found Found, _ error) {
		device, known := tables.Devices.Get(tx.Tx, key[:])
		if !known {
			return found, tx.NoDevice()
		} else if device.Revoked != 0 || device.Disabled {
			return found, device.Standing()
		}
		i, _ := tables.Itineraries.Get(tx.Tx, kv.Word(device.Account))
		found.Moves, found.Since = i.Moves, i.Since
		if device.Moved != "" {
			d, _ := tables.Departures.Get(tx.Tx, kv.Word(device.Account))
			found.Endpoints = d.Endpoints
		} else if card, _ := tables.Cards.Get(tx.Tx, kv.Word(device.Account)); !device.Outdated {
			found.Card = &card
		}
		return found, nil
	})
}

// disownNext takes one target that fits out of an account, or else one follow, and
// reports whether there was any after a place. This agent is then a former home of that
// target at its own expense, and so keeps each entry until the homes have signed for it.
func disownNext(tx *tables.Tx, name keys.Name, after *target.ID, fits func(*tables.Target) bool) bool {
	next := tables.Follows.Values(tx.Tx, kv.Range{Prefix: kv.Word(name), After: tables.FollowKey(name, *after), Limit: 1})
	if len(next) == 0 {
		return false
	}
	f := next[0]
	if *after = f.Target; f.Grant != nil {
		tx.Unfollow(name, f)
	} else if t, err := tx.Target(f.Target); err == nil && fits(t) {
		tx.Reassign(t, func() {
			t.Owner, t.Role, t.Sponsor, t.Shed, t.Awaited, t.Disowned = "", tables.PlainRole, tx.Domain, tables.HandingOver, false, true
		})
		tx.DropFollow(name, f)
	}
	return true
}

// Itineraries returns the moves of each account that has moved here, or away.
func Itineraries(s *store.Store) (map[keys.Name]target.Moves, error) {
	return store.Read(s, func(tx *tables.Tx) (map[keys.Name]target.Moves, error) {
		all := map[keys.Name]target.Moves{}
		for key, i := range tables.Itineraries.Scan(tx.Tx, tables.Everything) {
			all[keys.Name(key[:len(key)-1])] = i.Moves
		}
		return all, nil
	})
}
