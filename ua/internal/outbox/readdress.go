package outbox

import (
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/state"
)

// readdressed has the entries that met a closed mailbox and were made again for
// its owner's new keys. Their failure is not that of their delivery.
const readdressed state.Table[bool] = "readdressed" // entry

func (tx Tx) wasReaddressed(outcome wire.Outcome) bool {
	was, _ := readdressed.Get(tx.State, state.Row(outcome.Entry[:]))
	return was
}

// mayReaddress reports whether a delivery that has just failed might have done so
// only because its recipient has replaced their keys, and can be made again here.
func (tx Tx) mayReaddress(d Delivery) bool {
	return d.Reason.Kind == wire.Closed && d.Address != "" && !d.Internet && d.Entry != nil && d.Entry.ID() == d.EntryID && !tx.hasNoticed(d.Note)
}

func (tx Tx) hasNoticed(n Note) bool {
	done, _ := noticed.Get(tx.State, state.Row(n.key()))
	return done
}

// readdress goes on with such a delivery once its recipient has been looked up. If
// they have no later keys, the mailbox was closed on purpose. And once another
// device has told the user of the failure, sending again is the user's to do.
func (tx Tx) readdress(d Delivery) {
	refusal, spent := d.Refusal, d.EntryID
	d.Refusal = nil
	if t, ok := tx.TISM(d.Message); ok && tx.Latest(d.Address) > max(1, d.Generation) && !tx.hasNoticed(d.Note) {
		tx.address(&d, t, Finding{})
	}
	if d.Entry != nil {
		readdressed.Init(tx.State, state.Row(spent[:]), true)
		d.Reported = 0
	} else if d.Status, d.Reason = wire.Failed, refusal; !tx.Self.SendOnly() {
		tx.notify(d.Note, refusal, d.Reported)
	}
	tx.save(d)
}
