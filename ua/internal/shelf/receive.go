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
	id := a.Item.Entry.Pointer.TISM
	m, _ := messages.Get(tx.DB, id[:])
	folder, own := Sent, a.In.Access == tx.Self.Own
	if !own || len(a.Recipients) == 0 {
		folder = tx.folderFor(a)
	}
	if own {
		a.Sender = a.Author // To keep a message is not to pass it on.
	}
	if r := rank(a, folder); r > m.Rank || r == m.Rank && a.Item.Entry.Time < m.Posted {
		m.ID, m.Key, m.Head, m.Size = id, a.Key, a.Head, a.Item.TISM.Size
		m.Sender, m.Posted, m.Rank, m.Reply = a.Sender, a.Item.Entry.Time, r, nil
		if folder == Requests && tx.personal(a) {
			m.Reply = people.OfferIn(a.Item, a.Post)
		}
	}
	if folder == Sent {
		m.Recipients, m.Folders = a.Recipients, filing{Folders: m.Folders}.with(Sent).Folders
	} else {
		m.Received, m.Folders = m.Received || len(m.Recipients) == 0 || wanted(folder), tx.judge(m, a, folder)
	}
	tx.put(m)
	return false
}

// rank orders the copies of one message. The best is shown, and answered: the
// user's own, then one that was let in, and among equals the author's own post.
func rank(a Arrival, folder Folder) int {
	r := 6
	switch folder {
	case Refused:
		r = 2
	case Requests:
		r = 4
	case Sent:
		r = 8
	}
	if a.Sender == a.Author {
		r++
	}
	return r
}

// judge logs where a copy puts its message, and what it says of its sender,
// unless another device has. It returns the message's folders.
func (tx Tx) judge(m Message, a Arrival, folder Folder) []Folder {
	row, entry := state.Row(m.ID[:]), markOf(a.Item.Entry.ID())
	f, logged := filings.Get(tx.State, row)
	if slices.Contains(f.Judged, entry) {
		return f.Folders
	}
	if len(f.Folders) == 0 {
		f.Folders, f.Verified = m.Folders, tx.Trust(a.Author) == people.Verified
	}
	f = f.with(folder)
	if f.Judged = append(f.Judged[max(0, len(f.Judged)+1-maxJudged):], entry); logged {
		filings.Set(tx.State, row, f)
	} else {
		filings.Init(tx.State, row, f)
	}
	if folder != Refused {
		tx.Meet(a.Author)
		tx.Meet(a.Sender)
	}
	if wanted(folder) && tx.personal(a) {
		tx.TakeOffer(a.Sender.Address, people.OfferIn(a.Item, a.Post))
		tx.CameBy(a.Sender.Address, a.In.ID)
	}
	return f.Folders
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
