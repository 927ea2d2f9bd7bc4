package outbox

import (
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// AdoptKeys brings a cache that was used with earlier keys of the user's to the
// present ones. Nothing that has yet to leave it then goes where those can read.
func (tx Tx) AdoptKeys() {
	generation := tx.Self.Generation()
	if generation <= max(1, tx.Progress().Generation) {
		return
	}
	tx.Advance(func(p *replica.Progress) { p.Generation, p.Renewing = generation, !tx.Self.SendOnly() })
	tx.LeaveFormerLogs()
	tx.Reconsider(tx.Self.Address())
	for _, key := range tx.Holders() {
		d, ok := deliveries.Get(tx.DB, key)
		switch {
		case !ok:
		case d.Own:
			tx.keepAgain(d)
		default:
			// Its text is signed with the old keys, so the new ones vouch for its post.
			if d.PassedOn = true; d.Status == wire.Local && d.Address != "" && !d.Internet {
				d.Entry = nil
			}
			tx.save(d)
		}
	}
}

// keepAgain moves a post for an own target that is now closed to the present one.
func (tx Tx) keepAgain(d Delivery) {
	old, _ := tx.Item(*d.Entry)
	var box target.Box
	if former, held := tx.Held(old.Entry.Target); held && former.Reads() {
		post, err := former.Open(old)
		tx.Fail(err)
		box = post.Box
	} else { // A device that only sends cannot open its own copies.
		var to []Recipient
		for _, each := range tx.Deliveries(d.Message) {
			if each.Shown() {
				to = append(to, each.Recipient())
			}
		}
		box.Recipients = labels(to)
	}
	message := replica.Sealed{ID: d.Message, TISM: old.TISM, Key: d.Key, PassedOn: true}
	item, err := tx.Self.Post(tx.Self.Own, message, box)
	if tx.Fail(err); err != nil {
		return
	}
	if len(tx.Listings(d.Message)) == 0 && !tx.Self.SendOnly() {
		d.Status = wire.Delivered // The user has deleted it meanwhile.
	} else {
		tx.FileOwn(message, box, item)
		d.Entry = &item.Entry
	}
	tx.Withdraw(old.Entry.Header)
	tx.save(d)
}

// RenewContacts gives contacts mailboxes under the user's present keys, if those
// are new to this device. Call it once the whole state log is merged.
func (tx Tx) RenewContacts() {
	if !tx.Progress().Renewing {
		return
	}
	tx.Advance(func(p *replica.Progress) { p.Renewing = false })
	tx.DropWays()
	for _, address := range tx.CloseFormerMailboxes() {
		tx.Welcome(address)
	}
}
