package outbox

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// Leg is a recipient to whom an alias leads, and why there is no way to them, if there is none.
type Leg struct {
	Recipient
	Err error
}

// destination tells apart those who each need a post of one message. A service has its
// own, even if it is also a recipient.
type destination struct {
	address keys.Address
	target  target.ID
	service target.Passage
}

// destinationOf gives someone who has moved the same one under each of their addresses.
func (tx Tx) destinationOf(r Recipient) destination {
	r = tx.presentOf(r)
	d := destination{address: r.Address, target: r.Invite.Target}
	if r.Passage.Stage != 0 {
		d.service = target.Passage{Path: string(r.Passage.Last()), Stage: r.Passage.Stage}
	}
	return d
}

// Behind returns some recipients, and the legs of those that are aliases.
func (f Findings) Behind(given []Recipient) (all []Recipient) {
	for _, r := range given {
		all = append(all, r)
		for _, leg := range f[r].Legs {
			all = append(all, leg.Recipient)
		}
	}
	return all
}

// branch turns a delivery to an alias into that to its first leg, and adds the others.
func (tx Tx) branch(d *Delivery, message replica.Sealed, legs []Leg) {
	reached := map[destination]bool{}
	for i, leg := range legs {
		to := tx.destinationOf(leg.Recipient)
		if reached[to] {
			continue
		}
		reached[to] = true
		if i > 0 {
			tx.add(message, tx.deliveryTo(leg.Recipient, ""), Finding{Err: leg.Err})
			continue
		}
		next := tx.deliveryTo(leg.Recipient, "")
		d.To, d.Address, d.Mailbox, d.Invite, d.Passage = next.To, next.Address, next.Mailbox, next.Invite, next.Passage
		if !Hopeless(leg.Err) {
			tx.address(d, message.TISM, Finding{})
		}
	}
}
