package replica

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const chores kv.Table[chore] = "chores" // number

// chore is a change to one of the user's own targets that the agent has yet to
// confirm. Chores are done in order, and before any delivery, so a key is in the
// state log before it is used and a snapshot before what it replaces is removed.
// One field is set.
type chore struct {
	Item    *target.Item    `cbor:"1,keyasint,omitempty"`
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
}

func (tx *Tx) addChore(c chore) {
	tx.LogState()
	chores.Put(tx.DB, tx.Number(), c)
}

// Remove takes entries out of one of the user's own targets.
func (tx *Tx) Remove(access *target.Access, victims []target.EntryID) {
	tx.Bar(access, tism.ID{}, victims)
}

// Bar is Remove that also covers any other post of a message there.
func (tx *Tx) Bar(access *target.Access, message tism.ID, victims []target.EntryID) {
	items, err := access.Bar(message, victims, tx.Self.Now())
	tx.Fail(err)
	for _, item := range items {
		tx.Enter(item)
		tx.addChore(chore{Item: &item})
	}
}

// HasChores reports whether the agent has yet to be told of some change.
func (tx *Tx) HasChores() bool { return tx.State.HasPending() || chores.Any(tx.DB, nil) }

// Errand is the chores that one request does: a charter, or a run of posts.
type Errand struct {
	Enact *wire.EnactRequest
	Posts []wire.Post

	keys []kv.Key
}

// Round is one pass over the chores. Its zero value starts one.
type Round struct {
	// Singly asks for one chore at a time, to find one that is refused.
	Singly bool
	// Overtaken says that a chore was done after one had been passed over.
	Overtaken bool
	// after is the last chore that was passed over.
	after kv.Key
}

// PassOver leaves an errand for a later round. What follows may depend on it,
// so only the deletion of mail still goes in this one.
func (r *Round) PassOver(e Errand) { r.after = e.keys[len(e.keys)-1] }

// NextErrand returns what the agent should be told next, if anything.
func (tx *Tx) NextErrand(round Round) (Errand, bool) {
	if tx.LogState(); !tx.Self.SendOnly() && !chores.Any(tx.DB, nil) {
		tx.compactLog()
	}
	var e Errand
	var budget wire.Budget
	for key, c := range chores.Scan(tx.DB, kv.Range{After: round.after}) {
		if round.after != nil && (c.Item == nil || c.Item.Entry.Target == tx.Self.StateLog.ID) {
			continue
		}
		if c.Charter != nil && len(e.keys) == 0 {
			return Errand{keys: []kv.Key{key}, Enact: new(tx.EnactRequest(*c.Charter))}, true
		}
		if c.Item == nil || round.Singly && len(e.keys) > 0 || !budget.Take(c.Item.Weight()) {
			break
		}
		e.keys, e.Posts = append(e.keys, key), append(e.Posts, wire.Post{Item: *c.Item, Home: tx.Self.Domain()})
	}
	return e, len(e.keys) > 0
}

// FinishErrand records that the agent has confirmed an errand.
func (tx *Tx) FinishErrand(e Errand, confirmed wire.Cursor) {
	for _, key := range e.keys {
		chores.Delete(tx.DB, key)
	}
	tx.Witness(confirmed)
}

// RefusedErrand deals with the refusal of a single chore, and reports whether
// that has cleared the way for the rest.
func (tx *Tx) RefusedErrand(e Errand, why error) bool {
	key := e.keys[0]
	c, _ := chores.Get(tx.DB, key)
	switch {
	case c.Item == nil:
		return c.Charter == nil // Another process has dealt with it.
	case errors.Is(why, wire.Expired), errors.Is(why, wire.Closed):
		chores.Delete(tx.DB, key) // Whatever it would have removed is gone.
		return true
	case errors.Is(why, wire.Early) && c.Item.Entry.Time > tx.Now.Add(target.MaxAhead):
		tx.redate(key, *c.Item)
		return true
	}
	return false
}

// redate makes a chore again that was made while the clock was ahead.
func (tx *Tx) redate(key kv.Key, old target.Item) {
	chores.Delete(tx.DB, key)
	tx.Withdraw(old.Entry.Header)
	bars.Delete(tx.DB, barKey(old.Entry.Header))
	if old.TISM != nil {
		item, err := tx.Self.Reseal(old, tx.Self.StateLog, tx.Self.StateLog)
		if tx.Fail(err); err == nil {
			tx.enterRecord(item)
			chores.Put(tx.DB, key, chore{Item: &item})
		}
		return
	}
	// The agent cannot have a victim that is dated ahead too.
	t, _ := tx.Held(old.Entry.Target)
	tx.Bar(t.Access, old.Entry.Bars, slices.DeleteFunc(old.Entry.Removes, func(victim target.EntryID) bool { return victim.Time() >= tx.Now.Add(target.MaxAhead) }))
}
