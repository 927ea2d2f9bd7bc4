package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Itinerary is the moves that an account has made.
type Itinerary struct {
	Moves target.Moves `cbor:"1,keyasint"`
	// Since is as in [wire.Whereabouts].
	Since wire.Cursor `cbor:"2,keyasint,omitzero"`
}

// MovedTo refuses an account that has left.
func MovedTo(address keys.Address) error {
	return wire.Moved.Errorf("this account has moved to %s", address)
}

// Resident refuses an account that has moved away. Every command that adds to an
// account asks this in its own commit, so nothing is confirmed after a departure.
func (tx *Tx) Resident(name keys.Name) error {
	if to := tx.Account(name).Moved; to != "" {
		return MovedTo(to)
	}
	return nil
}

// NoteMoves records those that a new account has made before.
func (tx *Tx) NoteMoves(name keys.Name, moves target.Moves) {
	if a := tx.Account(name); len(moves) > 0 {
		a.Moves = len(moves)
		Accounts.Put(tx.Tx, kv.Word(name), a)
		Itineraries.Put(tx.Tx, kv.Word(name), Itinerary{Moves: moves})
	}
}

// CameAlone reports whether an account has moved here without its old agent, which
// therefore hands nothing over and tells nobody.
func (tx *Tx) CameAlone(name keys.Name) bool {
	i, _ := Itineraries.Get(tx.Tx, kv.Word(name))
	return i.Moves.Last().ByRoot
}

// Guarded reports whether the target takes policies only from its owner's devices and
// its [Target.Sources], since a revoked device may know its owner key.
func (t *Target) Guarded() bool { return t.Owner != "" || t.Disowned }

// Departure is a move away from here, planned or made.
type Departure struct {
	wire.MovePlan `cbor:"1,keyasint"`
	Planned       tism.Time `cbor:"2,keyasint"`
	// Offers are those that the account had when it left.
	Offers []wire.Offer `cbor:"3,keyasint,omitempty"`
	// Relinquished is set once the account owns none of the targets that went along.
	Relinquished bool `cbor:"4,keyasint,omitempty"`
}

// DropPlan ends a move that has yet to be made. A device that is shut out must not go on
// reading the account through an agent of its choice, nor leave policies for a later move.
func (tx *Tx) DropPlan(name keys.Name) {
	Departures.Delete(tx.Tx, kv.Word(name))
	tx.DropRehomings(name)
}

// DropRehomings deletes the policies that an account has left for a move.
func (tx *Tx) DropRehomings(name keys.Name) {
	for _, key := range Rehomings.Keys(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		Rehomings.Delete(tx.Tx, key)
	}
}

// OwnedAfter visits an account's own targets after one, until visit says to stop.
func (tx *Tx) OwnedAfter(name keys.Name, after target.ID, visit func(*Target, wire.Rehoming) bool) {
	for key, f := range Follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name), After: FollowKey(name, after)}) {
		if f.Grant != nil {
			continue
		}
		t, _ := Targets.Get(tx.Tx, f.Target[:])
		if r, _ := Rehomings.Get(tx.Tx, key); !visit(&t, r) {
			return
		}
	}
}

// Elsewhere reports whether a post is in the queue of an agent that its account has left.
func (p *Posting) Elsewhere() bool { return p.Entry == nil && p.Outcome.Status == wire.Queued }

// Stage is how far an account has come in moving here.
type Stage uint8

// The stages.
const (
	// Copying lasts until this agent has all that the account had when it departed.
	Copying Stage = iota
	// Opened accounts are in use here, and the old agent has yet to be told.
	Opened
	// Trailing ones may have posts in the old agent's queue.
	Trailing
	// Abandoned ones are not coming after all.
	Abandoned
)

// Newcomer is an account that is moving here.
type Newcomer struct {
	Notice target.MoveNotice `cbor:"1,keyasint"`
	Stage  Stage             `cbor:"2,keyasint,omitempty"`
	// Outcomes is how far the old agent's have been taken, the first of them after Since.
	Outcomes uint64      `cbor:"3,keyasint,omitempty"`
	Since    wire.Cursor `cbor:"4,keyasint,omitzero"`
}

// Name returns the one that it has here.
func (n Newcomer) Name() keys.Name { return n.Notice.To.Address.Name() }

// Awaited reports whether a name is kept for a newcomer that is not in use yet.
func (tx *Tx) Awaited(name keys.Name) bool {
	n, ok := Newcomers.Get(tx.Tx, kv.Word(name))
	return ok && (n.Stage == Copying || n.Stage == Abandoned)
}

// DropDevice forgets one, as if it had never been enrolled.
func (tx *Tx) DropDevice(d Device) {
	Devices.Delete(tx.Tx, d.Key[:])
	deviceKeys.Delete(tx.Tx, kv.Join(kv.Word(d.Account), d.Key[:]))
}
