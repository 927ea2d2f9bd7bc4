package shelf

import (
	"fmt"
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// Arrival is a post that has been opened, and whose signatures hold.
type Arrival struct {
	In   replica.Held
	Item target.Item
	target.Post
	// Near says that the sender is a colleague, or at a configured peer.
	Near bool
}

// personal reports whether the post came to where people write to the user in
// person, so that a reply invite in it is meant for the user.
func (tx Tx) personal(a Arrival) bool { return a.In.Access == tx.Self.Inbox || a.In.Contact != "" }

// Receive lists a post and files it. It reports whether the entry is spent: it
// brought only a mailbox to write to, and can be removed.
func (tx Tx) Receive(a Arrival) (spent bool) {
	if !tx.Enter(a.Item) {
		return false
	}
	if a.Type == tism.Welcome && a.Item.TISM.Size == 0 && tx.personal(a) {
		tx.welcome(a)
		return true
	}
	m, err := tx.Message(a.Item.Entry.Pointer.TISM)
	known := err == nil
	// A good copy takes the place of one that came by a way that was refused.
	if !known || slices.Equal(m.Folders, []Folder{Refused}) && tx.folderFor(a) != Refused {
		m.ID, m.Key, m.Head, m.Size = a.Item.Entry.Pointer.TISM, a.Key, a.Head, a.Item.TISM.Size
		m.Sender, m.Posted, m.Reply, m.Folders = a.Sender, a.Item.Entry.Time, nil, nil
	}
	if a.In.Access == tx.Self.Own && len(a.Recipients) > 0 {
		m.Recipients, m.Folders = a.Recipients, append([]Folder{Sent}, m.Folders...)
	} else {
		tx.file(&m, a, known)
	}
	tx.put(m)
	return false
}

// file decides where a received message goes. The first device to see it logs
// that, so the others agree even if contacts or peers have changed by the time
// that they look.
func (tx Tx) file(m *Message, a Arrival, known bool) {
	folder, row := tx.folderFor(a), state.Row(m.ID[:])
	wanted := folder != Refused && folder != Requests
	if len(m.Folders) > 0 && (m.Received || !wanted) {
		return // It has its place, and a second copy does not move it.
	}
	m.Received, m.Folders = true, append(m.Folders, folder)
	first := filing{Folders: m.Folders, Verified: tx.Trust(a.Author) == people.Verified}
	logged, exists := filings.Get(tx.State, row)
	fresh := len(logged.Folders) == 0 || known && slices.Equal(logged.Folders, []Folder{Refused})
	if !exists {
		filings.Init(tx.State, row, first)
	} else if fresh {
		filings.Set(tx.State, row, first)
	}
	if folder == Refused {
		return
	}
	if fresh {
		tx.Meet(a.Author)
		tx.Meet(a.Sender)
	}
	if !tx.personal(a) {
		return
	}
	if m.Reply = people.OfferIn(a.Item, a.Post); wanted && fresh {
		tx.TakeOffer(a.Sender.Address, m.Reply)
		tx.CameBy(a.Sender.Address, a.In.ID)
		m.Reply = nil
	}
}

// folderFor is the rule of who reaches the inbox.
func (tx Tx) folderFor(a Arrival) Folder {
	sender, standing := tx.Trust(a.Sender), tx.Standing(a.Sender.Address)
	switch {
	case sender == people.Forged, tx.Trust(a.Author) == people.Forged, standing == people.Blocked:
		return Refused
	case a.In.Title.Name != "":
		return Folder(a.In.Title.Name)
	case sender != people.Verified:
		return Requests
	case a.In.Access == tx.Self.Inbox && !a.Near && standing != people.Accepted:
		return Requests
	}
	return Inbox
}

// welcome takes the mailbox that someone gives the user on accepting them.
func (tx Tx) welcome(a Arrival) {
	if tx.folderFor(a) == Inbox {
		tx.Meet(a.Sender)
		tx.TakeOffer(a.Sender.Address, people.OfferIn(a.Item, a.Post))
	}
}

// Refuse lists an item that does not open, or whose signatures fail. It takes up
// quota, so the user must be able to see it and delete it; and it goes under its
// entry's ID, so that it cannot spoil a good copy of its TISM.
func (tx Tx) Refuse(item target.Item, why error) {
	id := tism.ID(item.Entry.ID())
	if tx.EnterAs(item, id) {
		summary := tism.Summary{Type: tism.Text, Subject: "(refused)", Preview: fmt.Sprintf("This entry was refused: %.150v.", why)}
		tx.put(Message{
			ID: id, Head: tism.Head{Summary: summary}, Size: item.TISM.Size, Posted: item.Entry.Time,
			Received: true, Unreadable: true, Folders: []Folder{Refused},
		})
	}
}
