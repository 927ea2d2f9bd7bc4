package shelf

import (
	"crypto/rand"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Slot tells the copies of one message apart, wherever they are moved.
type Slot string

// The slots of the copies that posts make. One for a named target is "in " and
// its folder, and any that the user makes is random.
const (
	firstSlot    Slot = ""
	sentSlot     Slot = "sent"
	strandedSlot Slot = "stranded"
)

// MaxCopies bounds the copies of one message.
const MaxCopies = 1000

// Copy is a message in one folder.
type Copy struct {
	Slot   Slot     `cbor:"1,keyasint,omitempty"`
	Folder FolderID `cbor:"2,keyasint"`
	Number Number   `cbor:"3,keyasint"`
	Flags  []Flag   `cbor:"4,keyasint,omitempty"`
}

func indexOf(copies []Copy, slot Slot) int {
	return slices.IndexFunc(copies, func(c Copy) bool { return c.Slot == slot })
}

func (m Message) copy(folder FolderID, n Number) (Copy, bool) {
	for _, c := range m.Copies {
		if c.Folder == folder && c.Number == n {
			return c, true
		}
	}
	return Copy{}, false
}

// In reports whether the message has a copy in a folder.
func (m Message) In(folder FolderID) bool {
	return slices.ContainsFunc(m.Copies, func(c Copy) bool { return c.Folder == folder })
}

// Main returns the copy that stands for the message: the first, or of one that
// the user both sent and received, the received one.
func (m Message) Main() Copy {
	if m.Copies[0].Slot == sentSlot && len(m.Copies) > 1 {
		return m.Copies[1]
	}
	return m.Copies[0]
}

func (tx Tx) setPlace(id tism.ID, slot Slot, folder FolderID) {
	places.Set(tx.State, state.Key{Row: id[:], Column: string(slot)}, folder)
}

// Duplicate makes another copy of a message, with the flags of one that it has.
func (tx Tx) Duplicate(m Message, of Copy, to FolderID) (Message, Copy) {
	if len(m.Copies) >= MaxCopies {
		tx.Fail(wire.TooLarge.Errorf("a message may have %d copies at most", MaxCopies))
	}
	slot := Slot(rand.Text()[:12])
	tx.setPlace(m.ID, slot, to)
	for _, flag := range of.Flags {
		tx.setFlag(m.ID, slot, flag, true)
	}
	return tx.refiled(m, slot)
}

// Move puts a copy in a folder. It gets a new number even if it was there.
func (tx Tx) Move(m Message, c Copy, to FolderID) (Message, Copy) {
	if c.Folder == to {
		tx.setPlace(m.ID, c.Slot, "")
		return tx.Duplicate(m, c, to)
	}
	tx.setPlace(m.ID, c.Slot, to)
	return tx.refiled(m, c.Slot)
}

func (tx Tx) refiled(m Message, slot Slot) (Message, Copy) {
	m = tx.refile(m)
	return m, m.Copies[max(indexOf(m.Copies, slot), 0)]
}

// Gather leaves a message in one folder only. One that the user both sent and
// received stays in Sent too.
func (tx Tx) Gather(m Message, in FolderID) Message {
	main := m.Main()
	for _, c := range m.Copies {
		if c.Slot != main.Slot && (c.Slot != sentSlot || c.Folder == in) {
			tx.setPlace(m.ID, c.Slot, "")
		}
	}
	tx.setPlace(m.ID, main.Slot, in)
	return tx.refile(m)
}

// Drop deletes a copy, unless it is its message's last, which takes [Tx.Delete].
// It reports whether it did.
func (tx Tx) Drop(m Message, c Copy) bool {
	if len(m.Copies) > 1 {
		tx.setPlace(m.ID, c.Slot, "")
		tx.refile(m)
	}
	return len(m.Copies) > 1
}

// Delete removes all of the user's copies of messages. Any that comes again is
// judged afresh.
func (tx Tx) Delete(ids []tism.ID) {
	for _, id := range ids {
		m, _ := messages.Get(tx.DB, id[:])
		flagged := func(c Copy) bool { return len(flags.Fields(tx.State, flagRow(id, c.Slot))) > 0 }
		if len(places.Fields(tx.State, id[:])) == 0 && !slices.ContainsFunc(m.Copies, flagged) {
			continue
		}
		var gone []target.EntryID
		for _, p := range m.Posts {
			gone = append(gone, p.Entry)
		}
		deleted.Set(tx.State, state.Row(id[:]), gone)
	}
	tx.Unlist(ids)
}
