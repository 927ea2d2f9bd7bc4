package outbox

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// takenBack has the messages whose senders were told to try again, or may have been
// told nothing.
const takenBack kv.Table[kv.Mark] = "taken-back" // message

// Doubt has [Tx.WentAfterAll] know a new message, until [Tx.EndDoubt]. If the machine is
// lost between the two, the sender tries again at another, whose outbox has the first try.
func (tx Tx) Doubt(message tism.ID) { takenBack.Put(tx.DB, message[:], kv.Mark{}) }

// EndDoubt says that the sender of some deliveries is about to be answered.
func (tx Tx) EndDoubt(made []Delivery) {
	for _, d := range made {
		takenBack.Delete(tx.DB, d.Message[:])
	}
}

// TakeBack undoes a new message of which the agent has confirmed nothing, and
// returns why. It returns nil, and does nothing, if the agent has any of it.
func (tx Tx) TakeBack(made []Delivery, trouble error) error {
	var now []Delivery
	for _, was := range made {
		d, ok := tx.Delivery(was.Ref)
		if !ok || d.Reported != 0 {
			return nil
		}
		if now = append(now, d); trouble == nil && d.Reason != nil && (was.Entry != nil || len(made) == 1) {
			trouble = d.Reason
		}
	}
	for i, d := range now {
		if d.Own {
			tx.Withdraw(made[i].Entry.Header)
		}
		unsent.Delete(tx.DB, d.key())
		wayless.Delete(tx.DB, d.key())
		deliveries.Delete(tx.DB, d.key())
		tx.Release(d.key())
	}
	takenBack.Put(tx.DB, made[0].Message[:], kv.Mark{})
	return cmp.Or(trouble, error(wire.Unavailable.Errorf("the server has not confirmed the message")))
}

// WentAfterAll returns the message of which one is the second try, if the agent
// had the first and only its answer was lost. The first is then back in Sent.
func (tx Tx) WentAfterAll(again replica.Sealed, to []Recipient) (first tism.ID, ok bool) {
	if !takenBack.Any(tx.DB, nil) {
		return first, false
	}
	opened, err := again.TISM.Open(again.Key)
	tx.Fail(err)
	for _, m := range tx.SentBefore(opened.Head) {
		if takenBack.Has(tx.DB, m.ID[:]) && slices.Equal(m.Recipients, labels(to)) {
			takenBack.Delete(tx.DB, m.ID[:])
			return m.ID, true
		}
	}
	return first, false
}

func (tx Tx) forgetTakenBack(before tism.Time) {
	for _, key := range takenBack.Keys(tx.DB, kv.Range{}) {
		if tism.ID(key).Time() < before {
			takenBack.Delete(tx.DB, key)
		}
	}
}
