package people

import (
	"cmp"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const (
	// replyTo has the mailboxes that people have given the user; inboxes has
	// their public ones.
	replyTo state.Table[Offer] = "reply-to" // address
	inboxes state.Table[Offer] = "inbox"    // address
)

// Offer is a mailbox at which someone takes the user's mail.
type Offer struct {
	// Route is absent once the mailbox has turned out to be closed.
	Route *target.Route `cbor:"1,keyasint,omitempty"`
	// Since is the time of the entry that brought it. A later one replaces it.
	Since tism.Time `cbor:"2,keyasint,omitempty"`
	// Root is who gave it. It counts only while that root is the pinned one.
	Root keys.Public `cbor:"3,keyasint"`
	// Generation is that of the keys that gave it, and must be the latest known.
	// Absent, it is the first.
	Generation keys.Generation `cbor:"4,keyasint,omitempty"`
}

// OfferIn returns the offer that a post makes, or nil.
func OfferIn(item target.Item, post target.Post) *Offer {
	if post.Reply == nil {
		return nil
	}
	return &Offer{Route: post.Reply, Since: item.Entry.Time, Root: post.Sender.Identity.Root, Generation: post.Sender.Identity.Generation}
}

// offerOf returns the latest offer under any of someone's addresses. Their mailboxes move
// with them, so its route leads to the present one's agent.
func (tx Tx) offerOf(table state.Table[Offer], address keys.Address) Offer {
	all := tx.Addresses(address)
	best, _ := table.Get(tx.State, state.Row(all[0]))
	for _, former := range all[1:] {
		o, _ := table.Get(tx.State, state.Row(former))
		if pin, _ := tx.Pinned(all[0]); o.Root == pin && (best.Root != pin || cmp.Or(cmp.Compare(o.Generation, best.Generation), cmp.Compare(o.Since, best.Since)) > 0) {
			best = o
		}
	}
	if best.Route != nil && (len(all) > 1 || tx.lastStep(all[0]).Serial > 0) {
		best.Route.Invite.Home = all[0].Domain()
	}
	return best
}

// TakeOffer makes an offer, which may be nil, the way to someone.
func (tx Tx) TakeOffer(from keys.Address, o *Offer) {
	from = tx.Present(from)
	old := tx.offerOf(replyTo, from)
	if o == nil || old.Root == o.Root && max(1, old.Generation) >= o.Generation && (old.Generation > o.Generation || old.Since >= o.Since || old.Route != nil && old.Route.Invite == o.Route.Invite) {
		return
	}
	if access, err := o.Route.Unlock(); err == nil && access.Posts() {
		replyTo.Set(tx.State, state.Row(from), *o)
	}
}

// Bounced drops someone's offer if it is of a target that is closed or gone, so
// that the next message goes by their card.
func (tx Tx) Bounced(address keys.Address, from target.ID) {
	if o := tx.offerOf(replyTo, address); o.Route != nil && o.Route.Invite.Target == from {
		tx.dropOffer(address)
	}
}

func (tx Tx) dropOffer(address keys.Address) {
	for _, each := range tx.Addresses(address) {
		if o, _ := replyTo.Get(tx.State, state.Row(each)); o.Route != nil {
			o.Route = nil
			replyTo.Set(tx.State, state.Row(each), o)
		}
	}
}

// TakeCard pins a card's root key on first use, and stops at a changed one.
func (tx Tx) TakeCard(card target.Card) error {
	row, root := state.Row(card.Address), card.Identity.Root
	tx.pinFirst(card.Address, root)
	if pin, _ := tx.Pinned(card.Address); pin != root {
		return &KeyChangedError{card.Address, pin, root}
	}
	if tx.SeeIdentity(card.Address, card.Identity); card.Identity.Generation < tx.Latest(card.Address) {
		return wire.Unavailable.Errorf("the server of %s shows keys that they have replaced", card.Address)
	}
	tx.reseal(card.Address)
	if old, _ := inboxes.Get(tx.State, row); old.Root != root || old.Route == nil || old.Route.Invite != card.Inbox.Invite {
		inboxes.Set(tx.State, row, Offer{Route: &card.Inbox, Root: root, Generation: card.Identity.Generation})
	}
	return nil
}

// RouteTo returns the best way to someone that needs no look-up. It is lasting
// if they gave it to the user; their public inbox is not, since their card may
// have changed.
func (tx Tx) RouteTo(address keys.Address) (route *target.Route, lasting bool) {
	if self := tx.Self; self.Is(address) && !self.SendOnly() {
		own, err := self.Inbox.Route(self.Domain())
		tx.Fail(err)
		return &own, true
	}
	address = tx.Present(address)
	pin, _ := tx.Pinned(address)
	for _, table := range []state.Table[Offer]{replyTo, inboxes} {
		if o := tx.offerOf(table, address); o.Route != nil && o.Root == pin && max(1, o.Generation) >= tx.Latest(address) {
			return o.Route, table == replyTo
		}
	}
	return nil, false
}
