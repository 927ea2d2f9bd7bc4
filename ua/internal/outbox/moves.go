package outbox

import "example.org/ums/ta/wire"

// AdoptHome is that of the replica, for the outbox too.
func (tx Tx) AdoptHome() {
	if !tx.Tx.AdoptHome() {
		return
	}
	for _, key := range tx.Holders() {
		// Readers ask the agent that an entry names for a body that stays with its poster.
		d, _ := deliveries.Get(tx.DB, key)
		if t, ok := tx.TISM(d.Message); ok && t.Large() && d.Status == wire.Local && d.Mailbox == "" && !d.Own {
			d.Entry, d.PassedOn = nil, true
			tx.save(d)
		}
	}
}

// presentOf returns a recipient under the address that they have now.
func (tx Tx) presentOf(r Recipient) Recipient {
	if present := tx.Present(r.Address); present != r.Address {
		r.Label, r.Mailbox, r.Address = string(present), string(present), present
	}
	return r
}
