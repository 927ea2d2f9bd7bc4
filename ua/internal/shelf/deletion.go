package shelf

import (
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// deletion is what the device that deleted a message knew of it.
type deletion struct {
	// Posts lets a message that comes again start afresh.
	Posts []target.EntryID `cbor:"1,keyasint"`
	// Places has the clocks of its places, so that a device can tell whether its
	// own move or copy was heeded.
	Places []tism.Time `cbor:"2,keyasint,omitempty"`
	// Everywhere says that the user deleted the message itself, and not one copy.
	Everywhere bool `cbor:"3,keyasint,omitempty"`
}

// Delete removes all of the user's copies of messages. Any that comes again is
// judged afresh.
func (tx Tx) Delete(ids []tism.ID) { tx.delete(ids, true) }

func (tx Tx) delete(ids []tism.ID, everywhere bool) {
	for _, id := range ids {
		tx.LogDeletion(id, everywhere)
	}
	tx.Unlist(ids)
}

// LogDeletion tells the user's other devices what this one knew of a message
// whose posts it is about to remove.
func (tx Tx) LogDeletion(id tism.ID, everywhere bool) {
	m, _ := tx.get(id[:])
	tx.dismiss(m)
	placed := places.Fields(tx.State, id[:])
	flagged := func(c Copy) bool {
		return len(flags.Fields(tx.State, flagRow(id, c.Slot))) > 0 || tx.onPage(id, c.Slot)
	}
	if !everywhere && len(placed) == 0 && !slices.ContainsFunc(m.Copies, flagged) {
		return
	}
	known := deletion{Everywhere: everywhere}
	for _, p := range m.Posts {
		known.Posts = append(known.Posts, p.Entry)
	}
	for _, c := range m.Copies {
		if clock := placeClock(placed, c.Slot); clock != 0 {
			known.Places = append(known.Places, clock)
		}
	}
	deleted.Set(tx.State, state.Row(id[:]), known)
}

// Reprieve is for a message that another device is deleting. It logs again each
// copy that this device has filed and the other had not heard of, deletes the
// rest, and reports whether there is any. The message then needs a new post.
func (tx Tx) Reprieve(m Message) bool {
	known, _ := deleted.Get(tx.State, state.Row(m.ID[:]))
	placed := places.Fields(tx.State, m.ID[:])
	unheard := func(c Copy) bool {
		return c.Folder != Trash && c.Folder != Junk && c.Folder != limbo && slices.ContainsFunc(placed, func(f state.Field) bool {
			return f.Column == string(c.Slot) && f.Device == tx.State.Device && !slices.Contains(known.Places, f.Clock)
		})
	}
	if known.Everywhere || !slices.ContainsFunc(m.Copies, unheard) {
		return false
	}
	for _, c := range m.Copies {
		if !unheard(c) {
			tx.setPlace(m.ID, c.Slot, "")
			continue
		}
		tx.setPlace(m.ID, c.Slot, c.Folder)
		for _, flag := range c.Flags {
			tx.setFlag(m.ID, c, flag, true)
		}
	}
	return true
}
