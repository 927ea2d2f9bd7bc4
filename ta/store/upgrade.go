package store

import "example.org/ums/internal/kv"

// upgrade brings a store of format 1 to the present format. Its accounts did not
// record their inbox or their age, for which that of their first device serves.
func (tx *tx) upgrade() {
	for _, a := range accounts.Values(tx.Tx, everything) {
		a.Created = tx.now
		if had := tx.devicesOf(a.Name); len(had) > 0 {
			a.Created = had[0].Enrolled
		}
		if card, ok := cards.Get(tx.Tx, kv.Word(a.Name)); ok {
			a.Inbox = card.Inbox.Invite.Target
			tx.book().Join(a.Name, a.Created)
		}
		accounts.Put(tx.Tx, kv.Word(a.Name), a)
	}
}
