// Package outbox follows a user's messages from the moment that they are sealed
// until each recipient has them, or the user has been told why not.
//
// A message has one [Delivery] for each recipient. Its entry is made once, as
// soon as the way to the recipient is known, and those same bytes are sent until
// the target agent confirms them; that is what makes a retry harmless.
package outbox

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

const (
	deliveries kv.Table[Delivery] = "deliveries" // message, slot
	unsent     kv.Table[kv.Mark]  = "unsent"     // likewise: not yet with the agent
	wayless    kv.Table[kv.Mark]  = "wayless"    // those of the unsent that have no entry
)

// Tx adds the outbox to a transaction.
type Tx struct{ shelf.Tx }

// On returns this layer, and those below it, over a transaction.
func On(below *replica.Tx) Tx { return Tx{shelf.On(below)} }

// Slot tells the deliveries of one message apart: a time, then random bytes.
type Slot [16]byte

func newSlot(now tism.Time) Slot {
	var slot Slot
	rand.Read(slot[copy(slot[:], now.Bytes()):])
	return slot
}

// Since returns when the delivery was made.
func (s Slot) Since() tism.Time { return tism.Time(binary.BigEndian.Uint64(s[:])) }

// Ref names a delivery.
type Ref struct {
	Message tism.ID `cbor:"1,keyasint"`
	Slot    Slot    `cbor:"2,keyasint"`
}

func (r Ref) key() kv.Key { return kv.Join(r.Message[:], r.Slot[:]) }

func refOf(key kv.Key) Ref { return Ref{tism.ID(key), Slot(key[len(tism.ID{}):])} }

// Note is what any of the user's devices needs to make sense of an outcome.
// It travels sealed, as the post's memo.
type Note struct {
	Ref     `cbor:"1,keyasint"`
	To      string       `cbor:"2,keyasint,omitempty"`
	Address keys.Address `cbor:"3,keyasint,omitempty"`
	Target  target.ID    `cbor:"4,keyasint,omitzero"`
	Subject string       `cbor:"5,keyasint,omitempty"`
	// Silent marks what the user did not write, and is not told about.
	Silent bool `cbor:"6,keyasint,omitempty"`
	// Internet marks what goes through the gateway, and on from there unsealed.
	Internet  bool   `cbor:"7,keyasint,omitempty"`
	MessageID string `cbor:"8,keyasint,omitempty"`
	// Uncopied marks a post that gets a copy in Sent only if it fails.
	Uncopied bool `cbor:"30,keyasint,omitempty"`
}

// Delivery is one message on its way to one target.
type Delivery struct {
	Note `cbor:"1,keyasint"`

	Status wire.Status `cbor:"2,keyasint"`
	Reason *wire.Error `cbor:"3,keyasint,omitempty"`
	// Reported is the agent's time of the status.
	Reported tism.Time `cbor:"4,keyasint,omitempty"`
	// Own marks a copy for the user's own target, of which no outcome comes.
	Own bool `cbor:"5,keyasint,omitempty"`

	// Until the way to the recipient is known, these say how to make the entry.
	Key      tism.Key      `cbor:"6,keyasint,omitzero"`
	Invite   target.Invite `cbor:"7,keyasint,omitzero"`
	PassedOn bool          `cbor:"8,keyasint,omitempty"`
	// Mailbox and ReturnPath are the envelope, should it go by SMTP.
	Mailbox    string `cbor:"12,keyasint,omitempty"`
	ReturnPath string `cbor:"13,keyasint,omitempty"`
	// Aloof marks what gives its recipient no mailbox, and goes to nobody else.
	Aloof bool `cbor:"30,keyasint,omitempty"`
	// Missed is the closed target that has refused it, whose successor may not.
	Missed target.ID `cbor:"31,keyasint,omitzero"`

	// Passage is set if an alias has led to the recipient.
	Passage target.Passage `cbor:"50,keyasint,omitzero"`

	// From then until it is settled, these are what is sent, and sent again.
	Entry *target.Entry `cbor:"9,keyasint,omitempty"`
	Home  keys.Domain   `cbor:"10,keyasint,omitempty"`
	// EntryID is also known of what another device sent.
	EntryID target.EntryID `cbor:"11,keyasint,omitzero"`

	// Spare is the entry once it is delivered, if this device may have to send it again.
	Spare *target.Entry `cbor:"60,keyasint,omitempty"`

	// Generation is that of the recipient's keys for which the entry was made.
	// Refusal is set while a closed mailbox has them looked up for later ones.
	Generation keys.Generation `cbor:"40,keyasint,omitempty"`
	Refusal    *wire.Error     `cbor:"41,keyasint,omitempty"`
}

// Shown reports whether the delivery is one that the user asked for.
func (d Delivery) Shown() bool { return !d.Own && !d.Silent }

// Recipient returns where the delivery goes, until it is settled.
func (d Delivery) Recipient() Recipient {
	return Recipient{d.To, d.Mailbox, d.Address, d.Invite, d.Missed, d.Refusal != nil, d.Passage}
}

// Delivery returns a delivery. One that is not shown is gone once delivered.
func (tx Tx) Delivery(ref Ref) (Delivery, bool) { return deliveries.Get(tx.DB, ref.key()) }

// Deliveries returns those of one message, in order.
func (tx Tx) Deliveries(message tism.ID) []Delivery {
	return deliveries.Values(tx.DB, kv.Range{Prefix: message[:]})
}

// DeliveriesAfter returns a page of all deliveries, after one or from the start.
func (tx Tx) DeliveriesAfter(ref Ref) []Delivery {
	return deliveries.Values(tx.DB, kv.Range{After: ref.key(), Limit: 500})
}

// LastDeliveries returns those of the latest messages, latest first.
func (tx Tx) LastDeliveries(limit int) []Delivery {
	return deliveries.Values(tx.DB, kv.Range{Backward: true, Limit: limit})
}

// Unsent visits the deliveries that the agent has not confirmed, in order.
// None may change meanwhile.
func (tx Tx) Unsent() iter.Seq[Delivery] { return tx.listed(unsent) }

// Wayless yields those of them that have no entry, and reads none of the others.
func (tx Tx) Wayless() iter.Seq[Delivery] { return tx.listed(wayless) }

func (tx Tx) listed(in kv.Table[kv.Mark]) iter.Seq[Delivery] {
	return func(yield func(Delivery) bool) {
		for key := range in.Scan(tx.DB, kv.Range{}) {
			if d, _ := deliveries.Get(tx.DB, key); !yield(d) {
				return
			}
		}
	}
}

// HasUnsent reports whether any of those is one that the user asked for.
func (tx Tx) HasUnsent() bool {
	for d := range tx.Unsent() {
		if d.Shown() {
			return true
		}
	}
	return false
}

// Sending reports whether a message has a recipient whom it has not left for.
func (tx Tx) Sending(message tism.ID) bool {
	return slices.ContainsFunc(tx.Deliveries(message), func(d Delivery) bool { return d.Shown() && d.Status == wire.Local })
}

// save stores a delivery, and lets go of its TISM once it is settled.
func (tx Tx) save(d Delivery) {
	key := d.key()
	tx.announce(d)
	if d.Status == wire.Local {
		unsent.Put(tx.DB, key, kv.Mark{})
	} else {
		unsent.Delete(tx.DB, key)
	}
	if d.Status == wire.Local && d.Entry == nil {
		wayless.Put(tx.DB, key, kv.Mark{})
	} else {
		wayless.Delete(tx.DB, key)
	}
	if d.Status.Settled() {
		tx.Release(key, d.Entry != nil && d.Entry.Pointer != nil && d.Entry.Pointer.Size <= tism.MaxSmall)
		d.Key, d.Invite, d.Entry, d.Spare = tism.Key{}, target.Invite{}, nil, cmp.Or(tx.spare(d), d.Spare)
	}
	if d.Status == wire.Delivered && d.Uncopied {
		d.Subject = "" // It would outlive the post's retraction or expiry.
	}
	if d.Status == wire.Delivered && !d.Shown() {
		deliveries.Delete(tx.DB, key)
	} else {
		deliveries.Put(tx.DB, key, d)
	}
}

// ResendQueued makes local again what this device handed over, and last heard of
// before a time. The agent may have lost it, or forgotten its outcome; and if
// not, it takes the same bytes only once.
func (tx Tx) ResendQueued(before tism.Time) {
	for _, key := range tx.Holders() {
		if d, _ := deliveries.Get(tx.DB, key); d.Status == wire.Queued && d.Entry != nil && d.Reported <= before {
			d.Status, d.Reported = wire.Local, 0
			tx.save(d)
		}
	}
}

// keepFor is how long the outbox shows what this device has no more to do with.
const keepFor = 30 * 24 * time.Hour

// Tidy asks again about what should have been settled by now, and forgets what
// is old.
func (tx Tx) Tidy() {
	tx.ResendQueued(tx.Now.Add(-2 * giveUp))
	tx.endOldAttempts()
	var old []kv.Key
	before := tx.Now.Add(-keepFor)
	for key, d := range deliveries.Scan(tx.DB, kv.Range{}) {
		if d.Message.Time() >= before {
			break
		}
		if d.Status != wire.Local && d.Entry == nil && max(d.Slot.Since(), d.Reported) < before {
			old = append(old, key)
		}
	}
	for _, key := range old {
		deliveries.Delete(tx.DB, key)
	}
}
