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

// Addressing says where a message is to go.
type Addressing struct {
	To    []Recipient
	Found Findings
	// ReturnPath is the envelope's sender in internet mail.
	ReturnPath string
}

// plan is the deliveries of a message, before they are in the outbox.
type plan struct {
	TISM       *tism.TISM `cbor:"1,keyasint"`
	Deliveries []Delivery `cbor:"2,keyasint"`
	// Recipients and Carriage are as the user's own copy has them.
	Recipients []string        `cbor:"3,keyasint,omitempty"`
	Carriage   target.Carriage `cbor:"4,keyasint,omitempty"`
}

// Enqueue makes the deliveries of a message: the user's own copy of a new one that
// will not come back, and one for each recipient or each member or leg that it stands for.
func (tx Tx) Enqueue(message replica.Sealed, a Addressing) []Delivery {
	p := tx.plan(message, a)
	tx.carryOut(p)
	return p.Deliveries
}

func (tx Tx) plan(message replica.Sealed, a Addressing) plan {
	p := plan{TISM: message.TISM, Recipients: labels(a.To), Carriage: tx.carriageTo(a)}
	add := func(d Delivery, found Finding) { p.Deliveries = append(p.Deliveries, tx.prepare(message, d, found)) }
	uncopied := !message.PassedOn && tx.comesBack(a.To)
	if !message.PassedOn && !uncopied && !tx.SavedAlready(message.Summary, message.TISM.Size) {
		item, err := tx.Self.Post(tx.Self.Own, message, target.Box{Recipients: p.Recipients, Carriage: p.Carriage})
		if tx.Fail(err); err == nil {
			add(Delivery{Own: true, Entry: &item.Entry, Home: tx.Self.Domain()}, Finding{})
		}
	}
	reached := map[destination]bool{}
	for _, given := range a.To {
		for _, leg := range a.Found[given].Legs {
			if to := tx.destinationOf(leg.Recipient); !reached[to] {
				reached[to] = true
				add(tx.deliveryTo(leg.Recipient, ""), Finding{Err: leg.Err})
			}
		}
		for _, r := range a.Found[given].stand(given) {
			// Sealed mail for name+a and name+b is for one person.
			person := tx.destinationOf(r)
			if _, sealed := tx.WayTo(r); sealed && reached[person] {
				continue
			}
			reached[person] = true
			d := tx.deliveryTo(r, a.ReturnPath)
			d.Uncopied = uncopied
			add(d, a.Found[r])
		}
	}
	return p
}

func (tx Tx) carryOut(p plan) {
	for _, d := range p.Deliveries {
		if d.Own {
			message := replica.Sealed{ID: d.Message, TISM: p.TISM, Key: d.Key}
			tx.FileOwn(message, target.Box{Recipients: p.Recipients, Carriage: p.Carriage}, target.Item{Entry: *d.Entry, TISM: p.TISM})
		}
		tx.enter(d, p.TISM)
	}
}

func (tx Tx) deliveryTo(r Recipient, returnPath string) Delivery {
	if r = tx.presentOf(r); r.Address != "" && tx.Standing(r.Address) == people.Stranger {
		tx.AdmitRequests(r.Address)
	}
	return Delivery{Note: Note{To: r.Label, Address: r.Address}, Invite: r.Invite, Mailbox: r.Mailbox, ReturnPath: returnPath, Passage: r.Passage}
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
	address = tx.Present(address)
	tx.AdmitRequests(address)
	if !tx.Accept(address) {
		return
	}
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Welcome}, Created: tx.Self.Now(), Body: strings.NewReader("")}
	sealed, err := tx.Self.SealSmall(draft, tism.NewKey())
	if tx.Fail(err); err == nil {
		tx.add(sealed, Delivery{Note: Note{To: string(address), Address: address, Silent: true}, Mailbox: string(address)}, Finding{})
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

// Rescue must precede a removal from another of the user's devices. It keeps each
// message that this device has filed without that one's knowing, and has the
// body of.
func (tx Tx) Rescue(removal target.Entry, hasLarge func(tism.ID) bool) {
	for _, id := range tx.Orphans(removal) {
		if m, err := tx.Message(id); err == nil {
			tx.rescue(m, hasLarge)
		}
	}
}

func (tx Tx) rescue(m shelf.Message, hasLarge func(tism.ID) bool) {
	if !m.Unreadable && (m.Size <= tism.MaxSmall || hasLarge(m.ID)) && tx.Reprieve(m) {
		tx.Keep(m)
	}
}

func (tx Tx) keepOwn(message replica.Sealed, box target.Box) {
	item, err := tx.Self.Post(tx.Self.Own, message, box)
	if tx.Fail(err); err == nil {
		tx.KeepOwn(message, box, item)
	}
}

// KeepOwn files a post to the user's own target: here at once, and through the
// outbox for their other devices.
func (tx Tx) KeepOwn(message replica.Sealed, box target.Box, item target.Item) {
	tx.FileOwn(message, box, item)
	d := Delivery{Own: true, Entry: &item.Entry, Home: tx.Self.Domain()}
	if message.PassedOn || box.Filing != nil {
		d.To = otherDevices // With a label, its failure gets a notice.
	}
	tx.add(message, d, Finding{})
}

const otherDevices = "your other devices"

// FileOwn files a post that this device has made to the user's own target.
func (tx Tx) FileOwn(message replica.Sealed, box target.Box, item target.Item) {
	self := tx.Self
	opened, err := message.TISM.Open(message.Key)
	if tx.Fail(err); err != nil || self.SendOnly() {
		return
	}
	if box.Key = message.Key; message.PassedOn {
		box.Poster = &self.Certificate
	}
	own, _ := tx.Held(self.Own.ID)
	tx.Receive(shelf.Arrival{In: own, Item: item, Post: target.Post{Opened: opened, Box: box, Sender: self.Certificate}})
}

// add puts a message in the outbox, and makes its entry if it can.
func (tx Tx) add(message replica.Sealed, d Delivery, found Finding) Delivery {
	d = tx.prepare(message, d, found)
	tx.enter(d, message.TISM)
	return d
}

// enter fails a new delivery at once if its recipient is known to be wrong, since a
// look-up of an alias's leg alone may not find that again.
func (tx Tx) enter(d Delivery, t *tism.TISM) {
	tx.Retain(d.key(), t)
	if tx.save(d); d.Reason != nil && wire.Final(d.Reason) {
		tx.HoldBack(d.Ref, d.Reason)
	}
}

// prepare completes a new delivery, and does not store it.
func (tx Tx) prepare(message replica.Sealed, d Delivery, found Finding) Delivery {
	const maxSubject, maxMessageID = 200, 250
	subject := cmp.Or(message.Summary.Subject, message.Summary.Preview)
	d.Ref, d.Subject = Ref{message.ID, newSlot(tx.Self.Now())}, strings.ToValidUTF8(subject[:min(len(subject), maxSubject)], "")
	if len(message.Summary.MessageID) <= maxMessageID {
		d.MessageID = message.Summary.MessageID
	}
	d.Status, d.Key, d.PassedOn = wire.Local, message.Key, message.PassedOn
	if found.Err != nil {
		d.Reason = wire.AsError(found.Err)
	}
	if d.Entry == nil && !Hopeless(found.Err) {
		tx.address(&d, message.TISM, found)
	}
	return d
}

// address makes a delivery's entry, once and for all, if the way is known.
func (tx Tx) address(d *Delivery, t *tism.TISM, found Finding) {
	box := target.Box{Passage: d.Passage}
	way, ok := tx.WayTo(d.Recipient())
	switch {
	case ok && way.Descriptor.Unstored:
		d.Status, d.Reason = wire.Failed, wire.Invalid.Errorf("%v", target.ErrUnstored)
		tx.notify(d.Note, d.Reason, tx.Now)
		return
	case ok && d.Aloof:
		d.Generation = tx.Latest(d.Address)
	case ok:
		box.Reply, d.Generation = tx.ReplyRoute(d.Address), tx.Latest(d.Address)
	case found.Gateway == nil || d.Passage.Path != "":
		return
	case d.Silent:
		d.Status = wire.Delivered // Nobody without ums has a use for it.
		return
	default:
		gateway, err := tx.Self.Unlock(found.Gateway.Invite.Target, found.Gateway.Descriptor, found.Gateway.Invite.Secrets())
		if tx.Fail(err); err != nil {
			return
		}
		way, d.Internet = Way{Access: gateway, Home: d.Recipient().Domain()}, true
		box.Envelope = &target.Envelope{From: d.ReturnPath, To: []string{d.Mailbox}}
	}
	item, err := tx.Self.PostAt(way.Access, replica.Sealed{TISM: t, Key: d.Key, PassedOn: d.PassedOn}, box, tx.entryTime(*d, way.Descriptor))
	if tx.Fail(err); err == nil {
		d.Entry, d.EntryID, d.Home, d.Target, d.Reason = &item.Entry, item.Entry.ID(), way.Home, way.ID, nil
	}
}
