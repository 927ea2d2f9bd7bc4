package outbox

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// A server that is put back from a backup loses both ends of the mail between its own
// users. So a device keeps the entry of such mail while it remembers the delivery.

// repeats has the deliveries whose spare entries the agent is owed.
const repeats kv.Table[kv.Mark] = "repeats" // message, slot

// spare returns the entry to keep of a delivery that has just been settled, if any.
// Of a post in a shared target, the target's owner has the say.
func (tx Tx) spare(d Delivery) *target.Entry {
	if d.Status != wire.Delivered || d.Mailbox == "" || d.Internet || d.Home != tx.Self.Domain() {
		return nil
	}
	return d.Entry
}

// OweSpares has all of them offered again.
func (tx Tx) OweSpares() {
	for key, d := range deliveries.Scan(tx.DB, kv.Range{}) {
		if d.Spare != nil {
			repeats.Put(tx.DB, key, kv.Mark{})
		}
	}
}

// NextSpare returns the first that is owed. It has no post if the message has been deleted.
func (tx Tx) NextSpare() (owed kv.Key, posts []wire.Post) {
	for key := range repeats.ScanKeys(tx.DB, kv.Range{}) {
		d, _ := deliveries.Get(tx.DB, key)
		if _, kept := tx.TISM(d.Message); !kept || d.Spare == nil {
			return key, nil
		}
		// A failure would not show that its recipient lacks it, so none is reported.
		d.Entry, d.Silent = d.Spare, true
		return key, []wire.Post{tx.packer().asPost(d)}
	}
	return nil, nil
}

// Repeated records that one has been offered.
func (tx Tx) Repeated(owed kv.Key) { repeats.Delete(tx.DB, owed) }
