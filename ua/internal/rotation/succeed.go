package rotation

import (
	"cmp"
	"errors"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/state"
)

// succeed signs the final list of a target whose posts have been gathered, links
// it to its successor, and logs the letters that are owed, all in one commit.
func succeed(below device.Tx, old replica.Held) error {
	tx := roster.Tx{Tx: below}
	if !UnderWay(below, old.ID) {
		return nil // Another device or process was quicker.
	}
	p, _ := plans.Get(tx.State, state.Row(old.ID[:]))
	next, err := successor(tx, old, p.Heir)
	if err != nil {
		return err
	}
	terms := tx.OwnCharter(old.Access).Policy.Terms
	terms.Serial, terms.Final = terms.Serial+1, target.FinalHash(tx.PostIDs(old.ID))
	final, err := old.Enact(terms)
	if err != nil {
		return err
	}
	tx.Link(old, final.Policy, next.ID)
	dropped := kicked(below, old.ID)
	_, seated := tx.SeatOf(old.ID, tx.Self.Address())
	for _, seat := range tx.Carry(old.ID, next.ID, dropped) {
		owe(tx, old.ID, seat.Member.Address, handover)
	}
	for _, address := range dropped {
		if _, was := tx.SeatOf(old.ID, address); was {
			owe(tx, old.ID, address, dismissal)
		}
	}
	if seated || p.Heir != "" {
		tx.GiveNotice(next)
	}
	counted.Init(tx.State, state.Row(old.ID[:]), letters.Count(tx.State, old.ID[:]))
	// Last, so that a device which meets this policy has the link too, and signs no other.
	tx.Reenact(final)
	return nil
}

// successor holds the target that follows old, and makes it unless an heir has.
func successor(tx roster.Tx, old replica.Held, heir keys.Address) (replica.Held, error) {
	if heir != "" {
		consent, given := tx.ConsentOf(old.ID, heir)
		if !given {
			return old, errors.New("the new owner's consent has yet to reach this device")
		}
		access, err := consent.Unlock()
		next := replica.Held{Access: access, Home: consent.Successor.Policy.Home, Title: old.Title}
		if err == nil {
			tx.Admit(next, consent.Successor)
		}
		return next, err
	}
	terms, title := tx.OwnCharter(old.Access).Policy.Terms, tx.PresentTitle(old)
	terms.Serial, terms.Phase, terms.Final = 1, target.Open, keys.Hash{}
	access := target.New(keys.Secret(tx.Self.Account).Derive("successor", old.ID[:]), old.Descriptor.Lifetime)
	next := replica.Held{Access: access, Home: terms.Home, Title: old.Title}
	descent, err := old.Beget(next.ID)
	if err != nil {
		return next, err
	}
	title.Owner, title.Rotating, title.Follows = tx.Self.Address(), false, descent
	if terms.Title, err = next.SealTitle(title); err == nil {
		tx.Found(next, terms)
	}
	return next, err
}

// publish posts the final list to the successor, where its readers find it. They
// go by the hash alone if some of it has expired, or the size limit leaves no room.
func publish(tx roster.Tx, old replica.Held) error {
	const overhead, each = 256, int64(len(target.EntryID{}) + 2)
	next, linked := tx.Successor(old.ID)
	p, _ := plans.Get(tx.State, state.Row(old.ID[:]))
	if !linked || p.Published {
		return nil
	}
	charter, _ := tx.Charter(next.ID)
	final, _ := tx.Final(old.ID)
	posts := tx.PostIDs(old.ID)
	fit := (min(cmp.Or(charter.Policy.MaxSize, tism.MaxSmall), tism.MaxSmall) - overhead) / each
	if fit < 1 || target.FinalHash(posts) != final.Final {
		return nil
	}
	p.Published = true
	plans.Set(tx.State, state.Row(old.ID[:]), p)
	for some := range slices.Chunk(posts, int(fit)) {
		decree, err := old.Decree(target.Ruling{Final: &target.FinalPart{Hash: final.Final, Entries: some}})
		if err != nil {
			return err
		}
		tx.Tell(tism.Decree, codec.Encode(decree), roster.Into(next))
	}
	return nil
}
