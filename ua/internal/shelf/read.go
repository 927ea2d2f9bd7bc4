package shelf

import (
	"crypto/rand"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
	"example.org/ums/ua/internal/transcript"
)

// Chat is read a page at a time, and one field says so of the whole page. It names
// each message: a time up to which all is read would also cover what comes late.
const (
	pages state.Table[page] = "read" // random
	// paged has all that pages say, whether or not the message is here yet.
	paged kv.Table[kv.Mark] = "paged" // stub, blinded slot
)

// maxPage bounds the messages of a page.
const maxPage = 1000

// stub is the start of a message's ID: its time, and enough of its hash.
type stub [16]byte

// page says that some messages' copies in one slot are Seen, unless a field of the
// copy's own says otherwise.
type page struct {
	Slot     Slot   `cbor:"1,keyasint,omitempty"`
	Messages []stub `cbor:"2,keyasint"`
}

func (tx Tx) pagedKey(s stub, slot Slot) kv.Key { return kv.Join(s[:], tx.Blind(string(slot))[:8]) }

// MarkRead flags those of some messages that are in a conversation as Seen there.
func (tx Tx) MarkRead(in transcript.Name, ids []tism.ID) {
	bySlot := map[Slot][]stub{}
	for _, id := range ids {
		m, _ := tx.get(id[:])
		switch part, ok := m.Part(in); {
		case !ok || Seen.In(part.Copy.Flags):
		case tx.pageable(m, part.Copy):
			bySlot[part.Copy.Slot] = append(bySlot[part.Copy.Slot], stub(id[:]))
		default:
			tx.ChangeFlags(m, part.Copy, FlagChange{Add: []Flag{Seen}})
		}
	}
	for slot, stubs := range bySlot {
		for some := range slices.Chunk(stubs, maxPage) {
			pages.Set(tx.State, state.Row(rand.Text()[:16]), page{slot, some})
			tx.takePage(page{slot, some})
		}
	}
}

// pageable reports whether a page would have its effect on a copy.
func (tx Tx) pageable(m Message, c Copy) bool {
	_, flagged := flags.Field(tx.State, state.Key{Row: flagRow(m.ID, c.Slot), Column: flagColumn(Seen, c.Folder)})
	return !flagged && tx.freshSince(m) == 0
}

func (tx Tx) takePage(p page) {
	for _, s := range p.Messages {
		paged.Put(tx.DB, tx.pagedKey(s, p.Slot), kv.Mark{})
		for _, m := range slices.Collect(tx.scan(s[:])) {
			tx.refile(m)
		}
	}
}

// onPage reports whether a page says that a copy is Seen.
func (tx Tx) onPage(id tism.ID, slot Slot) bool {
	return paged.Any(tx.DB, id[:len(stub{})]) && paged.Has(tx.DB, tx.pagedKey(stub(id[:]), slot))
}
