package outbox

import (
	"cmp"
	"fmt"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Recipient is one place that a message is to go: a person, or a target.
type Recipient struct {
	// Label is what the user is shown. It is never a secret.
	Label   string
	Address keys.Address
	Invite  target.Invite
}

// Way is how to post to a recipient.
type Way struct {
	*target.Access
	Home keys.Domain
	// Lasting is set if no look-up could improve on it.
	Lasting bool
}

// WayTo returns the way to a recipient, if one is known.
func (tx Tx) WayTo(r Recipient) (Way, bool) {
	route, lasting := &target.Route{Invite: r.Invite}, true
	if r.Address != "" {
		route, lasting = tx.RouteTo(r.Address)
	} else if t, held := tx.Held(r.Invite.Target); held && t.Posts() {
		return Way{t.Access, t.Home, true}, true
	} else if charter, ok := tx.Charter(r.Invite.Target); ok {
		route.Descriptor = charter.Descriptor
	} else {
		route = nil
	}
	if route == nil {
		return Way{}, false
	}
	access, err := tx.Self.Unlock(route.Invite.Target, route.Descriptor, route.Invite.Secrets())
	return Way{access, route.Invite.Home, lasting && err == nil}, err == nil
}

// Enqueue makes the deliveries of a message: the user's own copy of a new one,
// and one for each recipient. Waiting says why there is no way to some of them.
func (tx Tx) Enqueue(message replica.Sealed, to []Recipient, waiting map[Recipient]error) []Ref {
	var refs []Ref
	if !message.PassedOn {
		refs = append(refs, tx.keepOwn(message, target.Box{Recipients: labels(to)}))
	}
	for _, r := range to {
		if r.Address != "" && tx.Standing(r.Address) == people.Stranger {
			tx.AdmitRequests(r.Address)
		}
		d := Delivery{Note: Note{To: r.Label, Address: r.Address}, Invite: r.Invite}
		if err := waiting[r]; err != nil {
			d.Reason = wire.AsError(err)
		}
		refs = append(refs, tx.add(message, d))
	}
	return refs
}

// labels names recipients, as many as a box has room for.
func labels(all []Recipient) []string {
	var named []string
	room := target.MaxBox / 2
	for i, r := range all {
		if room -= len(r.Label); room < 0 {
			return append(named, fmt.Sprintf("and %d more", len(all)-i))
		}
		named = append(named, r.Label)
	}
	return named
}

// Welcome accepts someone whose key is pinned, admits their requests, and tells
// them of the mailbox that they are given.
func (tx Tx) Welcome(address keys.Address) {
	tx.AdmitRequests(address)
	if !tx.Accept(address) {
		return
	}
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Welcome}, Created: tx.Self.Now(), Body: strings.NewReader("")}
	sealed, err := tx.Self.SealSmall(draft, tism.NewKey())
	if tx.Fail(err); err == nil {
		tx.add(sealed, Delivery{Note: Note{To: string(address), Address: address, Silent: true}})
	}
}

// Keep makes a message that would expire with its target last, by posting it to
// the user's own.
func (tx Tx) Keep(m shelf.Message) {
	if t, ok := tx.TISM(m.ID); ok {
		tx.LogOrigin(m)
		tx.keepOwn(replica.Sealed{ID: m.ID, TISM: t, Key: m.Key, Summary: m.Head.Summary, PassedOn: true}, target.Box{})
	}
}

// keepOwn files a message of the user's in their own target: here at once, and
// through the outbox for their other devices.
func (tx Tx) keepOwn(message replica.Sealed, box target.Box) Ref {
	self := tx.Self
	item, err := self.Post(self.Own, message, box)
	opened, unopened := message.TISM.Open(message.Key)
	if tx.Fail(cmp.Or(err, unopened)); tx.DB.Err() != nil {
		return Ref{}
	}
	if box.Key = message.Key; message.PassedOn {
		box.Poster = &self.Certificate
	}
	if !self.SendOnly() {
		own, _ := tx.Held(self.Own.ID)
		tx.Receive(shelf.Arrival{In: own, Item: item, Post: target.Post{Opened: opened, Box: box, Sender: self.Certificate}})
	}
	d := Delivery{Own: true, Entry: &item.Entry, Home: self.Domain()}
	if message.PassedOn {
		d.To = "your other devices" // With a label, its failure gets a notice.
	}
	return tx.add(message, d)
}

// add puts a message in the outbox, and makes its entry if it can.
func (tx Tx) add(message replica.Sealed, d Delivery) Ref {
	const maxSubject = 200
	subject := cmp.Or(message.Summary.Subject, message.Summary.Preview)
	d.Ref, d.Subject = Ref{message.ID, newSlot(tx.Self.Now())}, strings.ToValidUTF8(subject[:min(len(subject), maxSubject)], "")
	d.Status, d.Key, d.PassedOn = wire.Local, message.Key, message.PassedOn
	if tx.Retain(d.key(), message.TISM); d.Entry == nil {
		tx.address(&d, message.TISM)
	}
	tx.save(d)
	return d.Ref
}

// address makes a delivery's entry, once and for all, if the way is known.
func (tx Tx) address(d *Delivery, t *tism.TISM) {
	way, ok := tx.WayTo(d.Recipient())
	if !ok {
		return
	}
	item, err := tx.Self.Post(way.Access, replica.Sealed{TISM: t, Key: d.Key, PassedOn: d.PassedOn}, target.Box{Reply: tx.ReplyRoute(d.Address)})
	if tx.Fail(err); err == nil {
		d.Entry, d.EntryID, d.Home, d.Target, d.Reason = &item.Entry, item.Entry.ID(), way.Home, way.ID, nil
	}
}
