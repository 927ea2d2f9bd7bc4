package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// shelves puts the copies of each folder in order of time. It also has the lists
// of messages that are no folder.
const shelves kv.Table[kv.Mark] = "shelves" // blinded folder, time, message, number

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

func (m Message) place(n Number) kv.Key { return kv.Join(m.Posted.Bytes(), m.ID[:], n.bytes()) }

// listing is a place in a list.
type listing struct {
	list   FolderID
	posted tism.Time
	number Number
}

func (m Message) listings() (all []listing) {
	add := func(list FolderID, n Number) { all = append(all, listing{list, m.Posted, n}) }
	for _, c := range m.Copies {
		add(c.Folder, c.Number)
	}
	if m.Received && !m.In(Refused) {
		add(All, 0)
	}
	for _, p := range m.Posts {
		if p.Verdict.Folder == Requests {
			add(requestsFrom(orAuthor(p.Poster, m.Head.Author).Address), 0)
		}
	}
	for _, list := range m.sentLists() {
		add(list, 0)
	}
	return all
}

func (tx Tx) reshelve(was, now Message) {
	old, fresh := was.listings(), now.listings()
	for _, l := range old {
		if !slices.Contains(fresh, l) {
			shelves.Delete(tx.DB, kv.Join(tx.shelf(l.list), was.place(l.number)))
		}
	}
	for _, l := range fresh {
		if !slices.Contains(old, l) {
			shelves.Put(tx.DB, kv.Join(tx.shelf(l.list), now.place(l.number)), kv.Mark{})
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
		end := len(place) - numberSize
		m, ok := messages.Get(tx.DB, place[end-len(tism.ID{}):end])
		if !ok {
			continue
		}
		c, ok := m.copy(folder, numberAt(key))
		if !ok {
			c = m.Main()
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
		m, _ := messages.Get(tx.DB, id[:])
		if at := slices.IndexFunc(m.Copies, func(c Copy) bool { return c.Folder == folder }); at >= 0 {
			found = append(found, Shelved{m, m.Copies[at], m.place(0)})
		} else if folder == All && m.Received && !m.In(Refused) {
			found = append(found, Shelved{m, m.Main(), m.place(0)})
		}
	}
	slices.SortFunc(found, func(a, b Shelved) int { return slices.Compare(a.Place, b.Place) })
	return found
}
