package outbox

import (
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// missed has the posts that a closed target refused, and that one of the user's
// devices has undertaken to post to its successor or to report.
const missed state.Table[bool] = "missed" // entry

// handoverPatience is the age up to which a post waits for a handover, once its
// target's rotation is over.
const handoverPatience = time.Hour

// EnqueueAloof makes a delivery of something that is not mail. The user is not
// told of it, keeps no copy, and accepts nobody by it.
func (tx Tx) EnqueueAloof(message replica.Sealed, r Recipient) Ref {
	d := Delivery{Note: Note{To: r.Label, Address: r.Address, Silent: true}, Invite: r.Invite, Mailbox: r.Mailbox, Aloof: true}
	return tx.add(message, d, Finding{}).Ref
}

// missedClose deals with the outcome of a post that a named target has refused
// for being closed, and reports whether it has. The delivery becomes local again,
// until a look-up says what is next. It keeps its TISM, so members who get
// both entries, or those of two devices, see one message.
func (tx Tx) missedClose(d Delivery, n Note, outcome wire.Outcome) bool {
	if n.Address != "" || n.Internet || n.Silent {
		return false
	}
	row := state.Row(outcome.Entry[:])
	_, undertaken := missed.Get(tx.State, row)
	sentHere := d.Entry != nil && d.EntryID == outcome.Entry
	if undertaken && !sentHere {
		tx.leaveToSender(d, n, outcome)
		return true
	}
	if outcome.Status != wire.Failed || outcome.Reason == nil || outcome.Reason.Kind != wire.Closed {
		return false
	}
	t, held := tx.Held(n.Target)
	if !held || t.Title.Name == "" {
		return false
	}
	if !sentHere {
		m, err := tx.Message(n.Message)
		switch {
		case d.Entry != nil || d.Status == wire.Local || tx.Now.Sub(outcome.Time) > giveUp:
			return false
		case err != nil && tx.endsHere(t):
			return false
		case err != nil:
			tx.leaveToSender(d, n, outcome)
			return true
		}
		d.Key, d.PassedOn = m.Key, m.Head.Author != tx.Self.Certificate
	}
	if tx.endsHere(t) && !tx.Dismissed(t.ID) {
		return false
	}
	message, kept := tx.TISM(n.Message)
	invite, err := t.Invite(t.Home, target.Rights{Post: true})
	if !kept || err != nil {
		return false
	}
	missed.Init(tx.State, row, true)
	d.Note, d.Invite, d.Missed, d.Status, d.Reported = n, invite, t.ID, wire.Local, 0
	d.Entry, d.EntryID, d.Reason = nil, target.EntryID{}, nil
	tx.Retain(d.key(), message)
	tx.address(&d, message, Finding{})
	tx.save(d)
	return true
}

// leaveToSender shows a post as failed, with no notice, until the device that has
// its message posts that again or reports it.
func (tx Tx) leaveToSender(d Delivery, n Note, outcome wire.Outcome) {
	if d.Status == "" || d.EntryID == outcome.Entry {
		d.Note, d.EntryID, d.Status, d.Reported = n, outcome.Entry, wire.Failed, outcome.Time
		d.Reason = wire.Closed.Errorf("the target was closed; the device that sent this goes on to its successor, if it has one")
		tx.save(d)
	}
}

// endsHere reports whether a target is known to be closed with no successor for the user.
func (tx Tx) endsHere(t replica.Held) bool {
	charter, _ := tx.Charter(t.ID)
	return tx.Dismissed(t.ID) || charter.Policy.Phase != target.Open && !tx.PresentTitle(t).Rotating
}

// afterClose returns why a post that missed a target's close cannot go on to a
// successor: for now, or for good. The target's latest charter should be here.
func (tx Tx) afterClose(d Delivery) error {
	t, held := tx.Held(d.Missed)
	_, over := tx.Final(d.Missed)
	switch {
	case tx.Destroyed(d.Missed):
		return wire.Closed.Errorf("%q has been destroyed", d.To)
	case tx.HasLeft(d.Missed):
		return wire.Closed.Errorf("you left %q while it was getting new keys", d.To)
	case !held || !over && !tx.PresentTitle(t).Rotating:
		return wire.Closed.Wrap(target.ErrClosed)
	case tx.Dismissed(t.ID):
		return wire.Closed.Errorf("its owner has removed you from %q", d.To)
	case over && !t.Owns() && tx.Now.Sub(d.Slot.Since()) > handoverPatience:
		return wire.Closed.Errorf("%q has new keys, and you have not been given them; ask its owner for an invite", d.To)
	}
	return wire.Unavailable.Errorf("%q is getting new keys, which have yet to come", d.To)
}
