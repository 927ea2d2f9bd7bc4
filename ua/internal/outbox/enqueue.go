package outbox

import (
	"cmp"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Enqueue puts the deliveries of a message in the outbox, and returns them.
func (tx Tx) Enqueue(p Plan) []Delivery {
	p = tx.withoutTwin(p)
	tx.carryOut(p)
	return p.Deliveries
}

// withoutTwin leaves out the user's own copy, if their mail client has saved one.
func (tx Tx) withoutTwin(p Plan) Plan {
	if len(p.Deliveries) > 0 && p.Deliveries[0].Own && tx.SavedAlready(p.summary, p.TISM.Size) {
		p.Deliveries = p.Deliveries[1:]
	}
	return p
}

func (tx Tx) carryOut(p Plan) {
	for _, d := range p.Deliveries {
		if d.Own {
			message := replica.Sealed{ID: d.Message, TISM: p.TISM, Key: d.Key}
			tx.FileOwn(message, target.Box{Recipients: p.Recipients, Carriage: p.Carriage}, target.Item{Entry: *d.Entry, TISM: p.TISM})
		}
		if d.Status == wire.Failed {
			tx.notify(d.Note, d.Reason, tx.Now)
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
	if d.carry(message, tx.Self.Now()); d.begin(found) {
		tx.address(&d, message.TISM, found)
	}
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

// begin makes a new delivery local, and reports whether an entry is to be made for it.
func (d *Delivery) begin(found Finding) bool {
	if d.Status = wire.Local; found.Err != nil {
		d.Reason = wire.AsError(found.Err)
	}
	return d.Entry == nil && !Hopeless(found.Err)
}

// carry gives a new delivery its message.
func (d *Delivery) carry(message replica.Sealed, now tism.Time) {
	const maxSubject, maxMessageID = 200, 250
	subject := cmp.Or(message.Summary.Subject, message.Summary.Preview)
	d.Ref, d.Subject = Ref{message.ID, newSlot(now)}, strings.ToValidUTF8(subject[:min(len(subject), maxSubject)], "")
	if len(message.Summary.MessageID) <= maxMessageID {
		d.MessageID = message.Summary.MessageID
	}
	d.Key, d.PassedOn = message.Key, message.PassedOn
}

// address makes a delivery's entry, once and for all, if the way is known.
func (tx Tx) address(d *Delivery, t *tism.TISM, found Finding) {
	if tx.Fail(tx.aim(d, found).post(tx.Self, d, t)); d.Status == wire.Failed {
		tx.notify(d.Note, d.Reason, tx.Now)
	}
}

// aim is all that an entry needs of the cache. The zero one makes no entry.
type aim struct {
	way Way
	box target.Box
}

// aim finds the way for a delivery, and settles one that can have none.
func (tx Tx) aim(d *Delivery, found Finding) aim {
	box := target.Box{Passage: d.Passage}
	way, ok := tx.WayTo(d.Recipient())
	switch {
	case ok && way.Descriptor.Unstored:
		d.Status, d.Reason = wire.Failed, wire.Invalid.Errorf("%v", target.ErrUnstored)
		return aim{}
	case ok && d.Aloof:
		d.Generation = tx.Latest(d.Address)
	case ok:
		box.Reply, d.Generation = tx.ReplyRoute(d.Address), tx.Latest(d.Address)
	case found.Gateway == nil || d.Passage.Path != "":
		return aim{}
	case d.Silent:
		d.Status = wire.Delivered // Nobody without ums has a use for it.
		return aim{}
	default:
		gateway, err := tx.Self.Unlock(found.Gateway.Invite.Target, found.Gateway.Descriptor, found.Gateway.Invite.Secrets())
		if tx.Fail(err); err != nil {
			return aim{}
		}
		way, d.Internet = Way{Access: gateway, Home: d.Recipient().Domain()}, true
		box.Envelope = &target.Envelope{From: d.ReturnPath, To: []string{d.Mailbox}}
	}
	return aim{way, box}
}

// post signs a delivery's entry.
func (a aim) post(self *replica.Self, d *Delivery, t *tism.TISM) error {
	if a.way.Access == nil {
		return nil
	}
	item, err := self.PostAt(a.way.Access, replica.Sealed{TISM: t, Key: d.Key, PassedOn: d.PassedOn}, a.box, d.entryTime(self.Now(), a.way.Descriptor))
	if err == nil {
		d.Entry, d.EntryID, d.Home, d.Target, d.Reason = &item.Entry, item.Entry.ID(), a.way.Home, a.way.ID, nil
	}
	return err
}
