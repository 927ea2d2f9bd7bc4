package outbox

import (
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

// comesBack reports whether every recipient is a target that the user reads.
// The message then needs no copy in Sent, which would show twice, and would
// outlive its retraction or expiry.
func (tx Tx) comesBack(to []Recipient) bool {
	return !slices.ContainsFunc(to, func(r Recipient) bool {
		if r.Mailbox != "" {
			return true
		}
		t, held := tx.Held(r.Invite.Target)
		return !held || t.Title.Name == "" || !t.Reads() || tx.HasLeft(t.ID)
	})
}

// Posting reports whether this device has lately sent mail with a Message-ID to the
// target that has a folder, and has not heard of a failure.
func (tx Tx) Posting(messageID string, in shelf.FolderID, lately time.Duration) bool {
	since := Ref{Message: tism.NewID(tx.Now.Add(-lately), keys.Hash{})}
	for _, d := range deliveries.Scan(tx.DB, kv.Range{After: since.key()}) {
		if d.MessageID == messageID && d.Status != wire.Failed && shelf.IDOf(d.To) == in {
			return true
		}
	}
	return false
}

// keepFailed puts in Sent a post that was to come back and now will not, so that
// its text is not lost. It must precede the saving of the failure.
func (tx Tx) keepFailed(d Delivery) {
	if !d.Uncopied || d.Key == (tism.Key{}) {
		return
	}
	inSent := func(l replica.Listing) bool { return l.Target == tx.Self.Own.ID }
	in, _ := tx.Held(d.Invite.Target)
	if t, ok := tx.TISM(d.Message); ok && in.Access != nil && !in.Descriptor.Unstored && !slices.ContainsFunc(tx.Listings(d.Message), inSent) {
		tx.keepOwn(replica.Sealed{ID: d.Message, TISM: t, Key: d.Key, PassedOn: d.PassedOn}, target.Box{Recipients: []string{d.To}, Carriage: target.Sealed})
	}
}

// Conversation returns the target in which a message is best answered, if there
// is one: a shared target that it is posted in, and by choice a duplex one. Mail that came
// privately, or went so, has none, even if someone has also posted it there.
func (tx Tx) Conversation(m shelf.Message) (found replica.Held, ok bool) {
	for _, l := range tx.Listings(m.ID) {
		t, _ := tx.Held(l.Target)
		switch {
		case tx.Self.IsOwn(t.Access):
		case !t.Shared():
			return replica.Held{}, false
		case len(m.Recipients) > 0 && !slices.Contains(m.Recipients, t.Title.Name):
		case !ok || t.Title.Usual().Post && !found.Title.Usual().Post:
			found, ok = t, true
		}
	}
	return found, ok
}

// Retract takes a message out of the named target or, with no name, of every one
// from which the user can: as its owner, or as the poster where the descriptor
// allows. It returns a delivery for each post. An owner's is done here at once, and
// goes out with the chores.
func (tx Tx) Retract(m shelf.Message, from string) (made []Delivery, _ error) {
	why := error(wire.Invalid.Errorf("%.10s is not a post in a target that you read, so it cannot be taken back; `ums rm` deletes your copy", m.ID))
	listed := tx.Listings(m.ID)
	var owned []replica.Listing
	var names []string
	for _, l := range listed {
		t, _ := tx.Held(l.Target)
		switch {
		case t.Title.Name == "":
		case from != "" && replica.Fold(from) != replica.Fold(t.Title.Name):
			why = wire.Invalid.Errorf("%.10s is a post in %q, and not one that you can take out of %q", m.ID, t.Title.Name, from)
		case t.Owns():
			if owned = append(owned, l); !slices.Contains(names, t.Title.Name) {
				names = append(names, t.Title.Name)
			}
		case !t.Descriptor.Retractable:
			why = wire.Invalid.Errorf("%q does not let posts be taken back; ask its owner", t.Title.Name)
		default:
			if item, err := t.Retract(tx.HeaderOf(l), tx.Self.Speaker); err != nil {
				why = wire.Invalid.Errorf("only its poster, or whoever owned %q when it was posted, can take back %.10s; `ums rm` deletes your copy", t.Title.Name, m.ID)
			} else {
				made = append(made, tx.addRetraction(t, item.Entry, m.ID))
			}
		}
	}
	if len(names) > 1 && !tx.Self.Is(m.Head.Author.Address) {
		return nil, wire.Invalid.Errorf("%.10s is someone else's post in several of your targets, %q; say which to take it out of, with --from", m.ID, names)
	}
	if len(owned) > 0 && len(owned)+len(made) == len(listed) {
		tx.LogDeletion(m.ID, true) // or a device that had filed it would rescue it
	}
	for _, l := range owned {
		t, _ := tx.Held(l.Target)
		tx.Bar(t.Access, tx.HeaderOf(l).Pointer.TISM, []target.EntryID{l.Entry})
		made = append(made, Delivery{Note: Note{Ref: Ref{Message: m.ID}, To: t.Title.Name}, Status: wire.Delivered})
	}
	if len(made) == 0 {
		return nil, why
	}
	return made, nil
}

// addRetraction queues an entry with no TISM, which stands in for one.
func (tx Tx) addRetraction(t replica.Held, entry target.Entry, victim tism.ID) Delivery {
	note := Note{Ref: Ref{tism.ID(entry.ID()), newSlot(tx.Self.Now())}, To: t.Title.Name, Target: t.ID, Subject: "the retraction of " + victim.String()[:10]}
	d := Delivery{Note: note, Status: wire.Local, Entry: &entry, EntryID: entry.ID(), Home: t.Home}
	tx.Retain(d.key(), nil)
	tx.save(d)
	return d
}

// AfterRetracting returns the deliveries of Retract as they stand after a try to
// hand them over, which met trouble if that is not nil.
func (tx Tx) AfterRetracting(made []Delivery, trouble error) (now []Delivery) {
	for _, d := range made {
		if stored, ok := tx.Delivery(d.Ref); ok {
			d = stored
		} else if tx.HasChores() && trouble != nil {
			d.Status = wire.Local
		}
		if d.Status == wire.Local && d.Reason == nil && trouble != nil {
			d.Reason = wire.AsError(trouble)
		}
		now = append(now, d)
	}
	return now
}
