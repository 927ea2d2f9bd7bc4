package outbox

import (
	"example.org/ums/target"
	"example.org/ums/ua/internal/shelf"
)

// carriageTo returns how a message will go, as far as the ways are known by now.
func (tx Tx) carriageTo(a Addressing) (c target.Carriage) {
	for _, given := range a.To {
		if len(a.Found[given].Legs) > 0 {
			c |= target.Sealed
		}
		c |= tx.Exposure(given, a.Found[given])
		for _, r := range a.Found[given].stand(given) {
			switch _, known := tx.WayTo(r); {
			case known, r.Mailbox == "", r.Passage.Path != "":
				c |= target.Sealed
			case a.Found[r].Gateway != nil:
				c |= target.Unsealed
			default:
				c |= target.Undecided
			}
		}
	}
	return c
}

// Exposure returns who reads, besides their members, the targets that a recipient is or leads to.
func (tx Tx) Exposure(r Recipient, found Finding) (c target.Carriage) {
	for _, leg := range found.Legs {
		c |= tx.Exposure(leg.Recipient, Finding{})
	}
	if r.Mailbox != "" {
		return c
	}
	id := r.Invite.Target
	if head, held := tx.Head(id); held {
		id = head.ID
	}
	charter, _ := tx.Charter(id)
	if charter.Policy.MailingList.Address != "" {
		c |= target.ToSubscribers
	}
	switch charter.Policy.Audience {
	case target.Anyone:
		c |= target.ToAnyone
	case target.Colleagues:
		c |= target.ToColleagues
	}
	return c
}

// CarriageOf returns how a message went, or zero if the user did not send it. What was
// undecided then is known only to the device that sent it, while that has its deliveries.
func (tx Tx) CarriageOf(m shelf.Message) target.Carriage {
	if len(m.Recipients) == 0 {
		return 0
	}
	noted := m.Posts[0].Carriage
	if noted != 0 && !noted.Has(target.Undecided) {
		return noted
	}
	var found target.Carriage
	for _, d := range tx.Deliveries(m.ID) {
		switch {
		case !d.Shown():
		case d.Internet:
			found |= target.Unsealed
		case d.EntryID != target.EntryID{}:
			found |= target.Sealed
		default:
			found |= target.Undecided
		}
	}
	if found == 0 {
		found = target.Undecided
	}
	return noted&^target.Undecided | found
}
