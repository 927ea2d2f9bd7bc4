package roster

import (
	"bytes"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// Announce gives notice that the user is in a target, unless the roster says so
// already. One who holds no more than an open target gives out to them stays unknown.
func (tx Tx) Announce(t replica.Held) {
	seat, seated := tx.SeatOf(t.ID, tx.Self.Address())
	if !seated || seat.Rights != t.Rights() || seat.Member != tx.Self.Certificate {
		if usual := t.Title.Usual(); t.Owns() || !tx.openToUser(t) || t.Posts() && !usual.Post || t.Reads() && !usual.Read {
			tx.GiveNotice(t)
		}
	}
}

// openToUser reports whether the user could join a target by its name.
func (tx Tx) openToUser(t replica.Held) bool {
	charter, _ := tx.Charter(t.ID)
	audience := charter.Policy.Audience
	return audience == target.Anyone || audience == target.Colleagues && tx.NamedAt(t) == tx.Self.Domain()
}

// NamedAt returns the agent that gives out an open target by name: its owner's.
func (tx Tx) NamedAt(t replica.Held) keys.Domain {
	if owner := tx.PresentTitle(t).Owner; owner.Check() == nil {
		return tx.Present(owner).Domain()
	}
	return t.Home
}

// Resign gives notice that the user has left a target, if they had a seat.
func (tx Tx) Resign(t replica.Held) {
	if _, seated := tx.SeatOf(t.ID, tx.Self.Address()); seated {
		tx.notify(t, true)
	}
}

// GiveNotice is Announce, whatever the roster says.
func (tx Tx) GiveNotice(t replica.Held) { tx.notify(t, false) }

// notify posts to the target itself, for all who read it. Where the user may
// not, or the target might not keep it until the owner looks, it writes to the owner.
func (tx Tx) notify(t replica.Held, left bool) {
	charter, _ := tx.Charter(t.ID)
	if charter.Policy.Phase != target.Open {
		return
	}
	last, _ := tx.SeatOf(t.ID, tx.Self.Address())
	notice := t.Join(tx.Self.Speaker, tx.Self.Account.Opener().Recipient(), max(tx.Self.Now(), last.Since+1), left)
	body, limit := codec.Encode(notice), charter.Policy.MaxSize
	seats.Set(tx.State, seatKey(t.ID, notice.Member), Seat{Seat: target.Seat{Member: notice.Member, Rights: notice.Rights}, Since: notice.Time, Left: left})
	posted := t.Posts() && !t.Descriptor.Unstored && (limit == 0 || int64(len(body)) <= limit)
	if posted {
		tx.Tell(tism.Join, body, Into(t))
	}
	if owner := tx.PresentTitle(t).Owner; (!posted || t.Descriptor.Retention != 0) && owner.Check() == nil && !t.Owns() {
		tx.Tell(tism.Join, body, To(owner))
	}
}

// To names a person as the recipient of something that is not mail.
func To(address keys.Address) outbox.Recipient {
	return outbox.Recipient{Label: string(address), Mailbox: string(address), Address: address}
}

// Into does so for a target that the user may post to.
func Into(t replica.Held) outbox.Recipient {
	return outbox.Recipient{Label: t.Title.Name, Invite: target.Invite{Version: keys.Current, Target: t.ID, Home: t.Home, Post: t.Post}}
}

// Tell puts a small body that is not mail in the outbox.
func (tx Tx) Tell(kind tism.Type, body []byte, to outbox.Recipient) outbox.Ref {
	sealed, err := tx.Self.SealSmall(tism.Draft{Summary: tism.Summary{Type: kind}, Created: tx.Self.Now(), Body: bytes.NewReader(body)}, tism.NewKey())
	if tx.Fail(err); err != nil {
		return outbox.Ref{}
	}
	return tx.EnqueueAloof(sealed, to)
}
