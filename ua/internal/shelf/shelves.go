package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// shelves puts the copies of each folder in order of time. It also has the lists
// of messages that are no folder.
const shelves kv.Table[kv.Mark] = "shelves" // blinded folder, time, message, tag of the slot

// Shelved is a copy, found in a list.
type Shelved struct {
	Message
	Copy Copy
	// Place is where it sorts in the list.
	Place kv.Key
}

func (tx Tx) shelf(folder FolderID) kv.Key { return tx.Blind(string(folder)) }

// requestsFrom names one sender's part of Requests, as no folder can be named.
func requestsFrom(sender keys.Address) FolderID { return FolderID("\x00from " + sender) }

// slotTag stands for a slot in a key. It is the same on every device, so that all
// list the copies of a message in one order.
type slotTag [8]byte

func (m Message) tag(slot Slot) (tag slotTag) {
	if slot != firstSlot {
		derived := keys.Secret(m.Key).Derive("slot", []byte(slot))
		copy(tag[:], derived[:])
	}
	return tag
}

func (m Message) place(slot Slot) kv.Key {
	tag := m.tag(slot)
	return kv.Join(m.Posted.Bytes(), m.ID[:], tag[:])
}

// Beside returns a place just before all the copies of a message, or else just after.
func Beside(posted tism.Time, id tism.ID, before bool) kv.Key {
	if before {
		return kv.Join(posted.Bytes(), id[:])
	}
	return kv.Join(posted.Bytes(), id[:], slices.Repeat([]byte{0xff}, len(slotTag{})))
}

// listing is a place in a list.
type listing struct {
	list   FolderID
	posted tism.Time
	slot   Slot
}

func (m Message) inAll() bool { return m.Received && !m.In(Refused) && !m.Gone() }

func (m Message) listings() map[listing]bool {
	all := map[listing]bool{}
	add := func(list FolderID, slot Slot) { all[listing{list, m.Posted, slot}] = true }
	for _, c := range m.Copies {
		add(c.Folder, c.Slot)
	}
	if m.inAll() {
		add(All, firstSlot)
	}
	if _, chat := m.Chat(); !chat && m.In(Inbox) {
		add(Letters, firstSlot)
	}
	for _, p := range m.Posts {
		if p.Verdict.Folder == Requests {
			add(requestsFrom(orAuthor(p.Poster, m.Head.Author).Address), firstSlot)
		}
	}
	for _, list := range m.sentLists() {
		add(list, firstSlot)
	}
	return all
}

func (tx Tx) reshelve(was, now Message) {
	old, fresh := was.listings(), now.listings()
	for l := range old {
		if !fresh[l] {
			shelves.Delete(tx.DB, kv.Join(tx.shelf(l.list), was.place(l.slot)))
		}
	}
	for l := range fresh {
		if !old[l] {
			shelves.Put(tx.DB, kv.Join(tx.shelf(l.list), now.place(l.slot)), kv.Mark{})
		}
	}
}

// Shelved returns what a folder has within a range of places.
func (tx Tx) Shelved(folder FolderID, r kv.Range) (found []Shelved) {
	if r.Prefix = tx.shelf(folder); r.After != nil {
		r.After = kv.Join(r.Prefix, r.After)
	}
	for key := range shelves.Scan(tx.DB, r) {
		place := key[len(r.Prefix):]
		end := len(place) - len(slotTag{})
		m, ok := tx.get(place[end-len(tism.ID{}) : end])
		if !ok {
			continue
		}
		c := m.Main()
		if at := slices.IndexFunc(m.Copies, func(c Copy) bool { return c.Folder == folder && m.tag(c.Slot) == slotTag(place[end:]) }); at >= 0 {
			c = m.Copies[at]
		}
		found = append(found, Shelved{m, c, place})
	}
	return found
}

// PlaceBefore returns the place just before a folder's last so many messages,
// or nil if it has no more than those.
func (tx Tx) PlaceBefore(folder FolderID, last int) kv.Key {
	prefix, seen := tx.shelf(folder), 0
	for key := range shelves.Scan(tx.DB, kv.Range{Prefix: prefix, Backward: true}) {
		if seen++; seen > last {
			return key[len(prefix):]
		}
	}
	return nil
}

// ArrivedIn returns a folder's messages that came after a number, in order.
func (tx Tx) ArrivedIn(folder FolderID, after kv.Key) (found []Shelved) {
	for _, id := range arrivals.Scan(tx.DB, kv.Range{After: after}) {
		m, _ := tx.get(id[:])
		if at := slices.IndexFunc(m.Copies, func(c Copy) bool { return c.Folder == folder }); at >= 0 {
			found = append(found, Shelved{m, m.Copies[at], m.place(firstSlot)})
		} else if folder == All && m.inAll() {
			found = append(found, Shelved{m, m.Main(), m.place(firstSlot)})
		}
	}
	slices.SortFunc(found, func(a, b Shelved) int { return slices.Compare(a.Place, b.Place) })
	return found
}
