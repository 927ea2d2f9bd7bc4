package roster

import (
	"errors"
	"io"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/shelf"
)

// decrees has those that are yet to be acted on. One may come before the
// handover that brings the keys of its target.
const decrees kv.Table[pending] = "decrees" // its target, the entry that brought it

// keepDecree is how long a decree waits for its target.
const keepDecree = 30 * 24 * time.Hour

type pending struct {
	Decree target.Decree `cbor:"1,keyasint"`
	// In is where it was posted, if that is the user's own target.
	In target.ID `cbor:"2,keyasint,omitzero"`
	// Awaited is set if it was posted to its target's successor. A newcomer has yet
	// to go back to that target, however old the post is.
	Awaited bool `cbor:"3,keyasint,omitempty"`
}

// Concerns reports whether posts of a type are for Take, and never shown as mail.
func Concerns(kind tism.Type) bool {
	return kind == tism.Join || kind == tism.Decree || kind == tism.Consent || kind == tism.Bequest
}

// Take lists such a post and takes it in, whoever sent it: each carries its own
// proof. It reports whether the entry is spent, and can be removed. One that is
// not sound is refused, so that the user can see and delete it.
func (tx Tx) Take(a shelf.Arrival) (spent bool) {
	if tx.Entered(a.Item.Entry.Header) {
		return false
	}
	letter := a.In.Title.Name == "" && a.In.Owns()
	// In a mailbox, the logged seat is enough: a member could fill it with notices, unseen.
	_, again := seats.Get(tx.State, seatKey(a.In.ID, a.Sender))
	again = again && a.Type == tism.Join && a.In.Owns() && !a.In.Shared() && !tx.Self.Is(a.Sender.Address)
	if err := tx.take(a, letter); err != nil {
		tx.Refuse(a.Item, err)
		return false
	}
	return tx.Enter(a.Item) && (letter || again) && a.Type != tism.Decree
}

func (tx Tx) take(a shelf.Arrival, letter bool) error {
	switch a.Type {
	case tism.Join:
		notice, err := decode[target.JoinNotice](a)
		if err != nil {
			return err
		}
		if t, ok := tx.Held(notice.Target); ok && t.Title.Name != "" && (t.ID == a.In.ID || letter && t.Owns()) {
			return tx.seat(t, notice, a.Sender)
		}
		return errors.New("a join notice for another target")
	case tism.Bequest:
		return tx.takeBequest(a)
	case tism.Consent:
		consent, err := decode[target.Consent](a)
		if err != nil {
			return err
		}
		return tx.takeConsent(consent, a.Sender)
	}
	decree, err := decode[target.Decree](a)
	if err != nil {
		return err
	}
	if decree.To != "" && !tx.Self.Is(decree.To) {
		return errors.New("a decree for someone else")
	}
	p, entry := pending{Decree: decree}, a.Item.Entry.ID()
	p.Awaited = decree.Final != nil && tx.PresentTitle(a.In).Follows.From == decree.Target
	if a.In.Owns() {
		p.In = a.In.ID
	}
	decrees.Put(tx.DB, kv.Join(decree.Target[:], entry[:]), p)
	return nil
}

func decode[T any](a shelf.Arrival) (value T, _ error) {
	if a.Item.TISM.Large() {
		return value, errors.New("a notice that is too large")
	}
	body, err := io.ReadAll(a.Body(nil))
	if err == nil {
		err = codec.Decode(body, &value)
	}
	return value, err
}

// Settle acts on the decrees whose targets are held, and on final lists. That
// may set posts aside, which should then be opened.
func (tx Tx) Settle() {
	spent := map[target.ID][]target.EntryID{}
	for more := true; more; {
		more = false
		for _, key := range decrees.Keys(tx.DB, kv.Range{}) {
			entry := target.EntryID(key[len(target.ID{}):])
			t, held := tx.Held(target.ID(key))
			if !held && tx.Now.Sub(entry.Time()) < keepDecree {
				continue
			}
			p, _ := decrees.Get(tx.DB, key)
			if !held && p.Awaited {
				continue
			}
			decrees.Delete(tx.DB, key)
			sound := held && t.Title.Name != "" && p.Decree.Verify(&t.Descriptor) == nil
			if sound {
				tx.obey(t, p.Decree.Ruling)
				more = more || p.Decree.Move != nil
			}
			// Nobody sees these, so only what members need may go on taking up quota.
			if !sound || p.Decree.Final == nil {
				spent[p.In] = append(spent[p.In], entry)
			}
		}
	}
	for id, entries := range spent {
		if own, ok := tx.Held(id); ok {
			tx.Remove(own.Access, entries)
		}
	}
	tx.settleFinals()
}
