// Package rotation is the owner's side of replacing a target's keys.
//
// [Begin] logs a plan, and [Advance] carries all plans as far as they will go:
// freeze the homes, gather their lists, sign the final one, make the successor,
// and write to each member. Each step is found from the state log and can be
// repeated, so any of the owner's devices goes on from where another stopped. The
// successor's keys are derived, so devices that rotate at once make the same.
//
// A device logs a kick or a handover, and then catches up, before it acts on
// either. Of one that kicks someone and one that owes them the keys, at least one
// therefore sees the other's record: it withholds the keys, or rotates again.
package rotation

import (
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/state"
)

const (
	plans state.Table[plan] = "rotation" // target
	// kicks is true once a kick has had to be passed on to a later link.
	kicks state.Table[bool] = "kick" // target; column: address
)

// plan is a rotation that has begun.
type plan struct {
	// Heir is set for a transfer.
	Heir keys.Address `cbor:"1,keyasint,omitempty"`
	// Over is set once no letter is owed.
	Over bool `cbor:"2,keyasint,omitempty"`
}

// Begin plans the rotation of one of the user's targets, or adds to the kicks of
// one that is under way.
func Begin(tx device.Tx, t replica.Held, kick ...keys.Address) error {
	if _, begun := plans.Get(tx.State, state.Row(t.ID[:])); !begun {
		if charter := tx.OwnCharter(t.Access); charter.Policy.Phase != target.Open || charter.Alive(tx.Now) != nil {
			return wire.Closed.Errorf("%q is closed for good, so it can have no successor", t.Title.Name)
		}
	}
	for _, address := range kick {
		kicks.Init(tx.State, state.Key{Row: t.ID[:], Column: string(address)}, false)
	}
	plans.Init(tx.State, state.Row(t.ID[:]), plan{})
	return nil
}

// Restart plans a plain rotation of each open target that the user owns or has
// agreed to take over, whatever a device with earlier keys may have planned for it.
func Restart(tx device.Tx) {
	for _, t := range tx.Links() {
		// One that is closed for good takes no more posts.
		if t.Owns() && !tx.Replaced(t.ID) && Begin(tx, t) == nil {
			plans.Set(tx.State, state.Row(t.ID[:]), plan{})
		}
	}
}

// UnderWay reports whether a target's rotation has begun, and has yet to reach a successor.
func UnderWay(tx device.Tx, id target.ID) bool {
	_, begun := plans.Get(tx.State, state.Row(id[:]))
	return begun && !tx.Replaced(id)
}

// Kicked returns those whom the rotation of a target leaves out.
func Kicked(tx device.Tx, id target.ID) (all []keys.Address) {
	for key := range kicks.Columns(tx.State, id[:]) {
		all = append(all, keys.Address(key.Column))
	}
	slices.Sort(all)
	return all
}

func isKicked(tx device.Tx, id target.ID, address keys.Address) bool {
	pin, pinned := tx.Pinned(address)
	return pinned && roster.Tx{Tx: tx}.KeysOf(Kicked(tx, id))[pin]
}

// due begins the rotations that others have made necessary, and returns the
// targets of all that are not over.
func due(tx device.Tx) (targets []replica.Held) {
	rosters := roster.Tx{Tx: tx}
	for _, t := range rosters.Bequeathed() {
		plans.Init(tx.State, state.Row(t.ID[:]), plan{Heir: rosters.Heir(t.ID)})
	}
	for id, leaver := range rosters.Inherited() {
		if t, ok := tx.Held(id); ok && t.Owns() {
			_ = Begin(tx, t, leaver) // One that is closed for good has no more to keep from them.
		}
	}
	passOnKicks(tx)
	closeForsaken(tx)
	destroyBequeathed(tx)
	for key, p := range plans.All(tx.State) {
		id := target.ID(key.Row)
		if _, dormant := tx.Dormant(id); p.Over || dormant {
			continue
		}
		if t, ok := tx.Held(id); ok && t.Owns() {
			targets = append(targets, t)
		}
	}
	return targets
}

// closeForsaken closes a successor once members have gone on to another, so that a
// post to it bounces and is not lost to them.
func closeForsaken(tx device.Tx) {
	for id, old := range tx.Forsaken() {
		p, planned := plans.Get(tx.State, state.Row(old[:]))
		if t, ok := tx.Held(id); ok && t.Owns() && (!planned || p.Over) && tx.OwnCharter(t.Access).Policy.Phase == target.Open {
			tx.Close(t.Access)
		}
	}
}

// destroyBequeathed completes a later owner's destruction of a chain, whose links
// from before the transfer only the user can destroy.
func destroyBequeathed(tx device.Tx) {
	for _, head := range tx.Named() {
		if !tx.Destroyed(head.ID) {
			continue
		}
		for _, link := range tx.Chain(head) {
			if link.Owns() && !tx.Destroyed(link.ID) {
				tx.Amend(link.Access, func(terms *target.Terms) { terms.Phase = target.Destroyed })
			}
		}
	}
}

// passOnKicks rotates again where one device has kicked someone while another,
// which had not heard of that, seated them in the successor.
func passOnKicks(tx device.Tx) {
	var missed []state.Key
	for key, passed := range kicks.All(tx.State) {
		owed := func(address keys.Address) bool {
			l, _ := letters.Get(tx.State, letterKey(target.ID(key.Row), address, handover))
			return l.Kind == handover
		}
		if !passed && slices.ContainsFunc(tx.Addresses(keys.Address(key.Column)), owed) && tx.Replaced(target.ID(key.Row)) {
			missed = append(missed, key)
		}
	}
	for _, key := range missed {
		kicks.Set(tx.State, key, true)
		if head, ok := tx.Head(target.ID(key.Row)); ok && head.Owns() {
			_ = Begin(tx, head, keys.Address(key.Column)) // One that is closed has no more to keep from them.
		}
	}
}

// stalled says why a rotation has not come to its end.
func stalled(t replica.Held, why error) error {
	return fmt.Errorf("the rotation of %q is not done, and goes on with each sync: %w", t.Title.Name, why)
}

// never is a time that does not come.
const never = tism.MaxTime
