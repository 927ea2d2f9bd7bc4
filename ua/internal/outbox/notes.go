package outbox

import (
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/address"
)

// Anonymous reports whether the recipient is the unknown sender of a question or an
// answer. A delivery to them never has an entry: the device relays its text.
func (r Recipient) Anonymous() bool { return r.Mailbox != "" && r.Domain() == address.NoteDomain }

// Note returns the note whose sender an anonymous recipient is.
func (r Recipient) Note() (wire.NoteID, error) {
	local, _, _ := strings.Cut(strings.ToLower(r.Mailbox), "@")
	id, err := wire.ParseNoteID(local)
	if err != nil {
		return id, wire.NotFound.Errorf("%.80s is not the address of a question or an answer; reply to one", r.Mailbox)
	}
	return id, nil
}

// Relayed records the result of a try at a delivery to an anonymous recipient.
func (tx Tx) Relayed(d Delivery, failure error) {
	if _, kept := tx.Delivery(d.Ref); kept && failure == nil {
		tx.TakeOutcome(d.Note, wire.Outcome{Status: wire.Delivered, Time: tx.Now})
	} else if kept {
		tx.HoldBack(d.Ref, failure)
	}
}
