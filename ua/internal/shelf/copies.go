package shelf

import (
	"crypto/rand"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Slot tells the copies of one message apart, wherever they are moved.
type Slot string

// The slots of the copies that posts make. One for a named target is namedSlot and
// its folder. Any that the user makes is random, and then the origin of what it is
// made from.
const (
	firstSlot    Slot = ""
	sentSlot     Slot = "sent"
	strandedSlot Slot = "stranded"
	namedSlot    Slot = "in "
)

// origin returns the slot in a named target that a copy stems from, or the first.
func (s Slot) origin() Slot {
	if at := strings.Index(string(s), string(namedSlot)); at >= 0 {
		return s[at:]
	}
	return firstSlot
}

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
	if m.Copies[0].Slot == sentSlot && !m.Last() {
		return m.Copies[1]
	}
	return m.Copies[0]
}

func (tx Tx) setPlace(id tism.ID, slot Slot, folder FolderID) {
	places.Set(tx.State, state.Key{Row: id[:], Column: string(slot)}, folder)
}

// Duplicate makes another copy of a message, with the flags of one that it has.
func (tx Tx) Duplicate(m Message, of Copy, to FolderID) Copy {
	if len(m.Copies) >= MaxCopies {
		tx.Fail(wire.TooLarge.Errorf("a message may have %d copies at most", MaxCopies))
	}
	if of.Folder == Requests && to != Requests {
		// Accepting the sender would take it along, where its client is about to delete it.
		tx.setPlace(m.ID, of.Slot, Requests)
	}
	slot := Slot(rand.Text()[:12]) + of.Slot.origin()
	tx.setPlace(m.ID, slot, to)
	for _, flag := range of.Flags {
		tx.setFlag(m.ID, Copy{Slot: slot, Folder: to}, flag, true)
	}
	return tx.refiled(m, slot)
}

// Move puts a copy in a folder. It gets a new number even if it was there.
func (tx Tx) Move(m Message, c Copy, to FolderID) Copy {
	if c.Folder == to {
		tx.setPlace(m.ID, c.Slot, "")
		return tx.Duplicate(m, c, to)
	}
	tx.carry(m, c, to)
	return tx.refiled(m, c.Slot)
}

// carry logs a move, in which a copy keeps its flags.
func (tx Tx) carry(m Message, c Copy, to FolderID) {
	tx.setPlace(m.ID, c.Slot, to)
	there, marked := Copy{Slot: c.Slot, Folder: to}, Deleted.In(c.Flags)
	if filing := m.Posts[0].Filing; filing != nil && c.Slot == firstSlot {
		there.Flags = soundFlags(filing.Flags)
	}
	if Deleted.In(tx.flagsOf(m.ID, there, 0)) != marked {
		tx.setFlag(m.ID, there, Deleted, marked)
	}
}

func (tx Tx) refiled(m Message, slot Slot) Copy {
	m = tx.refile(m)
	return m.Copies[max(indexOf(m.Copies, slot), 0)]
}

// Gather leaves a message in one folder only. One that the user both sent and
// received stays in Sent too.
func (tx Tx) Gather(m Message, in FolderID) {
	main := m.Main()
	for _, c := range m.Copies {
		if c.Slot != main.Slot && (c.Slot != sentSlot || c.Folder == in) {
			tx.setPlace(m.ID, c.Slot, "")
		}
	}
	tx.carry(m, main, in)
	tx.refile(m)
}
