package outbox

import (
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// Addressing says where a message is to go.
type Addressing struct {
	To    []Recipient
	Found Findings
	// ReturnPath is the envelope's sender in internet mail.
	ReturnPath string
}

// Course is the ways to some recipients. They are found once for any number of
// messages, whose entries are then signed outside any transaction.
type Course struct {
	self *replica.Self
	// own is the box of the user's own copy, which a message that comesBack does without.
	own       target.Box
	comesBack bool
	// headings has one for each recipient, or each member or leg that it stands for.
	headings []heading
}

// heading is a delivery that has yet to be given its message.
type heading struct {
	Delivery
	aim
}

// Course finds the ways of an addressing.
func (tx Tx) Course(a Addressing) Course {
	c := Course{self: tx.Self, own: target.Box{Recipients: labels(a.To), Carriage: tx.carriageTo(a)}, comesBack: tx.comesBack(a.To)}
	add := func(d Delivery, found Finding) {
		h := heading{Delivery: d}
		if h.begin(found) {
			h.aim = tx.aim(&h.Delivery, found)
		}
		c.headings = append(c.headings, h)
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
			d.Uncopied = c.comesBack
			add(d, a.Found[r])
		}
	}
	return c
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

// Plan is the deliveries of a message, before they are in the outbox.
type Plan struct {
	TISM       *tism.TISM `cbor:"1,keyasint"`
	Deliveries []Delivery `cbor:"2,keyasint"`
	// Recipients and Carriage are as the user's own copy has them.
	Recipients []string        `cbor:"3,keyasint,omitempty"`
	Carriage   target.Carriage `cbor:"4,keyasint,omitempty"`

	summary tism.Summary
}

// Plan makes the deliveries of a message: first the user's own copy of a new one that
// will not come back, and then one for each heading.
func (c Course) Plan(message replica.Sealed) (Plan, error) {
	p := Plan{TISM: message.TISM, Recipients: c.own.Recipients, Carriage: c.own.Carriage, summary: message.Summary}
	if !message.PassedOn && !c.comesBack {
		item, err := c.self.Post(c.self.Own, message, c.own)
		if err != nil {
			return Plan{}, err
		}
		d := Delivery{Status: wire.Local, Own: true, Entry: &item.Entry, Home: c.self.Domain()}
		d.carry(message, c.self.Now())
		p.Deliveries = append(p.Deliveries, d)
	}
	for _, h := range c.headings {
		h.carry(message, c.self.Now())
		h.Uncopied = h.Uncopied && !message.PassedOn
		if err := h.post(c.self, &h.Delivery, message.TISM); err != nil {
			return Plan{}, err
		}
		p.Deliveries = append(p.Deliveries, h.Delivery)
	}
	return p, nil
}
