package ua

import (
	"context"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// chore is a change to one of the user's own targets that the agent has yet to
// confirm. Chores are done in order, and before any delivery, so a key is in the
// state log before it is used and a snapshot before what it replaces is removed.
// One field is set.
type chore struct {
	Item    *target.Item    `cbor:"1,keyasint,omitempty"`
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
}

func (s *session) addChore(c chore) {
	s.logState()
	chores.Put(s.Tx, s.number(), c)
}

// enact gives one of the user's targets new terms.
func (s *session) enact(access *target.Access, terms target.Terms) error {
	charter, err := access.Enact(terms)
	if err == nil {
		s.keepCharter(charter)
		s.addChore(chore{Charter: &charter})
	}
	return err
}

// removeEntries takes entries out of one of the user's targets.
func (s *session) removeEntries(access *target.Access, victims []target.EntryID) error {
	items, err := access.Remove(victims, s.agent.now())
	for _, item := range items {
		s.enter(item, noMessage)
		s.addChore(chore{Item: &item})
	}
	return err
}

// errand is the chores that one request does: a charter, or a run of items.
type errand struct {
	keys    []kv.Key
	charter *target.Charter
	posts   []wire.Post
}

func (s *session) nextErrand() errand {
	var e errand
	var budget wire.Budget
	for key, c := range chores.Scan(s.Tx, kv.Range{}) {
		if c.Charter != nil && len(e.keys) == 0 {
			return errand{keys: []kv.Key{key}, charter: c.Charter}
		}
		if c.Item == nil || !budget.Take(c.Item.Weight()) {
			break
		}
		e.keys, e.posts = append(e.keys, key), append(e.posts, wire.Post{Item: *c.Item, Home: s.agent.domain()})
	}
	return e
}

// doChores tells the agent of every change that this device has made.
func (a *Agent) doChores(ctx context.Context) error {
	var done errand
	var confirmed wire.Cursor
	for {
		var next errand
		err := a.update(func(s *session) error {
			for _, key := range done.keys {
				chores.Delete(s.Tx, key)
			}
			s.witness(confirmed)
			s.logState()
			s.compactLog()
			next = s.nextErrand()
			return nil
		})
		if err != nil || len(next.keys) == 0 {
			return err
		}
		if confirmed, err = a.runErrand(ctx, next); err != nil {
			return err
		}
		done = next
	}
}

func (a *Agent) runErrand(ctx context.Context, e errand) (wire.Cursor, error) {
	if e.charter != nil {
		return wire.Enact.Call(ctx, a.home, *e.charter)
	}
	submitted, err := wire.Submit.Call(ctx, a.home, e.posts)
	return submitted.Witness, err
}
