package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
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
	tx.logState()
	chores.Put(tx.Tx, tx.Number(), c)
}

// Remove takes entries out of one of the user's own targets.
func (tx *Tx) Remove(access *target.Access, victims []target.EntryID) {
	items, err := access.Remove(victims, tx.Self.Now())
	tx.Fail(err)
	for _, item := range items {
		tx.Enter(item)
		tx.addChore(chore{Item: &item})
	}
}

// Errand is the chores that one request does: a charter, or a run of posts.
type Errand struct {
	Enact *wire.EnactRequest
	Posts []wire.Post

	keys []kv.Key
}

// NextErrand returns what the agent should be told next, if anything.
func (tx *Tx) NextErrand() (Errand, bool) {
	tx.logState()
	tx.compactLog()
	var e Errand
	var budget wire.Budget
	for key, c := range chores.Scan(tx.Tx, kv.Range{}) {
		if c.Charter != nil && len(e.keys) == 0 {
			return Errand{keys: []kv.Key{key}, Enact: new(tx.EnactRequest(*c.Charter))}, true
		}
		if c.Item == nil || !budget.Take(c.Item.Weight()) {
			break
		}
		e.keys, e.Posts = append(e.keys, key), append(e.Posts, wire.Post{Item: *c.Item, Home: tx.Self.Domain()})
	}
	return e, len(e.keys) > 0
}

// FinishErrand records that the agent has confirmed an errand.
func (tx *Tx) FinishErrand(e Errand, confirmed wire.Cursor) {
	for _, key := range e.keys {
		chores.Delete(tx.Tx, key)
	}
	tx.Witness(confirmed)
}
