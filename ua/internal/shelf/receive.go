package shelf

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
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
	Fit  Fit
}

// personal reports whether the post came to where people write to the user in
// person, so that a reply invite in it is meant for the user.
func (tx Tx) personal(a Arrival) bool { return tx.Self.IsInbox(a.In.Access) || a.In.Contact != "" }

// Receive lists a post and files it. It reports whether the entry is spent: it
// brought only a mailbox to write to, an empty folder or an undue alert, and can be removed.
func (tx Tx) Receive(a Arrival) (spent bool) {
	if !tx.Enter(a.Item) {
		return false
	}
	own, gateway := tx.Self.IsOwn(a.In.Access), tx.personal(a) && tx.isGateway(a.Sender)
	id, p := a.Item.Entry.Pointer.TISM, post{Entry: a.Item.Entry.ID()}
	if a.Sender != a.Author {
		p.Poster = &a.Sender
	}
	if a.Filing != nil && (own || gateway && tx.mayFile(a)) {
		p.Filing, p.Verdict.Folder = a.Filing, tx.filedIn(a.Filing.Folder)
	}
	if a.Type == tism.Welcome && a.Item.TISM.Size == 0 && (tx.personal(a) || p.Filing != nil) {
		if p.Filing == nil {
			tx.welcome(a)
		}
		return true
	}
	switch {
	case p.Filing != nil && a.Origin == tism.Alert && tx.undue(id, a.MessageID, p.Filing.Received):
		return true
	case p.Filing != nil:
	case own && len(a.Recipients) > 0:
		p.Recipients, p.Carriage, p.Verdict.Folder = a.Recipients, a.Carriage, Sent
	case own:
		p.Kept, p.Verdict.Folder = a.Poster != nil, Inbox
	case gateway && a.Envelope != nil:
		p.DeliveredTo, p.Verdict.Folder = a.Envelope.To, tx.sortInternetMail(a)
	default:
		p.Passage = tx.passageOf(a)
		if p.Board = boardOf(a); a.In.Shared() {
			p.Shared = IDOf(a.In.Title.Name)
		}
		p.Mine = a.In.Shared() && tx.Self.Is(a.Sender.Address) && tx.Trust(a.Sender) == people.Verified
		if p.Verdict = tx.judge(a); p.Verdict.Folder == Requests && tx.personal(a) {
			p.Reply = people.OfferIn(a.Item, a.Post)
		}
	}
	if a.Fit == MayFit && wanted(p.Verdict.Folder) {
		unvetted.Put(tx.DB, kv.Join(id[:], p.Entry[:]), a.In.ID)
	}
	was, _ := tx.get(id[:])
	m := was
	m.ID, m.Key, m.Head, m.Size, m.Posts = id, a.Key, a.Head, a.Item.TISM.Size, append(slices.Clip(m.Posts), p)
	if m = tx.put(was, m); p.Filing != nil && m.IsAlert() {
		alerts.Put(tx.DB, tx.alertKey(m), p.Filing.Received)
	}
	tx.noteForWatches(a, p)
	return false
}

// filedIn returns the folder that a filing names, by its ID or by the name that
// it is made with if need be.
func (tx Tx) filedIn(lasting string) FolderID {
	id := FolderID(lasting)
	if _, known := folders.Get(tx.State, state.Row(id)); !known {
		id = IDOf(lasting)
	}
	if id == "" || id == All || id[0] == 0 {
		return Inbox
	}
	tx.expectFolder(id, lasting)
	return id
}

// sortInternetMail returns the folder for what the gateway has taken in. Every
// device comes to the same one, so only a refusal needs to be logged.
func (tx Tx) sortInternetMail(a Arrival) FolderID {
	entry := a.Item.Entry
	switch {
	case tx.BlockedAt(keys.Address(strings.ToLower(a.From)), entry.Time):
		verdicts.Init(tx.State, verdictKey(entry.Pointer.TISM, entry.ID()), verdict{Folder: Refused})
		return Refused
	case a.Envelope.Junk:
		return Junk
	}
	return Inbox
}

// judge logs where a post belongs, and what it says of its sender, unless another
// device has or it is the usual. So all agree, even if contacts or peers have changed since.
func (tx Tx) judge(a Arrival) verdict {
	key := verdictKey(a.Item.Entry.Pointer.TISM, a.Item.Entry.ID())
	if logged, ok := verdicts.Get(tx.State, key); ok {
		// The user may have left its target, and come back under another name.
		if now := IDOf(a.In.Title.Name); now != "" && logged.Folder != now && !slices.Contains(standard, logged.Folder) {
			logged.Folder = now
			verdicts.Set(tx.State, key, logged)
		}
		return logged
	}
	if v, usual := tx.judgeAsUsual(a); usual {
		return v
	}
	v := verdict{Folder: tx.folderFor(a), Verified: tx.Trust(a.Author) == people.Verified}
	if verdicts.Init(tx.State, key, v); v.Folder != Refused {
		tx.Meet(a.Author)
		tx.Meet(a.Sender)
	} else if tx.Trust(a.Sender) == people.Verified {
		tx.Sight(a.Sender.Address, a.Sender.Identity.Root)
	}
	if wanted(v.Folder) && tx.personal(a) {
		tx.TakeOffer(a.Sender.Address, people.OfferIn(a.Item, a.Post))
		tx.CameBy(a.Sender.Address, a.In.ID)
	}
	return v
}

// folderFor is the rule of who reaches the inbox.
func (tx Tx) folderFor(a Arrival) FolderID {
	sender, standing := tx.Trust(a.Sender), tx.Standing(a.Sender.Address)
	switch {
	case sender == people.Forged, tx.Trust(a.Author) == people.Forged, tx.Shuns(a.Sender), a.Fit == Misfit:
		return Refused
	case a.In.Title.Name != "":
		return IDOf(a.In.Title.Name)
	case sender != people.Verified:
		return Requests
	case tx.Self.IsInbox(a.In.Access) && !a.Near && standing != people.Accepted:
		return Requests
	}
	return Inbox
}

// welcome takes the mailbox that someone gives the user on accepting them.
func (tx Tx) welcome(a Arrival) {
	if tx.SeeIdentity(a.Sender.Address, a.Sender.Identity); tx.folderFor(a) == Inbox {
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
		refused := post{Entry: item.Entry.ID(), Verdict: verdict{Folder: Refused}}
		tx.put(Message{}, Message{ID: id, Head: tism.Head{Summary: summary}, Size: item.TISM.Size, Unreadable: true, Posts: []post{refused}})
	}
}
